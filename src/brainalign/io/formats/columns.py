"""The columns of a matrix that hold no measurements: row names, notes, counters and times."""

import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import median

from brainalign.io.delimited import column_name
from brainalign.io.formats.cells import is_label, is_number, value_of

_INDEX = re.compile(r"index|unnamed:_[\d.]+|\.\.\.\d+")  # as pandas and R head row names
_COUNTER = re.compile(
    r"(t|n|id|idx|row|tr|time|time_?(stamp|point)|onset|sec|second|ms|sample|vol|volume|frame"
    r"|scan|run|session|sub|subject|participant)s?"
    r"([_.]?(id|idx|index|no|nr|num|number|time))?([_.]*[(\[]?(in_)?(m?s|m?secs?|seconds)[)\].]?)?"
)
_FEWEST_STEPS = 11  # Fewer can rise evenly by chance.
_MOST_MIXED_COLUMNS = 2000


def text_columns(rows: Sequence[str], cells_of: Callable[[str], list[str]]) -> set[int]:
    """Those with labels and no number, in rows below any header."""
    first = cells_of(rows[0])
    # A column of notes is mostly empty, but so are the voxels outside a brain.
    is_suspect = is_label if len(first) > _MOST_MIXED_COLUMNS else lambda cell: not is_number(cell)
    suspects = {at for at, cell in enumerate(first) if is_suspect(cell)}
    labelled: set[int] = set()
    for row in rows:
        if not suspects:
            break
        if len(cells := cells_of(row)) == len(first):
            suspects -= {at for at in suspects if is_number(cells[at])}
            labelled |= {at for at in suspects if is_label(cells[at])}
    return suspects & labelled


def is_named_counter(name: str, cells: Iterable[str]) -> bool:
    """A region may be called TR too, but its values go down as often as up."""
    if _INDEX.fullmatch(column_name(name)):
        return True
    if not _COUNTER.fullmatch(column_name(name)):
        return False
    steps = _steps(cells)
    return 10 * sum(step < 0 for step in steps) <= len(steps)


def rises_evenly(cells: Iterable[str]) -> bool:
    """As a clock does, which may jitter, and may jump or start again with a new run."""
    steps = _steps(cells)
    if len(steps) < _FEWEST_STEPS or (usual := median(steps)) <= 0:
        return False
    return 20 * sum(abs(step - usual) > usual / 10 for step in steps) <= len(steps)


def _steps(cells: Iterable[str]) -> list[float]:
    values = (value_of(cell) or 0 for cell in cells if is_number(cell))
    return [later - earlier for earlier, later in pairwise(values)]
