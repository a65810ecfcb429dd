"""Words as the Harry Potter releases hold them: in .npy files, or in a MATLAB struct."""

from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.io.formats.matlab import read_variable
from brainalign.io.formats.npy import read_list
from brainalign.io.words.entries import Entries, Entry, WordFormat


def read_npy_words(path: Path, how: WordFormat) -> Entries:
    words = read_list(path, "US")
    if how.needs_onsets and not (how.onsets or how.seconds_per_word):
        raise InputError(f"{path} has no onsets. Set dataset.onsets or dataset.seconds_per_word.")
    onsets = read_list(how.onsets, "fiu") if how.onsets else [None] * len(words)
    if len(onsets) != len(words):
        raise InputError(f"{path} has {len(words)} words, but {how.onsets} {len(onsets)} onsets.")
    return _entries(path, words, onsets)


def read_mat_words(path: Path) -> Entries:
    """From the struct array `words`, with the fields `text` and `start`."""
    words = read_variable(path, "words")
    try:
        texts = [_unwrapped(text) for text in words["text"]]
        return _entries(path, texts, [float(start) for start in words["start"]])
    except (TypeError, LookupError, ValueError) as error:
        raise InputError(f"{path}: words is no struct array of text and start.") from error


def _unwrapped(text: object) -> str:
    """A word may stand in a cell of its own."""
    while isinstance(text, list) and len(text) == 1:
        text = text[0]
    if not isinstance(text, str):
        raise TypeError(text)
    return text


def _entries(path: Path, words: list[str], onsets: list[float | None] | list[float]) -> Entries:
    pairs = enumerate(zip(words, onsets, strict=True), start=1)
    return Entries(
        [
            Entry(word.strip(), onset if onset == onset else None, f"{path}, word {number}")
            for number, (word, onset) in pairs
        ]
    )
