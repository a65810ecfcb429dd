"""What every kind of model reads, and what it returns."""

import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

FULL = "full"


@dataclass(frozen=True)
class Text:
    words: Sequence[str]
    context: int | str = 1  # in words, or FULL
    restarts: Sequence[int] = ()  # the words that no earlier word is context for
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # of the words table

    def parts(self) -> list[range]:
        """The stretches of words that context does not leave."""
        edges = sorted({0, *self.restarts, len(self.words)})
        return list(map(range, edges[:-1], edges[1:]))

    def windows(self) -> list[slice]:
        """For each word, the words that are read for it. It is the last of them."""
        length = len(self.words) if isinstance(self.context, str) else self.context
        return [
            slice(max(part.start, index - length + 1), index + 1)
            for part in self.parts()
            for index in part
        ]


@dataclass(frozen=True)
class Features:
    layers: Mapping[int, np.ndarray]  # each is (words, dimensions)
    # Given for word properties, which PCA leaves alone: those summed in a sample, not averaged.
    is_summed: Sequence[bool] | None = None
    summary: Mapping[str, Any] = field(default_factory=dict)  # a row for the kind's own table


def bare(word: str) -> str:
    """Without the punctuation around it, unless that is all there is."""
    marks = "".join(sign for sign in word if unicodedata.category(sign)[0] in "PS")
    return unicodedata.normalize("NFC", word.strip(marks) or word)


def word_numbers(words: Sequence[str]) -> np.ndarray:
    """Number the words by first appearance, whatever their case and the punctuation around them."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(bare(word).casefold(), len(numbers)) for word in words])
