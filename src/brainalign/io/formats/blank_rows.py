"""Whether a matrix's empty rows are samples without values, or only space in its table.

A wrong guess shifts the clock of every later sample, so the config has to bear it out.
"""

import logging
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from brainalign.core.errors import InputError

log = logging.getLogger(__name__)


class Line(NamedTuple):
    number: int
    text: str
    is_empty: bool


class Expected(NamedTuple):
    trim: Sequence[int] = (0, 0)  # the samples at each end of a run whose values are not needed
    n_samples: int | None = None


def sample_lines(path: Path, lines: Sequence[Line], expected: Expected) -> list[Line]:
    """Of the lines under the header. A line without even a separator is seldom a sample."""
    filled = [at for at, line in enumerate(lines) if not line.is_empty]
    before, after = list(lines[: filled[0]]), list(lines[filled[-1] + 1 :])
    between = lines[filled[0] : filled[-1] + 1]
    body, head, tail = (_rows(part) for part in (between, before, after))
    if expected.n_samples is not None:
        readings = [body, head + body, body + tail, head + body + tail, [*before, *between]]
        return next((reading for reading in readings if len(reading) == expected.n_samples), body)
    for is_empty, group in groupby(body, lambda line: line.is_empty):
        if is_empty and len(gap := list(group)) > sum(expected.trim):  # between stacked runs
            raise InputError(
                f"{path}, line {gap[0].number} is empty, which may be a gap in the table or a "
                "sample without values. Delete the line, or fill it."
            )
    first, last = expected.trim
    head = before if len(before) == first and not head else _leading(path, head, first)
    return head + body + (tail if len(tail) == last else [])


def _rows(lines: Sequence[Line]) -> list[Line]:
    return [line for line in lines if line.text]


def _leading(path: Path, rows: list[Line], n_trimmed: int) -> list[Line]:
    if len(rows) in (0, n_trimmed):
        return rows
    if len(rows) == 1:
        if "-" in rows[0].text:  # a row of units
            return []
        raise InputError(
            f"{path}, line {rows[0].number} is empty, which may be a gap in the table or the first "
            "sample. Delete the line, or fill it with n/a and leave it out with dataset.trim."
        )
    if len(rows) < n_trimmed:
        log.info("%s starts with %d samples without values, which are trimmed.", path, len(rows))
        return rows
    raise InputError(
        f"{path} starts with {len(rows)} empty rows. If they are samples without values, set "
        f"dataset.trim to leave out the first {len(rows)}. If they are a gap, delete them."
    )
