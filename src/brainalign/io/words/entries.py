"""What every reader of words is told, and what it returns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from brainalign.core.keys import Distinct, Positive, key
from brainalign.io.checks import Checks

# Some are names too, such as Sil, and so count only in small letters or in capitals.
_PLAIN = ("sp", "sil", "spn", "nsn", "!sil", "h#", "#", "_", "sentence_start", "sentence_end")
_NOISES = "sil(ence)?|pause|noise|breath|laugh|cough|sigh|music|applause|inaudible|unintelligible"
_MARK = re.compile(
    r"<.+>|\{.+\}|\[(?!sic\]|\d+\]).+\]|\+\+?[a-z]+\+\+?|sil[be]|sp\d|_sil_?"
    rf"|\(\.+\)|[(*]({_NOISES})(s|ing|ter)?[)*]",
    re.IGNORECASE,
)
UNKNOWN = re.compile(r"[<\[](unk|oov)[>\]]", re.IGNORECASE)  # a word that the aligner lacks


def is_usual_mark(word: str) -> bool:
    if word.lower() in _PLAIN:
        return word in (word.lower(), word.upper())
    return bool(_MARK.fullmatch(word)) and not UNKNOWN.fullmatch(word)


def marks_by_context(words: Sequence[str]) -> set[str]:
    """Those that are words elsewhere: SPPAS's beside its #, and Festival's around the text."""
    ends = {word for word in (*words[:1], *words[-1:]) if word == "pau"}
    is_sppas = "#" in (*words[:1], *words[-1:])
    return ends | ({"+", "*", "@", "@@"} if is_sppas else set())


@dataclass(frozen=True, kw_only=True)
class WordFormat(Checks):
    """The keys of `dataset` that say how to read its words."""

    heading: ClassVar[str] = "Reading the words"

    word_column: str | None = key(
        None,
        "The column of the words table that holds the words.",
        unset="[by its name](formats.md#tables)",
    )
    onset_column: str | None = key(
        None,
        "The column of the words table that holds the onsets.",
        unset="[by its name](formats.md#tables)",
    )
    word_rows: dict[str, str | Distinct[str]] | None = key(
        None,
        "Keeps the rows of the words table with these values, as in `{trial_type: word}` or "
        "`{trial_type: [word, nonword]}`.",
        unset="all rows",
    )
    run_column: str | None = key(
        None,
        "The column of the words table that tells the runs apart, if each has its own clock.",
        more="See [Runs](words.md#runs-stories-and-subjects).",
    )
    tier: str | Distinct[str] | None = key(
        None,
        "The name of the TextGrid's tier with the words, or a list with each speaker's.",
        unset="the only one, or by its name",
    )
    time_unit: Literal["s", "ms"] | None = key(
        None, "The unit of the onsets.", unset="by the header, else `s`"
    )
    word_order: Literal["rows", "onsets"] | None = key(
        None, "Where onsets are out of order, whether the text follows the `rows` or the `onsets`."
    )
    seconds_per_word: Positive | None = key(
        None,
        "Times the words at a fixed rate from 0, in place of reading onsets.",
        more="A pause mark takes a word's time.",
    )
    onsets: str | None = key(None, "A .npy file with the onsets of a .npy file of words.")
    pauses: list[str] | None = key(
        None,
        "A list of the marks that stand for a pause and are left out.",
        unset="[the usual marks](formats.md#pauses-and-noises)",
    )
    more_pauses: list[str] = key([], "A list of further marks to leave out, beside `pauses`.")
    strip_characters: str | None = key(None, "Characters to remove from every word.")
    encoding: str | None = key(
        None,
        "The code page of the words file, such as `cp1251`, `gbk` or `shift_jis`.",
        unset="UTF-8, UTF-16 or Windows-1252",
    )

    # These are no keys.
    needs_onsets: bool = True  # Epochs that are cut already can do without.
    frame_rate: float | None = None  # where a file of features stands in for the words

    def is_pause(self, word: str) -> bool:
        is_listed = is_usual_mark(word) if self.pauses is None else word in self.pauses
        return is_listed or word in self.more_pauses


class Entry(NamedTuple):
    word: str  # empty where there is none
    onset: float | None
    where: str
    cells: Mapping[str, str] = {}  # a table's further ones


class Entries(NamedTuple):
    entries: list[Entry]
    time_unit: str | None = None  # if the file says
    is_transcript: bool = False  # in the order of the text, whatever the times say
