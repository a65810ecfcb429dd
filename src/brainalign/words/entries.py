"""What every reader of words is told, and what it returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_MARKS = ["sp", "sil", "<sil>", "<eps>", "<p:>", "<pause>", "[pause]", "[noise]", "[silence]"]
_MARKS += [f"{{{name}}}" for name in ("sp", "sl", "br", "ns", "lg", "cg", "ls")]
_PAUSES = [*_MARKS, *map(str.upper, _MARKS), "sentence_start", "sentence_end"]


@dataclass(frozen=True)
class WordFormat:
    """The keys of `dataset` that say how to read its words."""

    word_column: str | None = None
    onset_column: str | None = None
    word_rows: Mapping[str, str] | None = None
    tier: str | None = None
    time_unit: str | None = None
    word_order: str | None = None
    seconds_per_word: float | None = None
    pauses: Sequence[str] | None = None
    strip_characters: str | None = None
    onsets: str | None = None  # the .npy file that times a .npy file of words

    @property
    def pause_marks(self) -> frozenset[str]:
        return frozenset(_PAUSES if self.pauses is None else self.pauses)


class Entry(NamedTuple):
    word: str  # empty where there is none
    onset: float | None
    where: str
    cells: Mapping[str, str] = {}  # a table's further ones


class Entries(NamedTuple):
    entries: list[Entry]
    time_unit: str | None = None  # if the file says
    is_transcript: bool = False  # in the order of the text, whatever the times say
