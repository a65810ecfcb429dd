"""The tokens that the network reads for each word."""

import logging
from collections.abc import Sequence
from typing import Any, NamedTuple

from brainalign.blocks import split

_WINDOWS_PER_CALL = 1024

log = logging.getLogger(__name__)


class Window(NamedTuple):
    tokens: tuple[int, ...]
    start: int  # tokens[start:stop] are the last word's pieces
    stop: int


def context_windows(tokenizer: Any, words: Sequence[str], context: int, limit: int) -> list[Window]:
    """For each word, `[CLS] window [SEP]` in at most `limit` tokens."""
    windows, n_cut = [], 0
    for before, pieces in _tokenize(tokenizer, words, context):
        n_cut += len(before) + len(pieces) + 2 > limit
        text = [*before, *pieces][2 - limit :]
        tokens = (tokenizer.cls_token_id, *text, tokenizer.sep_token_id)
        windows.append(Window(tokens, max(1, len(tokens) - 1 - len(pieces)), len(tokens) - 1))
    if n_cut:
        log.warning(
            "At context %d, %d windows exceed the model's %d tokens and are cut on the left.",
            *(context, n_cut, limit),
        )
    return windows


def lone_words(tokenizer: Any, words: Sequence[str], limit: int) -> list[Window]:
    """Each word's pieces alone, without special tokens."""
    kept = (pieces[-limit:] for _, pieces in _tokenize(tokenizer, words, context=1))
    return [Window(tuple(pieces), 0, len(pieces)) for pieces in kept]


def _tokenize(
    tokenizer: Any, words: Sequence[str], context: int
) -> list[tuple[list[int], list[int]]]:
    """Tokenise each joined window, and part it by offsets into context and last word."""
    parted, n_empty = [], 0
    for part in split(len(words), _WINDOWS_PER_CALL):
        indices = range(part.start, part.stop)
        # The leading space gives a word the same RoBERTa tokens in first place as in any other.
        texts = [" " + " ".join(words[max(0, at - context + 1) : at + 1]) for at in indices]
        encoded = tokenizer(
            texts, add_special_tokens=False, split_special_tokens=True, return_offsets_mapping=True
        )
        for text, word, tokens, offsets in zip(
            texts, words[part], encoded["input_ids"], encoded["offset_mapping"], strict=True
        ):
            space = len(text) - len(word) - 1  # If it is a token of its own, it is the word's.
            n_before = sum(end <= space for _, end in offsets) if space else 0
            n_empty += n_before == len(tokens)
            parted.append((tokens[:n_before], tokens[n_before:] or [tokenizer.unk_token_id]))
    if n_empty:
        log.warning("%d words yield no tokens and are read as the unknown token.", n_empty)
    return parted
