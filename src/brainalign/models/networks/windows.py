"""The tokens that a network reads for each word."""

import logging
import math
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice, pairwise
from typing import Any, NamedTuple

from brainalign.core.blocks import split
from brainalign.models.networks.batches import Tokens
from brainalign.models.networks.pieces import tokenize_windows
from brainalign.models.text import Text

log = logging.getLogger(__name__)


class Window(NamedTuple):
    tokens: Tokens
    start: int  # tokens[start:stop] are pooled
    stop: int


@dataclass(frozen=True)
class Frame:
    """The special tokens around a window, and the most tokens that the network takes in all."""

    tokenizer: Any
    before: Tokens = ()
    after: Tokens = ()
    limit: int = sys.maxsize

    def lone_words(self, text: Text) -> Iterator[Window]:
        """Each word's pieces alone, without special tokens."""
        return replace(self, before=(), after=()).sliding(replace(text, context=1))

    def sliding(self, text: Text) -> Iterator[Window]:
        """For each word a window of its own."""
        room, n_cut = self.limit - len(self.before) - len(self.after), 0
        for context, pieces in self._parted(text):
            n_cut += len(context) + len(pieces) > room
            yield self.around((*context, *pieces)[-room:], len(pieces))
        if n_cut:
            log.warning(
                "At context %s, %d windows exceed the model's %d tokens and are cut on the left.",
                *(text.context, n_cut, self.limit),
            )

    def strided(self, text: Text, size: int, advance: float = 0.5) -> Iterator[Window]:
        """Windows of `size` tokens that advance by a share of it. A word takes the first it is in.

        Only a causal network may read these, since they go on after the word.
        """
        room = min(size, self.limit) - len(self.before)
        stride = max(1, int(room * advance))
        parted = self._parted(replace(text, context=2))
        for part in text.parts():
            tokens, spans = [], []
            for _, pieces in islice(parted, len(part)):
                tokens += pieces
                spans.append((len(tokens) - len(pieces), len(tokens)))
            shared: Tokens = ()
            offset = None
            for start, stop in spans:
                first = stride * max(0, math.ceil((stop - room) / stride))
                if first != offset:
                    offset, shared = first, (*self.before, *tokens[first : first + room])
                shift = len(self.before) - first
                yield Window(shared, max(start, first) + shift, stop + shift)
        next(parted, None)  # Its warning comes at its end.

    def whole(self, text: Text) -> Iterator[Window]:
        """Each of the text's parts is read at once. One that is too long is read in pieces."""
        room, n_cut = self.limit - len(self.before) - len(self.after), 0
        parted = self._parted(replace(text, context=2))
        for part in text.parts():
            stretches: list[list[list[int]]] = [[]]
            n_tokens = 0
            for _, pieces in islice(parted, len(part)):
                if n_tokens and n_tokens + len(pieces) > room:
                    stretches.append([])
                    n_tokens = 0
                stretches[-1].append(pieces[:room])
                n_tokens += len(pieces)
            n_cut += len(stretches) > 1 or n_tokens > room
            for words in stretches:
                tokens = (*self.before, *chain(*words), *self.after)
                edges = accumulate(map(len, words), initial=len(self.before))
                yield from (Window(tokens, *span) for span in pairwise(edges))
        next(parted, None)
        if n_cut:
            log.warning(
                "%d sentences exceed the model's %d tokens. They are read in pieces, and a "
                "stretch without spaces that is still too long loses its end.",
                *(n_cut, self.limit),
            )

    def chunks(self, text: Text) -> Iterator[Tokens]:
        """All tokens once, in framed sequences that stay within the text's parts."""
        room = self.limit - len(self.before) - len(self.after)
        words = [pieces for _, pieces in self._parted(replace(text, context=2))]
        for part in text.parts():
            tokens = list(chain(*words[part.start : part.stop]))
            yield from (self.around(tokens[span]).tokens for span in split(len(tokens), room))

    def around(self, tokens: Sequence[int], n_scored: int | None = None) -> Window:
        """The window of these tokens. Its span holds the last `n_scored`, or all."""
        stop = len(self.before) + len(tokens)
        n_scored = len(tokens) if n_scored is None else min(n_scored, len(tokens))
        return Window((*self.before, *tokens, *self.after), stop - n_scored, stop)

    def holds_unknown(self, window: Window) -> bool:
        """In its span. One such token may stand for much text, which then seems likely."""
        return self.tokenizer.unk_token_id in window.tokens[window.start : window.stop]

    def _parted(self, text: Text) -> Iterator[tuple[list[int], list[int]]]:
        return tokenize_windows(self.tokenizer, text.words, text.windows(), text.gaps())
