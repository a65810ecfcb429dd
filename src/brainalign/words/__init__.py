"""Reading the words and their onsets."""

from pathlib import Path

from brainalign.errors import InputError
from brainalign.words.table import read_table
from brainalign.words.textgrid import read_textgrid


def read_words(path: Path) -> tuple[list[str], list[float]]:
    """The words in order, and their onsets in seconds."""
    words, onsets = (read_textgrid if path.suffix.lower() == ".textgrid" else read_table)(path)
    if not words:
        raise InputError(f"{path} holds no words. Point dataset.words at a file with a word a row.")
    return words, onsets
