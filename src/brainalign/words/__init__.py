"""Reading the words and their onsets."""

from pathlib import Path
from typing import NamedTuple

from brainalign.errors import InputError
from brainalign.words.table import read_table
from brainalign.words.textgrid import read_textgrid


class Words(NamedTuple):
    words: list[str]
    onsets: list[float]  # in seconds
    columns: dict[str, list[str]]  # a table's further ones


def read_words(path: Path) -> Words:
    is_textgrid = path.suffix.lower() == ".textgrid"
    read = Words(*read_textgrid(path), {}) if is_textgrid else Words(*read_table(path))
    if not read.words:
        raise InputError(f"{path} holds no words. Point dataset.words at a file with a word a row.")
    return read
