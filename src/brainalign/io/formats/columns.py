"""What a matrix's cells hold, and which columns are no measurements: names, notes and counters."""

import math
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from statistics import median

from brainalign.io.delimited import MISSING, column_name

_INDEX = re.compile(r"index|unnamed:_[\d.]+|\.\.\.\d+")  # as pandas and R head row names
_COUNTER = re.compile(
    r"(t|n|id|idx|row|tr|time|time_?(stamp|point)|onset|sec|second|ms|sample|vol|volume|frame"
    r"|scan|run|session|sub|subject|participant)s?"
    r"([_.]?(id|idx|index|no|nr|num|number|time))?([_.]*[(\[]?(in_)?(m?s|m?secs?|seconds)[)\].]?)?"
)
_FEWEST_STEPS = 11  # Fewer can rise evenly by chance.
_MOST_MIXED_COLUMNS = 2000
ERRORS = "N/A|[A-Z/0]+[!?]"  # of a spreadsheet, after a #
DATE_OR_CLOCK = re.compile(r"\d+[-/]\d+[-/]\d+([ T]\d+:[\d:.]+)?|(\d+ days )?\d+:\d\d[\d:.]*")


def value_of(cell: str) -> float | None:
    """NaN for an empty cell or a mark such as n/a, and None for what is no number."""
    try:
        return float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-"))
    except ValueError:
        return math.nan if cell.lower() in MISSING else None


def is_number(cell: str) -> bool:
    return (value := value_of(cell)) is not None and not math.isnan(value)


def is_label(cell: str) -> bool:
    """Text, rather than a number with a fault, such as 1,234.5 or 12 % or #DIV/0!."""
    is_faulty = re.match(rf"\W*\d|#({ERRORS})", cell) and not DATE_OR_CLOCK.match(cell)
    return value_of(cell) is None and not is_faulty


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
