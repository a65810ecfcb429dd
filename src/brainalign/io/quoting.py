"""From the lines of a table to its cells, whether its quotes are syntax or text.

CSV has quoting, and TSV has none. Yet programs quote TSV too, and people type dialogue into CSV.
"""

import csv
import re
from collections.abc import Sequence
from itertools import pairwise, zip_longest

SPACES = " "  # As a separator, it stands for any white space.
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")
_NO_TEXT = re.compile(f"{NUMBER.pattern}|n/a|NA|")

Records = dict[int, list[str]]  # each row's cells, by the index of its first line


def split_cells(line: str, separator: str, is_quoting: bool = True) -> list[str]:
    """Of one line by itself. Quotes that do not pair up belong to the text."""
    if is_quoting and '"' in line and (records := _as_csv([line], separator)):
        return records[0]
    return line.split() if separator == SPACES else [cell.strip() for cell in line.split(separator)]


def read_records(lines: Sequence[str], separator: str, width: int, is_quoted: bool) -> Records:
    """By CSV's rules if they hold, and else a row a line. width, is_quoted: of the header."""
    is_csv = is_quoted or separator not in ("\t", SPACES)
    records = _as_csv(lines, separator) if is_csv or _is_by_a_program(lines, separator) else {}
    if is_quoted:  # Only a program quotes a header. R writes \" for a quote within a cell.
        records = records or _as_csv([line.replace('\\"', '""') for line in lines], separator)
    elif any(
        _hides_cells(records[first], lines[first:end], separator, width)
        for first, end in pairwise([*records, len(lines)])
    ):
        records = {}
    return records or {at: split_cells(line, separator, is_csv) for at, line in enumerate(lines)}


def _as_csv(lines: Sequence[str], separator: str) -> Records:
    """Empty if the lines break its rules."""
    ended = (f"{line.expandtabs(1).strip() if separator == SPACES else line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=True, strict=True)
    records, first = {}, 0
    try:
        for row in reader:
            records[first], first = [c.replace("\n", " ").strip() for c in row], reader.line_num
    except csv.Error:
        return {}
    return records


def _is_by_a_program(lines: Sequence[str], separator: str) -> bool:
    """A program quotes whole cells only: those that need it, or the text of a column."""
    inner = r"\S" if separator == SPACES else "[^\t\n]"
    quoted, text = re.compile(f'(?<!{inner})"((?:[^"]|"")*+)"(?!{inner})'), "\n".join(lines)
    if '"' not in text or '"' in (rest := quoted.sub("", text)):
        return False
    needs = {'"', "\n", separator} | (set(",;") - set(NUMBER.sub("", rest)))  # Excel quotes these.
    rows = (split_cells(line, separator, False) for line in quoted.sub('"', text).split("\n"))
    texts = ([c for c in cells if c and not _NO_TEXT.fullmatch(c)] for cells in zip_longest(*rows))
    return all(map(needs.intersection, quoted.findall(text))) or any(
        2 < len(cells) == cells.count('"') or cells.count('"') >= max(20, len(cells) / 5)
        for cells in texts
    )


def _hides_cells(cells: Sequence[str], lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether the lines of this record are rows, between two quotes that only happen to pair."""
    rows = [split_cells(line, separator, False) for line in lines if line.strip()]
    # A line break within a cell makes one piece more. Any further piece is a quoted separator.
    hides_separator = sum(map(len, rows)) >= len(cells) + max(len(rows), 1)
    if separator == "\t" and hides_separator:
        return len(rows) > 1 or len(rows[0]) <= width
    n_whole = sum(len(row) == width or any(map(NUMBER.fullmatch, row)) for row in rows)
    return n_whole > 1 and (hides_separator or width == 1)
