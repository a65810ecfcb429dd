"""Text tables with a header, however they were saved."""

import csv
import logging
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

from brainalign.core.errors import InputError

MISSING = ("", "n/a", "na", "#n/a", "nan", "null", "none", ".", "-", "?")  # in place of a number
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
SPACES = " "  # As a separator, it stands for any white space.

_SEPARATORS = "\t,;|"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
# A quote within a quoted cell is doubled by pandas and spreadsheets, and escaped by R.
_QUOTED = {"doubled": r'"(?:[^"]|"")*"', "escaped": r'"(?:\\"|[^"])*"'}
_SPACED_CELL = re.compile(rf"{_QUOTED['doubled']}(?!\S)|\S+")
# Other code pages have letters where Windows-1252 has signs that stand in no word.
_MISREAD = re.compile("[A-Za-z][\xa1-\xaa\xac\xaf-\xb3\xb9\xbc-\xbf\u0192\u2020\u2021\u2030][a-z]")
_LAST_HEADER_LINE = 1000
_MOST_LINES_IN_A_ROW = 10

log = logging.getLogger(__name__)

Rows = Iterator[tuple[str, dict[str, str]]]  # each one's place for messages, and its cells by name
_Quoting = Literal["doubled", "escaped", "bare"]  # Bare quotes belong to the text.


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


def find_header(lines: Sequence[str], fits: Callable[[list[str]], bool]) -> Header | None:
    """The first line whose names fit. A title may stand above it."""
    for index, line in enumerate(lines[:_LAST_HEADER_LINE]):
        for separator in sorted(_SEPARATORS, key=line.count, reverse=True):
            if fits(names := _names(line, separator)):
                return Header(index, separator, names)
    return None


def find_spaced_header(lines: Sequence[str], fits: Callable[[list[str]], bool]) -> Header | None:
    """A title has spaces too, so the next line must have as many cells, and a number."""
    filled = [index for index, line in enumerate(lines[:_LAST_HEADER_LINE]) if line.strip()]
    for place, index in enumerate(filled):
        names = _names(lines[index], SPACES)
        below = [split_cells(lines[each], SPACES) for each in filled[place + 1 : place + 4]]
        if (
            fits(names)
            and below
            and not fits(_names(lines[filled[place + 1]], SPACES))
            and any(
                len(cells) - len(names) in (0, 1) and any(map(_NUMBER.fullmatch, cells))
                for cells in below
            )
        ):
            return Header(index, SPACES, names)
    return None


def rows_under(header: Header, lines: Sequence[str], path: Path) -> Rows:
    """Those that are not empty."""
    index, separator, names = header
    *above, heading = lines[: index + 1] or [""]
    if any(sum(map(bool, line.split(separator))) > 1 for line in above):
        log.warning("%s: the lines above the header in line %d are not read.", path, index + 1)
    records = dict(_records(lines, header))
    quoting = _quoting(heading, list(records.values()), separator)
    rows = {number: _cells(line, header, quoting) for number, line in records.items()}
    rows = {number: cells for number, cells in rows.items() if "".join(cells) not in ("", "```")}
    if _has_row_names(list(rows.values()), header):
        names = ["", *names]
    for number, cells in rows.items():
        where = f"{path}, line {number}"
        if any(cells[len(names) :]):
            raise InputError(
                f"{where} has more cells than the header. Give every column a name, "
                f"and put text that holds {separator!r} in quotes."
            )
        if separator == SPACES and len(cells) < len(names):
            raise InputError(
                f"{where} has fewer cells than the header, and spaces do not show which one is "
                "empty. Fill it, or save the table with tabs."
            )
        row = dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))
        for name, cell in zip(names, cells, strict=False) if len(row) < len(names) else ():
            if name and row[name] != cell:
                raise InputError(f"{path} has two columns {name} that differ. Rename one.")
        yield where, row


def split_cells(line: str, separator: str, is_quoting: bool = True) -> list[str]:
    """One line at a time, so that a lone quote never swallows the words after it."""
    is_quoting = is_quoting and '"' in line
    if separator == SPACES:
        return list(map(_unquoted, _SPACED_CELL.findall(line))) if is_quoting else line.split()
    cells = line.split(separator)
    if is_quoting:
        with suppress(csv.Error):  # The quotes do not pair up, so they belong to the text.
            (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
    return [cell.strip() for cell in cells]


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
    match = min(matches, key=lambda own: bool(wide) or own.encoding != "utf_8", default=None)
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
    return re.sub(r"[\s-]+", "_", header.strip().strip('"').strip().lower())


def read_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma. None for anything else, NaN included."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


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


def _unquoted(cell: str) -> str:
    is_quoted = re.fullmatch(_QUOTED["doubled"], cell)
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell


def _records(lines: Sequence[str], header: Header) -> Iterator[tuple[int, str]]:
    """Each row's text, with the number of its last line."""
    number = header.line + 1
    while number < len(lines):
        first, number = number, number + _n_lines(lines, number, header)
        yield number, "\n".join(lines[first:number])


def _n_lines(lines: Sequence[str], first: int, header: Header) -> int:
    """More than one with line breaks in a quoted cell, unless the lines are whole rows."""
    if lines[first].count('"') % 2 == 0 or header.separator == SPACES:
        return 1
    for stop in range(first + 2, min(first + _MOST_LINES_IN_A_ROW, len(lines)) + 1):
        own = lines[first:stop]
        if own[-1].count('"') % 2:
            cells = split_cells(" ".join(own), header.separator)
            are_whole = all(
                line.count(header.separator) + 1 >= len(header.names) for line in own if line
            )
            return 1 if are_whole or len(cells) != len(header.names) else len(own)
    return 1


def _quoting(header: str, lines: Sequence[str], separator: str) -> _Quoting:
    """Quotes are the text's own unless a program evidently put them there."""
    quoted = [line.strip(" ") for line in lines if '"' in line]

    def all_follow(rule: str) -> bool:
        if separator == SPACES:
            row = re.compile(rf'(?:(?:{_QUOTED[rule]}|[^"\s]+)(?:\s+|$))*')
        else:
            sign = re.escape(separator)
            cell = f'(?: *{_QUOTED[rule]} *|[^"{sign}]*)'
            row = re.compile(f"{cell}(?:{sign}{cell})*")
        return all(map(row.fullmatch, quoted))

    if not all_follow("doubled"):
        return "escaped" if all_follow("escaped") else "bare"
    is_everywhere = '"' in header or len(quoted) == sum(bool(line.strip()) for line in lines) > 2
    if is_everywhere or separator not in ("\t", SPACES):
        return "doubled"
    cells = (cell for line in quoted for cell in re.findall(_QUOTED["doubled"], line))
    needs_them = f'[",;\n{separator}]|^$'
    return "doubled" if all(re.search(needs_them, cell[1:-1]) for cell in cells) else "bare"


def _cells(line: str, header: Header, quoting: _Quoting) -> list[str]:
    line, separator, width = line.replace("\n", " "), header.separator, len(header.names)
    if quoting == "escaped":
        line = re.sub(_QUOTED[quoting], lambda cell: cell[0][:-1].replace('\\"', '""') + '"', line)
    cells = split_cells(line, separator, quoting != "bare")
    # Among bare quotes, a cell may still need its own.
    if quoting == "bare" and (len(cells) > width or '"""' in line or separator not in "\t "):
        unquoted = split_cells(line, separator)
        cells = cells if len(cells) == width and '""' not in line else unquoted
    if separator == SPACES and len(cells) < width and line.count(" ") + 1 == width:
        return [_unquoted(cell) for cell in line.split(" ")]  # pandas leaves a missing value empty.
    return cells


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
