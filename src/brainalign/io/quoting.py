"""From the lines of a table to its cells, whether its quotes are syntax or text.

CSV has quoting, and TSV has none. Yet programs quote TSV too, and people type dialogue into CSV.
"""

import csv
import re
from collections.abc import Sequence
from contextlib import suppress

SPACES = " "  # As a separator, it stands for any white space.
NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")

_DOUBLED, _ESCAPED = r'"(?:[^"]|"")*+"', r'"(?:\\"|[^"])*"'  # as by pandas and Excel, and by R
_MANY = 20  # quoted words in a column, of which prose has but a few

Records = dict[int, list[str]]  # each row's cells, by the index of its first line


def split_cells(line: str, separator: str, is_quoting: bool = True) -> list[str]:
    """Of one line by itself. Quotes that do not pair up belong to the text."""
    if is_quoting and '"' in line:
        with suppress(csv.Error):
            return _parsed([line], separator)[0]
    return line.split() if separator == SPACES else [cell.strip() for cell in line.split(separator)]


def read_records(lines: Sequence[str], separator: str, width: int, is_quoted: bool) -> Records:
    """width: the header's. is_quoted: whether the header is, which only a program does."""
    text, is_quoting = "\n".join(lines), is_quoted or separator not in ("\t", SPACES)
    if '"' in text:
        doubled, escaped = (_whole_cells(own, separator) for own in (_DOUBLED, _ESCAPED))
        if '"' in doubled.sub("", text) and '"' not in escaped.sub("", text):
            text = escaped.sub(lambda cell: cell[0][:-1].replace('\\"', '""') + '"', text)
        if is_quoting or _is_by_a_program(text, doubled, separator):
            with suppress(csv.Error):
                records = _parsed(text.split("\n"), separator)
                ends = [*records, len(lines)][1:]
                if is_quoted or not any(
                    _hides_cells(records[first], lines[first:end], separator, width)
                    for first, end in zip(records, ends, strict=True)
                ):
                    return records
    return {at: split_cells(line, separator, is_quoting) for at, line in enumerate(lines)}


def _parsed(lines: Sequence[str], separator: str) -> Records:
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip(" ") for line in lines]
    reader = csv.reader(
        (f"{line}\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True
    )
    records, first = {}, 0
    for cells in reader:
        records[first], first = [cell.replace("\n", " ").strip() for cell in cells], reader.line_num
    return records


def _whole_cells(quoted: str, separator: str) -> re.Pattern[str]:
    inner = r"\S" if separator == SPACES else f"[^{separator}\n]"
    return re.compile(f"(?<!{inner}){quoted}(?!{inner})")


def _is_by_a_program(text: str, quoted: re.Pattern[str], separator: str) -> bool:
    """A program quotes whole cells only: those that need it, or the text of whole columns."""
    if '"' in (rest := quoted.sub("", text)):
        return False
    contents = [cell[1:-1] for cell in quoted.findall(text)]
    others = NUMBER.sub("", rest)
    needs = {"\n", separator, *(sign for sign in ",;" if sign not in others)}  # Excel's
    if any('"' in own for own in contents) or all(needs.intersection(own) for own in contents):
        return True
    rows = [split_cells(line, separator, False) for line in quoted.sub('"', text).split("\n")]
    for at in {at for row in rows for at, cell in enumerate(row) if cell == '"'}:
        cells = [row[at] for row in rows if at < len(row)]
        texts = [own for own in cells if own not in ("", "n/a", "NA") and not NUMBER.fullmatch(own)]
        n_quoted = texts.count('"')
        if n_quoted == len(texts) > 2 or n_quoted >= max(_MANY, len(texts) / 5):
            return True
    return False


def _hides_cells(cells: Sequence[str], lines: Sequence[str], separator: str, width: int) -> bool:
    """Whether the lines of this record are rows, between two quotes that only happen to pair."""
    rows = [split_cells(line, separator, False) for line in lines if line.strip()]
    # A line break within a cell makes one piece more. Any further piece is a quoted separator.
    hides_separator = sum(map(len, rows)) > len(cells) + len(rows) - 1
    if len(rows) < 2:
        return separator == "\t" and len(cells) < sum(map(len, rows)) <= width
    if hides_separator and separator == "\t":
        return True
    return (hides_separator or width == 1) and all(
        len(row) == width or any(map(NUMBER.fullmatch, row)) for row in rows
    )
