"""One story, as a subject read or heard it."""

import hashlib
import json
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Stimulus:
    words: list[str]
    onsets: list[float]  # in seconds
    columns: dict[str, list[str]] = field(default_factory=dict)  # a table's further ones
    is_interpolated: list[bool] = field(default_factory=list)
    n_pauses: int = 0  # pause marks and entries without a word, which are left out

    def story(self, columns: Iterable[str] = ()) -> str:
        """What identifies it however it is timed: its words, and the columns that models read."""
        content = json.dumps([self.words, *(self.columns.get(name) for name in columns)])
        return hashlib.sha256(content.encode()).hexdigest()[:16]


def bare(word: str) -> str:
    """Without the punctuation around it, unless that is all there is."""
    marks = "".join(sign for sign in word if unicodedata.category(sign)[0] in "PS")
    return unicodedata.normalize("NFC", word.strip(marks) or word)


def letters(word: str) -> str:
    """What two spellings of a word have in common: no case, and no marks even within it."""
    return "".join(filter(str.isalnum, word.casefold()))


def word_numbers(words: Sequence[str]) -> list[int]:
    """Number the words by first appearance, whatever their case and the punctuation around them."""
    numbers: dict[str, int] = {}
    return [numbers.setdefault(bare(word).casefold(), len(numbers)) for word in words]
