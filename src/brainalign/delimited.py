"""Text tables with a header, however they were saved."""

import codecs
import csv
import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from brainalign.errors import InputError

_SEPARATORS = "\t,;|"
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_QUOTED = re.compile(r'"([^"]|"")*"')

log = logging.getLogger(__name__)


def read_rows(path: Path, required: Sequence[str]) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row that is not empty: its place for messages, and its cells by snake_case name."""
    lines = read_lines(path)
    header_index, separator, names = _find_header(path, lines, required)
    above = [line.split(separator) for line in lines[:header_index]]
    if any(sum(map(bool, cells)) >= len(required) for cells in above):
        log.warning("%s: the lines above the header in line %d are not read.", path, len(above) + 1)
    if repeated := [name for name in names if name and names.count(name) > 1]:
        log.warning("%s: of the columns named %s, the last is read.", path, repeated[0])
    for number, cells in enumerate(_rows(lines[header_index:], separator), header_index + 1):
        if number == header_index + 1 or not any(cells):
            continue
        where = f"{path}, line {number}"
        if any(cells[len(names) :]):
            raise InputError(
                f"{where} has more cells than the header. Give every column a name, "
                f"and put text that holds {separator!r} in quotes."
            )
        yield where, dict.fromkeys(names, "") | dict(zip(names, cells, strict=False))


def read_lines(path: Path) -> list[str]:
    return re.split(r"\r\n|\r|\n", _decode(path))


def column_name(header: str) -> str:
    return re.sub(r"[\s-]+", "_", header.strip().strip('"').strip().lower())


def read_number(cell: str) -> float | None:
    """With a decimal point or a decimal comma. None for anything else, NaN included."""
    return float(cell.replace(",", ".")) if _NUMBER.fullmatch(cell) else None


def _decode(path: Path) -> str:
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        log.warning("%s is not UTF-8 and is read as Windows-1252. Check its accents.", path)
        return content.decode("cp1252", errors="replace")


def _find_header(
    path: Path, lines: Sequence[str], required: Sequence[str]
) -> tuple[int, str, list[str]]:
    """The header's line, its separator and its names. A title may stand above it."""
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            names = [column_name(cell) for cell in line.split(separator)]
            if all(names.count(name) == 1 for name in required):
                return index, separator, names
    raise InputError(
        f"{path} has no header with one column {' and one column '.join(required)}. "
        "Name the columns so, and save the table as text with tabs or commas."
    )


def _rows(lines: Sequence[str], separator: str) -> Iterator[list[str]]:
    """Split line by line, so that a lone quote never swallows the words after it."""
    is_quoting = separator != "\t" or _has_spreadsheet_quotes(lines)
    for line in lines:
        cells = line.split(separator)
        if is_quoting:
            try:
                reader = csv.reader([line], delimiter=separator, skipinitialspace=True, strict=True)
                cells = next(reader, [])
            except csv.Error:
                pass  # The quotes do not pair up, so they belong to the text.
        yield [cell.strip() for cell in cells]


def _has_spreadsheet_quotes(lines: Sequence[str]) -> bool:
    """Between tabs, quotes are the text's own unless a program evidently put them there."""
    cells = [cell for line in lines for cell in line.split("\t") if '"' in cell]
    if not all(_QUOTED.fullmatch(cell.strip()) for cell in cells):
        return False
    return '"' in lines[0] or all(re.search('[",;]', cell[1:-1]) for cell in cells)
