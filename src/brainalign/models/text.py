"""What every kind of model reads, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from brainalign.core.timeline import run_ranges
from brainalign.models.writing import gaps_before

if TYPE_CHECKING:
    import numpy as np

FULL = "full"


@dataclass(frozen=True)
class Text:
    """What a model is given to embed.

    words: the words in their order.
    context: the length of each word's window in words, or "full".
    restarts: the positions of the words that no earlier word is context for.
    columns: further columns of the words table, by name.
    """

    words: Sequence[str]
    context: int | str = 1
    restarts: Sequence[int] = ()
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    stories: Mapping[str, int] = field(default_factory=dict)  # the number of words in each
    is_always_spaced: bool = False  # even in a script such as Chinese

    def story_ranges(self) -> list[range]:
        return run_ranges(list(self.stories.values()) or [len(self.words)])

    def parts(self) -> list[range]:
        """The stretches of words that context does not leave."""
        edges = sorted({0, *self.restarts, len(self.words)})
        return list(map(range, edges[:-1], edges[1:]))

    def gaps(self) -> list[str]:
        """What stands before each word: a space, or nothing in a script without spaces."""
        if self.is_always_spaced:
            return [" "] * len(self.words)
        passages = (self.words[part.start : part.stop] for part in self.parts())
        return [gap for words in passages for gap in gaps_before(words)]

    def windows(self) -> list[slice]:
        """For each word, the words that are read for it. It is the last of them."""
        length = len(self.words) if isinstance(self.context, str) else self.context
        return [
            slice(max(part.start, index - length + 1), index + 1)
            for part in self.parts()
            for index in part
        ]


def joined(words: Sequence[str], gaps: Sequence[str]) -> str:
    """Without the first word's gap."""
    return "".join(gap + word for gap, word in zip(["", *gaps[1:]], words, strict=True))


@dataclass(frozen=True)
class Embedded:
    """What a model's `embed` returns.

    layers: a matrix of (words, dimensions) for each layer's number.
    is_summed, places: as in `Features`. Layer 0 takes no places.
    """

    layers: Mapping[int, "np.ndarray"]
    is_summed: Sequence[bool] | None = None
    notes: Mapping[str, "np.ndarray"] = field(default_factory=dict)  # each (words,), for `summary`
    places: "np.ndarray | None" = None
