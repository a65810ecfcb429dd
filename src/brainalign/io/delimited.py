"""Text tables with a header, however they were saved."""

import csv
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

from brainalign.core.errors import InputError
from brainalign.io.quoting import NUMBER, SPACES, read_records, split_cells

MISSING = ("", "n/a", "na", "#n/a", "nan", "null", "none", ".", "-", "?")  # in place of a number
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")

_SEPARATORS = "\t,;|"
# Other code pages have letters where Windows-1252 has signs that stand in no word.
_MISREAD = re.compile("[A-Za-z][\xa1-\xaa\xac\xaf-\xb3\xb9\xbc-\xbf\u0192\u2020\u2021\u2030][a-z]")
_LAST_HEADER_LINE = 1000

log = logging.getLogger(__name__)

Rows = Iterator[tuple[str, dict[str, str]]]  # each one's place for messages, and its cells by name


class Header(NamedTuple):
    line: int  # from 0, or -1 if the names are not in the file
    separator: str
    names: list[str]  # in snake_case


def read_rows(path: Path, required: Sequence[str]) -> Rows:
    lines = read_lines(path)
    header = find_header(lines, lambda names: all(names.count(name) == 1 for name in required))
    if header is None:
        raise InputError(
            f"{path} has no header with one column {' and one column '.join(required)}. "
            "Name the columns so, and save the table as text with tabs or commas."
        )
    return rows_under(header, lines, path)


def find_header(
    lines: Sequence[str], fits: Callable[[list[str]], bool], separators: str = _SEPARATORS
) -> Header | None:
    """The first line whose names fit, and that is no row of a table. A title may stand above it."""
    for index, line in enumerate(lines[:_LAST_HEADER_LINE]):
        for separator in sorted(separators, key=line.count, reverse=True):
            header = Header(index, separator, _names(line, separator))
            if fits(header.names) and _can_be_header(header, lines):
                return header
    return None


def _can_be_header(header: Header, lines: Sequence[str]) -> bool:
    index, separator, names = header
    above = (split_cells(line, separator) for line in lines[:index] if not line.startswith("#"))
    widths = [0, *(sum(map(bool, cells)) for cells in above)]
    if max(widths) > 1 and _has_numbers(names):
        return False
    if separator == SPACES:  # A title has spaces too, but no row right below it.
        return _has_numbers(split_cells(next(filter(str.strip, lines[index + 1 :]), ""), SPACES))
    return widths[-1] < max(2, sum(map(bool, names)))


def _has_numbers(cells: Iterable[str]) -> bool:
    return any(NUMBER.fullmatch(cell) or cell.lower() in MISSING for cell in cells if cell)


def rows_under(header: Header, lines: Sequence[str], path: Path) -> Rows:
    """Those that are not empty."""
    index, separator, names = header
    *above, heading = lines[: index + 1] or [""]
    if any(sum(map(bool, line.split(separator))) > 1 for line in above):
        log.warning("%s: the lines above the header in line %d are not read.", path, index + 1)
    records = read_records(lines[index + 1 :], separator, len(names), '"' in heading)
    fence = ["```"] if names[1:] else []  # Markdown's
    rows = {index + 1 + at: row for at, row in records.items() if any(row) and row != fence}
    names = ["", *names] if _has_row_names(list(rows.values()), header) else names
    for at, cells in rows.items():
        where, row = f"{path}, line {at + 1}", dict[str, str]()
        if separator == SPACES and len(cells) < len(names) == lines[at].count(" ") + 1:
            cells = next(csv.reader([lines[at]], delimiter=" "))  # pandas leaves a cell empty.
        if any(cells[len(names) :]) or (separator == SPACES and len(cells) < len(names)):
            raise InputError(
                f"{where} has {'more' if cells[len(names) :] else 'fewer'} cells than the header. "
                f"Give each column a name and a cell, and put text with {separator!r} in quotes."
            )
        for name, cell in zip_longest(names, cells[: len(names)], fillvalue=""):
            if row.setdefault(name, cell) != cell and name:
                raise InputError(f"{path} has two columns {name} that differ. Rename one.")
        yield where, row


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    return re.split(r"\r\n|\r|\n", read_text(path, encoding))


def read_text(path: Path, encoding: str | None = None) -> str:
    """encoding: that of `dataset.encoding`, for a file that is not Unicode or Windows-1252."""
    try:
        text = path.read_bytes().decode(encoding) if encoding else _decode(path)
    except (LookupError, UnicodeError) as error:
        raise InputError(
            f"dataset.encoding: {path} cannot be read as {encoding} ({error}). "
            "Name its code page, such as cp1251 or shift_jis, or save it as UTF-8."
        ) from error
    return text.removeprefix("\ufeff").replace("\0", "")  # Fixed-width exports pad with it.


def _decode(path: Path) -> str:
    from charset_normalizer import from_bytes

    content = path.read_bytes()
    # The library judges by prose. It would take a table of short words for noise, and may rank
    # another reading above valid UTF-8. A table in UTF-16 always has zero bytes.
    wide = ["utf_16", "utf_16_le", "utf_16_be"] if b"\0" in content else []
    matches = from_bytes(content, cp_isolation=["utf_8", *wide, "cp1252"], threshold=math.inf)
    match = min(matches, key=lambda found: bool(wide) or found.encoding != "utf_8", default=None)
    if match is None or match.encoding == "cp1252":
        # Excel for the Mac takes UTF-8 for Windows-1252, and saves that as Mac Roman.
        with suppress(UnicodeError):
            return content.decode("mac_roman").encode("cp1252").decode("utf-8")
    remedy = "save it as UTF-8, or for words name its code page in dataset.encoding."
    if match is None:
        raise InputError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. Please {remedy}")
    if match.encoding == "cp1252" and not content.isascii():
        beyond_ascii = re.findall(r"[^\x00-\x7f]+", str(match))
        in_runs = sum(len(run) for run in beyond_ascii if len(run) > 2)
        if 2 * in_runs > sum(map(len, beyond_ascii)) or _MISREAD.search(str(match)):
            raise InputError(
                f"{path} is not UTF-8, and makes no sense as Windows-1252. Please {remedy}"
            )
        log.warning("%s is not UTF-8, and is read as Windows-1252.", path)
    return str(match)


def column_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", normalize("NFC", header).strip().strip('"').strip().lower())


def read_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma. None for anything else, NaN included."""
    return float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else None


def refuse_thousands(cells: Iterable[str], place: object, column: str) -> None:
    """For a column of numbers. place: its file or its key."""
    with_comma = [cell for cell in cells if "," in cell]
    if with_comma and all(map(THOUSANDS.fullmatch, with_comma)):
        raise InputError(
            f"{place}: in {with_comma[0]!r} under {column}, the comma may part thousands or "
            "decimals. Write the column with decimal points and without separators."
        )


def read_place(where: str, row: Mapping[str, str], axes: str) -> list[float | None]:
    """A sensor's coordinates, with None for one that is missing."""
    for cell in (row[axis] for axis in axes):
        if read_number(cell) is None and cell.lower() not in MISSING:
            raise InputError(f"{where}: {cell!r} is not a number. Write n/a for an unknown place.")
    return [read_number(row[axis]) for axis in axes]


def _names(line: str, separator: str) -> list[str]:
    """NumPy writes its header as a comment."""
    line = re.sub(r"^# +(?=\w)", "", line) if separator != SPACES else re.sub(r"^# *", "", line)
    return [column_name(cell) for cell in split_cells(line, separator)]


def _has_row_names(rows: Sequence[Sequence[str]], header: Header) -> bool:
    """R writes them without a heading. A decimal comma between commas also makes a cell more."""
    firsts = [cells[0] for cells in rows]
    return (
        all(len(cells) == len(header.names) + 1 for cells in rows)
        and any(cells[-1] for cells in rows)
        and (len(set(firsts)) == len(firsts) > 1 or firsts == ["1"])
        and all(re.search(r"\d$", first) and "." not in first for first in firsts)
        and (header.separator != "," or not all(cells[-1].isdigit() for cells in rows))
    )
