"""Simple properties of each word, and numeric columns of the words table."""

import re
from collections.abc import Callable, Sequence
from itertools import accumulate
from unicodedata import normalize

import numpy as np

from brainalign.delimited import THOUSANDS, column_name, read_number
from brainalign.embed.text import Features, Text
from brainalign.errors import InputError
from brainalign.spelling import suggestion

_SENTENCE_END = re.compile(r"^(?!\W*(Mrs?|Ms|Dr|St|Prof|vs|e\.g|i\.e)\.$).*[.!?…。]\W*$")
_OTHER_MARK = re.compile(r"[,;:\u2013\u2014]\W*$|--$")


def embed(
    text: Text, *, properties: Sequence[str], columns: Sequence[str], tag_column: str | None
) -> Features:
    makers: dict[str, Callable[[], Sequence[object] | np.ndarray]] = {
        "rate": lambda: np.ones(len(text.words)),
        "length": lambda: [len(word) for word in text.words],
        "position": lambda: [index - part.start for part in text.parts() for index in part],
        "sentence_position": lambda: _sentence_positions(text),
        "punctuation": lambda: [
            [bool(mark.search(word)) for mark in (_SENTENCE_END, _OTHER_MARK)]
            for word in text.words
        ],
        "part_of_speech": lambda: _one_hot(_tags(text, tag_column)),
    }
    blocks = [
        np.array(makers[name](), np.float32).reshape(len(text.words), -1) for name in properties
    ]
    is_summed = [
        name == "rate" for name, block in zip(properties, blocks, strict=True) for _ in block.T
    ]
    blocks += [_numbers(text, name)[:, None] for name in columns]
    return Features({0: np.hstack(blocks)}, is_summed + [False] * len(columns))


def _sentence_positions(text: Text) -> list[int]:
    positions: list[int] = []
    for part in text.parts():
        earlier = text.words[part.start : part.stop - 1]
        positions += accumulate(
            earlier, lambda at, word: 0 if _SENTENCE_END.search(word) else at + 1, initial=0
        )
    return positions


def _tags(text: Text, column: str | None) -> Sequence[str]:
    if column is not None:
        tags = text.columns[column]
        if all(read_number(tag) is not None for tag in tags if tag):
            raise InputError(
                f"the column {column} of the words table holds no tags, only numbers or nothing. "
                "Fill it with tags such as NOUN, or rename it so that spaCy tags the words."
            )
        return tags
    from brainalign.embed.tagger import tag_words  # Only its own environment has spaCy.

    return tag_words(text.words)


def _one_hot(tags: Sequence[str]) -> np.ndarray:
    """A word without a tag gets zeros."""
    names = np.array([normalize("NFKC", tag.rstrip(".") or tag).upper() for tag in tags])
    return np.asarray(names[:, None] == np.array([name for name in dict.fromkeys(names) if name]))


def _numbers(text: Text, name: str) -> np.ndarray:
    if column_name(name) not in text.columns:
        hint = suggestion(name, text.columns) if text.columns else "Add it to dataset.words."
        raise InputError(f"columns: the words table has no further column {name}. {hint}")
    cells, values = text.columns[column_name(name)], []
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and all(THOUSANDS.fullmatch(cell) for cell in with_comma):
        raise InputError(
            f"dataset.words: in {with_comma[0]!r} under {name}, the comma may part thousands or "
            "decimals. Write the column with decimal points and without separators."
        )
    for index, cell in enumerate(cells):
        if (value := read_number(cell)) is None:
            raise InputError(
                f"dataset.words: word {index + 1}, {text.words[index]!r}, has {cell!r} under "
                f"{name}. Give every word a number there, without thousands separators."
            )
        values.append(value)
    return np.array(values, np.float32)
