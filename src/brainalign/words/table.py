"""Words from a table with the columns `word` and `onset`, however it was saved."""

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


def read_table(path: Path) -> tuple[list[str], list[float]]:
    lines = re.split(r"\r\n|\r|\n", _decode(path))
    header_index, separator, names = _find_header(path, lines)
    words: list[str] = []
    onsets: list[float] = []
    n_blank = 0
    for number, cells in enumerate(_rows(lines[header_index:], separator), header_index + 1):
        if number == header_index + 1 or not any(cells):
            continue
        where = f"{path}, line {number}"
        if any(cells[len(names) :]):
            raise InputError(
                f"{where} has more cells than the header. Give every column a name, "
                f"and put a word that holds {separator!r} in quotes."
            )
        row = dict(zip(names, cells, strict=False))
        if not row.get("word"):
            n_blank += 1
            continue
        words.append(row["word"])
        onsets.append(_onset(row.get("onset", ""), onsets[-1] if onsets else None, where))
    if n_blank:
        log.warning("%s: %d rows without a word are left out.", path, n_blank)
    return words, onsets


def _decode(path: Path) -> str:
    content = path.read_bytes()
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return content.decode("utf-16", errors="replace")
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        log.warning("%s is not UTF-8 and is read as Windows-1252. Check tables/words.tsv.", path)
        return content.decode("cp1252", errors="replace")


def _find_header(path: Path, lines: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line, its separator and its names. A title may stand above it."""
    for index, line in enumerate(lines):
        for separator in _SEPARATORS:
            names = [name.strip().strip('"').strip().lower() for name in line.split(separator)]
            if names.count("word") == names.count("onset") == 1:
                return index, separator, names
    raise InputError(
        f"{path} has no header with one column word and one column onset. "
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


def _onset(text: str, previous: float | None, where: str) -> float:
    if not _NUMBER.fullmatch(text):
        raise InputError(f"{where}: the onset {text!r} is not a number. Give it in seconds.")
    onset = float(text.replace(",", "."))
    if previous is not None and onset < previous:
        raise InputError(
            f"{where}: the onset {text} lies before the previous word's, {previous:g}. "
            "List the words in order, on one clock that runs on across runs."
        )
    return onset
