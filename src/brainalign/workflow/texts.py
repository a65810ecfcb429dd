"""The distinct texts among the words files. Each is embedded once, however it is timed."""

import re
from collections.abc import Hashable, Sequence
from pathlib import Path

from brainalign.datasets.dataset import Dataset
from brainalign.delimited import column_name, read_text
from brainalign.formats.suffixes import is_format
from brainalign.words import read_words
from brainalign.words.entries import WordFormat

_TAG_COLUMNS = ("part_of_speech", "upos", "pos_tag", "pos")
_NEEDS_A_LIBRARY = (".textgrid", ".mat")


class Texts:
    def __init__(self, dataset: Dataset, columns: Sequence[str]) -> None:
        """`columns` are those that a model reads, and so must agree too."""
        paths = dict.fromkeys(path for own in dataset.subjects.values() for path in own.words)
        how, numbers = WordFormat(**dataset.word_format), dict[Hashable, int]()
        self.files: list[str] = []  # the first of each text
        self.number_of: dict[str, int] = {}  # for every file
        for path in paths:
            content = _content(path, how, columns) if len(paths) > 1 else path
            self.number_of[path] = numbers.setdefault(content, len(numbers))
            if len(numbers) > len(self.files):
                self.files.append(path)


def tag_column(dataset: Dataset) -> str | None:
    """The column with parts of speech, if the words table has one."""
    path = Path(dataset.words)
    if not path.is_file() or is_format(path, _NEEDS_A_LIBRARY):
        return dataset.tag_column
    columns = read_words(path, WordFormat(**dataset.word_format)).columns
    return next((name for name in _TAG_COLUMNS if name in columns), None)


def _content(path: str, how: WordFormat, columns: Sequence[str]) -> Hashable:
    if is_format(path, (".textgrid",)):  # Equal labels in every tier are equal words.
        labels = re.findall('"(.*)"', read_text(Path(path)))
        return tuple(label for label in labels if label and label not in how.pause_marks)
    if is_format(path, _NEEDS_A_LIBRARY):
        return path
    read = read_words(Path(path), how)
    return tuple(read.words), *(tuple(read.columns.get(column_name(c), [])) for c in columns)
