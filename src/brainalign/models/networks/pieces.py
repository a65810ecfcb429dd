"""A window's tokens, parted into those of the context and those of the last word."""

import logging
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from brainalign.core.blocks import split
from brainalign.models.text import joined
from brainalign.models.writing import gaps_before

_WINDOWS_PER_CALL = 256
_WORD_START = "\u2581"  # SentencePiece puts it before every text.

log = logging.getLogger(__name__)


def tokenize_windows(
    tokenizer: Any, words: Sequence[str], windows: Sequence[slice], gaps: Sequence[str] = ()
) -> Iterator[tuple[list[int], list[int]]]:
    """Each window is tokenised as one joined text. The last word always gets a token.

    gaps: what stands before each word, if they are not one passage in its script's usual spacing.
    """
    gaps = gaps or gaps_before(words)
    # Byte-pair tokenizers give a word other tokens in first place, unless a space comes before it.
    lead = "" if plain_tokens(tokenizer, "the the") == 2 * plain_tokens(tokenizer, "the") else " "
    unknown = tokenizer.unk_token_id
    stand_in = plain_tokens(tokenizer, lead + "?") if unknown is None else [unknown]
    special, unspaced = set(tokenizer.all_special_ids), _Unspaced(tokenizer, words, gaps, lead)

    def as_text(tokens: list[int]) -> list[int]:
        """Some vocabularies match `</s>` even when they are told to split it."""
        return [stand_in[-1] if token in special else token for token in tokens]

    n_empty = n_unknown = 0
    for part in split(len(windows), _WINDOWS_PER_CALL):
        spaced = [window for window in windows[part] if gaps[window.stop - 1]]
        texts = [_text(words, gaps, window, lead) for window in spaced]
        parted = _parted(tokenizer, texts, [words[window.stop - 1] for window in spaced], lead)
        for window in windows[part]:
            tokens, n_before = next(parted) if gaps[window.stop - 1] else unspaced.parted(window)
            n_empty += n_before == len(tokens)
            n_unknown += unknown in tokens[n_before:]
            yield as_text(tokens[:n_before]), as_text(tokens[n_before:]) or stand_in
    if n_empty:
        log.warning("%d words yield no tokens and are read as the unknown token.", n_empty)
    if n_unknown:
        log.warning("%d of %d words hold a token that the model lacks.", n_unknown, len(windows))


def plain_tokens(tokenizer: Any, text: str) -> list[int]:
    return list(tokenizer(text, add_special_tokens=False, split_special_tokens=True)["input_ids"])


def _text(words: Sequence[str], gaps: Sequence[str], window: slice, lead: str) -> str:
    return (gaps[window.start] and lead) + joined(words[window], gaps[window])


def _parted(
    tokenizer: Any, texts: list[str], last_words: list[str], lead: str
) -> Iterator[tuple[list[int], int]]:
    """Each text's tokens, and how many of them come before the space and its last word."""
    if not getattr(tokenizer, "is_fast", False):  # It gives no offsets.
        for text, word in zip(texts, last_words, strict=True):
            tokens = plain_tokens(tokenizer, text)
            yield tokens, max(0, len(tokens) - len(plain_tokens(tokenizer, lead + word)))
        return
    encoded = tokenizer(
        texts, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
    )
    for text, word, tokens, offsets in zip(
        texts, last_words, encoded["input_ids"], encoded["offset_mapping"], strict=True
    ):
        space = len(text) - len(word) - 1  # If it is a token of its own, it is the word's.
        yield tokens, sum(end <= space for _, end in offsets) if space > 0 else 0


class _Unspaced:
    """Windows with no space before their last word. No token may span that word's start: the
    word's row would then hold part of its neighbour, and surprisal would count that part twice."""

    def __init__(
        self, tokenizer: Any, words: Sequence[str], gaps: Sequence[str], lead: str
    ) -> None:
        self._tokenizer, self._words, self._gaps, self._lead = tokenizer, words, gaps, lead
        self._tokens = partial(plain_tokens, tokenizer)
        self._alone = cache(self._within_text)

    def parted(self, window: slice) -> tuple[list[int], int]:
        last = window.stop - 1
        tokens = self._tokens(_text(self._words, self._gaps, window, self._lead))
        if last == window.start:
            is_led = self._tokenizer.convert_ids_to_tokens(tokens[:1]) == [_WORD_START]
            return tokens, int(is_led)
        if self._tokenizer.unk_token_id in tokens:
            # WordPiece gives up on a whole stretch without spaces, if long or partly unknown.
            pieces = list(map(self._alone, self._words[window], self._gaps[window]))
            return [token for of_word in pieces for token in of_word], sum(map(len, pieces[:-1]))
        context = self._tokens(
            _text(self._words, self._gaps, slice(window.start, last), self._lead)
        )
        if tokens[: len(context)] != context or len(tokens) == len(context):
            tokens = context + self._alone(self._words[last], "")
        return tokens, len(context)

    def _within_text(self, word: str, gap: str) -> list[int]:
        """Its tokens after a mark that it does not merge with."""
        for mark in () if gap else ("。", "1"):
            before, both = self._tokens(mark), self._tokens(mark + word)
            if both[: len(before)] == before and both != before:
                return both[len(before) :]
        return self._tokens((gap and self._lead) + word)
