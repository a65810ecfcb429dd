"""Finding the words in a table that lists other events too, or names no column for them."""

import ast
import logging
import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.io.delimited import MISSING, column_name
from brainalign.io.words.entries import WordFormat

Row = tuple[str, dict[str, str]]

_KIND = re.compile(r"((trial|event|annotation|stim|stimulus)_?)?(type|kind)")
_OF_WORDS = re.compile(r"words?(_onset.*)?", re.IGNORECASE)
_NEVER_WORDS = re.compile(r"(phon(e|eme)|syllable|utterance|sound)s?(_onset.*)?", re.IGNORECASE)
_MAY_HOLD_WORDS = ("value", "trial_type", "stim", "item", "description", "annotation", "content")
_WORD = re.compile(r"\W*[^\W\d_]+(['’-][^\W\d_]+)*\W*")  # noqa: RUF001
_TAGGED_WORD = re.compile(r"word[/:] ?(.+)", re.IGNORECASE)  # as in MNE's names of events

log = logging.getLogger(__name__)


def unpacked(rows: Sequence[Row]) -> list[Row]:
    """With a column for each key of the dicts in the cells. The table's own columns stay."""
    found = [
        {name: value for cell in row.values() for name, value in _items(cell).items()}
        for _, row in rows
    ]
    empty = dict.fromkeys((name for cells in found for name in cells), "")
    return [
        (where, row | empty | unpacked | row)
        for (where, row), unpacked in zip(rows, found, strict=True)
    ]


def _items(cell: str) -> dict[str, str]:
    """Of a dict as Python or JSON writes it. Nothing in it is run."""
    if cell.startswith("{"):
        with suppress(SyntaxError, ValueError, RecursionError, MemoryError):
            if isinstance(node := ast.parse(cell, mode="eval").body, ast.Dict):
                pairs = zip(node.keys, node.values, strict=True)
                return {column_name(_text(name)): _text(value) for name, value in pairs if name}
    return {}


def _text(node: ast.expr) -> str:
    if isinstance(node, ast.Constant):
        return "" if node.value is None else str(node.value).strip()
    return "" if (text := ast.unparse(node)) in ("nan", "NaN", "null") else text


def column_of_words(path: Path, rows: Sequence[Row]) -> tuple[str, list[Row]] | None:
    """The one column of an events file that evidently holds words, and the rows that have them."""
    names = [name for name in _MAY_HOLD_WORDS if rows and name in rows[0][1]]
    found = []
    for name in names:
        tagged = [
            (where, row | {name: match[1]})
            for where, row in rows
            if (match := _TAGGED_WORD.fullmatch(row[name]))
        ]
        of_words = tagged or [pair for pair in rows if _is_of_words(pair[1], name)] or list(rows)
        if reads_as_words([row[name] for _, row in of_words]):
            found.append((name, of_words))
    if len(found) != 1:
        return None
    log.info(
        "%s: the words are taken from the column %s. To choose another, set dataset.word_column.",
        *(path, found[0][0]),
    )
    return found[0]


def reads_as_words(cells: Sequence[str]) -> bool:
    """Rather than as numbers, files, phones or the few names of a design's conditions."""
    filled = [cell for cell in cells if cell.lower() not in MISSING]
    words = [cell for cell in filled if _WORD.fullmatch(cell)]
    distinct = set(words)
    is_varied = len(distinct) >= max(10, min(len(words) / 20, 100))
    is_long = 2 * sum(len(word) > 2 or not word.isascii() for word in distinct) > len(distinct)
    return is_varied and is_long and len(words) >= 0.8 * len(filled)


def word_events(
    path: Path, rows: Sequence[Row], word: str, chosen: Collection[str], how: WordFormat
) -> list[Row]:
    """Without phones and the like, where a column that the user has not `chosen` by tells them."""
    names = [name for name in rows[0][1] if _KIND.fullmatch(name)] if rows else []
    for name in (name for name in names if name != word and name not in chosen):
        if not any(_OF_WORDS.fullmatch(row[name]) for _, row in rows):
            continue
        rows = [pair for pair in rows if not _NEVER_WORDS.fullmatch(pair[1][name])]
        kinds = {
            row[name]: None
            for _, row in rows
            if any(map(str.isalnum, row[word]))
            and not (row[word].lower() in MISSING or how.is_pause(row[word]))
        }
        if others := [kind for kind in kinds if not _OF_WORDS.fullmatch(kind)]:
            of_words = ", ".join(kind for kind in kinds if kind not in others)
            raise InputError(
                f"{path}: rows whose {name} is {' or '.join(map(repr, others[:5]))} have text "
                f"under {word} too. List the kinds that are words in dataset.word_rows, as in "
                f"{{{name}: [{of_words}]}}."
            )
    return list(rows)


def _is_of_words(row: Mapping[str, str], word: str) -> bool:
    kinds = (cell for name, cell in row.items() if name != word and _KIND.fullmatch(name))
    return any(map(_OF_WORDS.fullmatch, kinds))
