"""A table of responses to words, with a row for each word, or for each reader and word."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import ClassVar
from unicodedata import normalize

from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, Distinct, Filled, key
from brainalign.core.limits import check_limit
from brainalign.core.spelling import suggestion
from brainalign.io.checks import Checks
from brainalign.io.delimited import (
    MISSING,
    column_name,
    find_header,
    read_lines,
    read_number,
    refuse_thousands,
    rows_under,
)
from brainalign.io.patterns import natural_key

EVERYONE = "all"  # the one subject of a table without readers

_Row = tuple[str, dict[str, str]]  # its place for messages, and its cells
_Place = tuple[str, float]  # a word's text, and its position there


@dataclass(frozen=True, kw_only=True)
class ResponseColumns(Checks):
    heading: ClassVar[str] = "A table of responses"

    responses: Distinct[Filled] = key(
        REQUIRED, "A list of the columns to predict. They name the regions in the tables."
    )
    word_column: Filled = key("word", "The column that holds the words.")
    text_column: str | Distinct[Filled] | None = key(
        None,
        "The column that names each word's text, or a list of those that do so together. Context "
        "starts afresh with a text, and a fold holds whole texts.",
        unset="one text",
    )
    position_column: str | None = key(
        None, "The column that numbers the words within a text.", unset="the rows' order"
    )
    subject_column: str | None = key(
        None, "The column that names the reader.", unset="one subject, `all`"
    )
    encoding: str | None = key(
        None, "The code page of the table.", unset="UTF-8, UTF-16 or Windows-1252"
    )


@dataclass(frozen=True)
class Responses:
    words: list[str]
    texts: dict[str, int]  # the number of words in each, in their order
    columns: dict[str, list[str]]  # the further ones that are the same for all readers
    values: dict[str, dict[int, list[float]]]  # by reader and word. NaN is a missing response.
    gaps: list[str]  # the rows whose position skips a number
    has_two_orders: bool  # whether the table lists the words in another order than `words` has


def read_responses(path: Path, how: ResponseColumns) -> Responses:
    rows = _rows(path, how)
    word, position, subject = (
        column_name(given or "")
        for given in (how.word_column, how.position_column, how.subject_column)
    )
    text, texts = list(map(column_name, _text_columns(how))), dict[str, list[str]]()
    by_reader: dict[str, dict[_Place, _Row]] = defaultdict(dict)
    counts: dict[tuple[str, str], int] = defaultdict(int)
    by_place: dict[_Place, list[_Row]] = defaultdict(list)
    for where, cells in rows:
        for name in (word, *text, position, subject):
            if name and not cells[name]:
                raise InputError(
                    f"{where} has nothing under {name}. Complete the row, or delete it."
                )
        reader = _plain(cells[subject]) if subject else EVERYONE
        named = "_".join(parts := [_plain(cells[name]) for name in text]) or "1"
        if texts.setdefault(named, parts) != parts:
            raise InputError(f"{where}: two texts would have the name {named}. Rename one.")
        counts[reader, named] += 1
        place = named, _position(where, cells[position]) if position else counts[reader, named]
        if place in by_reader[reader]:
            raise InputError(
                f"{where} has the text and position of {by_reader[reader][place][0]}. If they are "
                "of two readers or texts, set dataset.subject_column or dataset.text_column."
            )
        by_reader[reader][place] = where, cells
        by_place[place].append((where, cells))
    firsts = {name: next(iter(of_reader.values()))[0] for name, of_reader in by_reader.items()}
    check_subject_names(path, firsts)
    places = list(by_place)
    texts_as_listed = list(dict.fromkeys(named for named, _ in places))
    if is_sorted := not _is_in_reading_order(places):
        places.sort(key=lambda place: (natural_key(place[0]), place))
    check_limit(path, len(places), "words")
    _check_words([by_place[place] for place in places], word, bool(position))
    measures = [column_name(response) for response in how.responses]
    for name in measures:
        refuse_thousands((cells[name] for _, cells in rows), path, name)
    numbers, lengths = {place: at for at, place in enumerate(places)}, dict[str, int]()
    for named, _ in places:
        lengths[named] = lengths.get(named, 0) + 1
    shared = (
        name
        for name in rows[0][1]
        if name not in ("", word, subject, *measures)
        and all(len({cells[name] for _, cells in rows}) == 1 for rows in by_place.values())
    )
    return Responses(
        [by_place[place][0][1][word] for place in places],
        lengths,
        {name: [by_place[place][0][1][name] for place in places] for name in shared},
        {
            name: {numbers[at]: response_values(row, measures) for at, row in of_reader.items()}
            for name, of_reader in sorted(by_reader.items(), key=lambda item: natural_key(item[0]))
        },
        [by_place[place][0][0] for place in _after_gaps(places)],
        # With several readers, a word may come late only because the first ones skipped it.
        is_sorted and (len(rows) == len(places) or texts_as_listed != list(lengths)),
    )


def _text_columns(how: ResponseColumns) -> list[str]:
    return [how.text_column] if isinstance(how.text_column, str) else how.text_column or []


def check_subject_names(path: Path | str, first_rows: Mapping[str, str]) -> None:
    """They will name files. Two that differ only in case may be one person, or share a file."""
    spellings: dict[str, str] = {}
    for name, where in first_rows.items():
        if not re.fullmatch(r"\w[\w .+-]*", name):
            raise InputError(
                f"{where}: {name!r} cannot name a reader. Use letters, digits, dashes and "
                "underscores."
            )
        if (first := spellings.setdefault(name.casefold(), name)) != name:
            raise InputError(
                f"{path} has the readers {first} and {name}. Spell them alike if they are one, or "
                "else give them names that differ in more than their letter case."
            )


def _after_gaps(places: Sequence[_Place]) -> list[_Place]:
    """None where the positions count something else than words, such as characters."""
    steps = [(b, b[1] - a[1]) for a, b in pairwise(places) if a[0] == b[0]]
    counts_words = 4 * sum(step == 1 for _, step in steps) >= len(steps)
    return [place for place, step in steps if step > 1 and counts_words]


def _is_in_reading_order(places: Sequence[_Place]) -> bool:
    steps = [(a, b) for a, b in pairwise(places) if a[0] == b[0]]
    are_texts_whole = len(places) - len(steps) == len({text for text, _ in places})
    return are_texts_whole and all(a < b for a, b in steps)


def _rows(path: Path, how: ResponseColumns) -> list[_Row]:
    named: list[tuple[str, str | None]] = [("responses", column) for column in how.responses]
    named += [("text_column", column) for column in _text_columns(how)]
    named += [("position_column", how.position_column), ("subject_column", how.subject_column)]
    return read_table_rows(path, how.encoding, ("word_column", how.word_column), named)


def read_table_rows(
    path: Path,
    encoding: str | None,
    stimuli: tuple[str, str],
    others: Sequence[tuple[str, str | None]],
) -> list[_Row]:
    """stimuli, others: a key of the config, and the column that it names."""
    check_limit(path, path.stat().st_size, "bytes of words")
    lines, main = read_lines(path, encoding), column_name(stimuli[1])
    is_alone = not any(column for _, column in others)
    header = find_header(lines, lambda names: main in names and any(names[1:]))
    if header is None and is_alone:
        header = find_header(
            lines, lambda names: names == [main], "," if path.suffix.lower() == ".csv" else "\t"
        )
    if header is None:
        raise InputError(
            f"dataset.{stimuli[0]}: {path} has no header with a column {stimuli[1]}. Name the "
            "column of the text, and save the table as TSV or CSV."
        )
    for name, column in others:
        if column and column_name(column) not in header.names:
            hint = suggestion(column_name(column), header.names)
            raise InputError(f"dataset.{name}: {path} has no column {column}. {hint}")
    if not (rows := list(rows_under(header, lines, path))):
        raise InputError(f"{path} holds no words under its header.")
    return rows


def _position(where: str, cell: str) -> float:
    if (number := read_number(cell)) is None:
        raise InputError(f"{where}: the position {cell!r} is not a number.")
    return number


def _check_words(places: Sequence[Sequence[_Row]], word: str, has_positions: bool) -> None:
    for (first, expected), *others in places:
        for where, cells in (
            row for row in others if _plain(row[1][word]) != _plain(expected[word])
        ):
            remedy = "Correct one." if has_positions else "Set dataset.position_column."
            raise InputError(
                f"{where} has the word {cells[word]!r} in the place where {first} has "
                f"{expected[word]!r}. {remedy}"
            )


def _plain(word: str) -> str:
    return normalize("NFC", word)


def response_values(row: tuple[str, Mapping[str, str]], measures: Sequence[str]) -> list[float]:
    (where, cells), values = row, []
    for name in measures:
        if (value := read_number(cells[name])) is None and cells[name].lower() not in MISSING:
            raise InputError(
                f"{where}: {cells[name]!r} under {name} is not a number. Leave the cell empty if "
                "there was no response."
            )
        values.append(math.nan if value is None else value)
    return values
