"""A matrix of numbers as text, with or without a header."""

import logging
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit, check_matrix_limits
from brainalign.io.delimited import THOUSANDS, read_lines
from brainalign.io.formats.blank_rows import Expected, Line, sample_lines
from brainalign.io.formats.columns import (
    DATE_OR_CLOCK,
    ERRORS,
    is_named_counter,
    is_number,
    rises_evenly,
    text_columns,
    value_of,
)
from brainalign.io.quoting import SPACES, split_cells

_COMMENT = f"#(?!{ERRORS}).*"
_SUMMARY = re.compile(r"(grand )?(total|sum|mean|average|sd|std):?", re.IGNORECASE)
_FLAGS = {"true": 1.0, "false": 0.0}
_N_ROWS_TO_JUDGE = 100

log = logging.getLogger(__name__)


class TextTable:
    """The header and the samples' lines, with every column."""

    def __init__(self, path: Path, expected: Expected) -> None:
        check_limit(path, path.stat().st_size, "bytes of numbers as text")
        self.path = path
        text = read_lines(path)
        lines = self._parted(text)
        filled = [line.text for line in lines if not line.is_empty]
        middle = len(filled) // 2
        lines, header = self._below_header(lines, text_columns(filled[middle:], self._cells))
        if not (filled := [line.text for line in lines if not line.is_empty]):
            raise InputError(f"{path} has no row of numbers alone. Save it as samples x channels.")
        self._lines = sample_lines(path, lines, expected)
        self.n_samples = len(self._lines)
        self._first_rows = [self._cells(line) for line in filled[:_N_ROWS_TO_JUDGE]]
        self._n_cells = len(self._first_rows[0])
        self.of_text = text_columns(filled, self._cells)
        # Some programs end each row with a separator.
        self.width = self._n_cells - all(line.rstrip(" ")[-1] == self._separator for line in filled)
        self.header = self._fitted(header, filled[0])
        self.width = len(self.header) if self.header else self.width
        last = self.width - 1
        is_open = text[-1] == filled[-1] and last not in self.of_text
        if is_open and not all(self._cells(filled[-1])[last : last + 1]):
            raise InputError(f"{path} ends within its last row. It may be cut short.")

    def start_of(self, column: int) -> Iterator[str]:
        return (cells[column] for cells in self._first_rows if column < len(cells))

    def holds_flags(self, column: int) -> bool:
        return column in self.of_text and any(
            cell.lower() in _FLAGS for cell in self.start_of(column)
        )

    def rows(self, columns: Sequence[int]) -> Iterator[list[float]]:
        """An empty cell or a mark such as n/a is NaN. TRUE and FALSE are 1 and 0."""
        has_plain, commas = False, set()
        for number, line, is_empty in self._lines:
            where, cells = f"{self.path}, line {number}", self._cells(line)
            if not is_empty and len(cells) != self._n_cells:
                raise InputError(
                    f"{where} has {len(cells)} cells, and the first row {self._n_cells}. "
                    "The file may be cut short."
                )
            cells = [""] * len(columns) if is_empty else [cells[column] for column in columns]
            if "," in "".join(cells):
                commas |= {bool(THOUSANDS.fullmatch(cell)) for cell in cells if "," in cell}
            has_plain = has_plain or any(cell.lstrip("-").isdigit() for cell in cells)
            row = [value_of(cell) for cell in cells]
            if None in row:
                row = [
                    _FLAGS.get(cell.lower(), value) for cell, value in zip(cells, row, strict=True)
                ]
            if None in row:
                raise InputError(
                    f"{where}: {cells[row.index(None)]!r} is not a number. "
                    "Keep only numbers under the header, without thousands separators."
                )
            yield [value for value in row if value is not None]
        if last := next(filter(_SUMMARY.fullmatch, self._cells(self._lines[-1].text)[:1]), None):
            raise InputError(f"{self.path} ends with a row of the {last}. Delete that row.")
        if has_plain and commas == {True}:
            raise InputError(
                f"The commas in {self.path} may part thousands or decimals. "
                "Save it with decimal points and without separators."
            )

    def _cells(self, line: str) -> list[str]:
        return split_cells(line, self._separator)

    def _parted(self, text: Sequence[str]) -> list[Line]:
        """Find the separator, and return the lines that are no comments."""
        is_table = self.path.suffix.lower() in (".csv", ".tsv")
        comment = re.compile(("^ *" if is_table else "") + _COMMENT)
        lines = [
            (number, comment.sub("", line))
            for number, line in enumerate(text, start=1)
            if not comment.match(line.lstrip(" "))
        ]
        if not (numeric := [line for _, line in lines if re.search(r"\d", line)]):
            raise InputError(f"{self.path} holds no numbers. Save it as samples x channels.")
        self._separator = _separator(numeric[len(numeric) // 2], is_table)
        nothing = re.compile(rf'(?:[-\s{re.escape(self._separator)}]|"")*')
        padding = "" if self._separator == SPACES else " "
        return [
            Line(number, line if line.strip(padding) else "", bool(nothing.fullmatch(line)))
            for number, line in lines
        ]

    def _below_header(
        self, lines: list[Line], of_text: set[int]
    ) -> tuple[list[Line], list[str] | None]:
        """The lines from the first sample on, and the last one above them that has text."""
        filled = [at for at, line in enumerate(lines) if not line.is_empty]
        width = len(self._cells(lines[filled[len(filled) // 2]].text))
        header, start = None, 0
        for place, at in enumerate(filled):
            cells = self._cells(lines[at].text)
            skipped = of_text if len(cells) == width else set()
            rest = ["" if column in skipped else cell for column, cell in enumerate(cells)]
            below = [lines[each].text for each in filled[place + 1 : place + 11]]
            if any(rest):
                is_header = (
                    _is_text(rest) or numbers_the_columns(cells) or self._holds_labels(rest, below)
                )
            else:  # a title, or under a header the name of a sample without values
                is_header = header is None or not any(header[1:])
            if not is_header:
                break
            header = header if header and _is_second_heading(cells, header) else cells
            start = at + 1
        return lines[start:], header

    def _holds_labels(self, cells: list[str], below: Sequence[str]) -> bool:
        """Distinct whole numbers above fractions, such as an atlas's."""
        labels = [value_of(cell) for cell in (cells if cells[0] else cells[1:])]
        if len(set(labels)) < max(2, len(labels)) or not all(map(_is_whole, labels)):
            return False
        rows = (self._cells(line)[-len(labels) :] for line in below)
        are_whole = [_is_whole(value_of(cell)) for row in rows for cell in row]
        if len(are_whole) < 6 or sum(are_whole) > 0.2 * len(are_whole):
            return False
        log.info("%s: the first row holds whole numbers alone, so it is the header.", self.path)
        return True

    def _fitted(self, header: list[str] | None, first_row: str) -> list[str] | None:
        """With a name for each column. None for a title."""
        if header is None:
            return None
        has_row_names = 0 in self.of_text or rises_evenly(self.start_of(0))
        if len(header) == self._n_cells - 1 and has_row_names:
            header = ["", *header]  # R leaves them without a heading.
        if (len(header), self._n_cells, self._separator) == (1, 2, ",") and "." not in first_row:
            raise InputError(
                f"The comma in {self.path} may part two columns or decimals. "
                "Name both columns, or save it with decimal points."
            )
        is_title = self.width > 2 and bool(header[0]) and not any(header[1:])  # padded to the width
        if is_title or len(header) not in (self.width, self._n_cells):
            return None
        return header if header[-1] else header[: self.width]


class TextMatrix:
    """A table's measurements. Their shape and names are known without converting the numbers."""

    def __init__(self, table: TextTable, are_regressors: bool = False) -> None:
        """are_regressors: then a trend or a column of TRUE and FALSE is meant to be there."""
        self._table, self._are_regressors = table, are_regressors
        self._headings = table.header or [""] * table.width
        others = [column for column in range(table.width) if self._is_other(column)]
        others = others if len(others) < table.width else sorted(table.of_text)
        self.columns = sorted(set(range(table.width)) - set(others))
        if not self.columns:
            raise InputError(f"{table.path} has no column of numbers.")
        names = [self._headings[column] for column in self.columns]
        self.names = names if table.header else None
        self.shape = (table.n_samples, len(self.columns))
        check_matrix_limits(table.path, *self.shape)
        for column in (column for column in others if self._headings[column] or not table.header):
            log.warning(
                "%s: the column %s %s, and is not read as a %s.",
                table.path,
                self._headings[column] or column + 1,
                "holds text" if column in table.of_text else "counts rows or time",
                "confound" if are_regressors else "channel",
            )

    def _is_other(self, column: int) -> bool:
        table, name = self._table, self._headings[column]
        if column in table.of_text:
            return not (self._are_regressors and table.holds_flags(column))
        if name and is_named_counter(name, table.start_of(column)):
            return True
        if table.header and not name and (column == 0 or not any(table.start_of(column))):
            return True
        if self._are_regressors:
            return bool(table.header) and column == 0 and rises_evenly(table.start_of(column))
        is_at_edge = column < 3 or column == table.width - 1
        return is_at_edge and rises_evenly(table.start_of(column))


def _separator(row: str, is_table: bool) -> str:
    row = DATE_OR_CLOCK.sub("0", re.sub(r'"[^"]+"', "0", row))
    if is_table and "\t" in row:
        return "\t"
    is_padded = not is_table and "" in row.split("\t")
    if not is_padded and not re.search(r"\d +[-+.\d]", row):
        for separator in "\t;|,":
            if separator in row:
                return separator
    return SPACES


def _is_text(cells: list[str]) -> bool:
    """A title or a header, rather than a sample with a faulty cell."""
    words = [value_of(cell) is None and not re.match(f"#({ERRORS})", cell) for cell in cells]
    has_fraction = any((value_of(cell) or 0) % 1 > 0 for cell in cells if is_number(cell))
    # A setting such as "TR, 1.5" may stand above the header.
    is_setting = words[0] and not any(cells[2:])
    return (any(words) and not has_fraction) or is_setting


def _is_second_heading(cells: list[str], header: list[str]) -> bool:
    """Units, which repeat, or the name that pandas writes above its index."""
    return len(set(cells)) < len(cells) == len(set(header)) == len(header)


def numbers_the_columns(cells: list[str]) -> bool:
    """As pandas heads a table that has no names: 0, 1, 2 and so on."""
    numbers = cells[1:] if cells[:1] == [""] else cells
    counts = ([str(n + start) for n in range(len(numbers))] for start in (0, 1))
    return len(cells) > 1 and numbers in counts


def _is_whole(value: float | None) -> bool:
    return value is not None and value.is_integer()
