"""What a fit holds in memory and how long it takes, from its sizes. Plain Python."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from brainalign.core.limits import MOST_VALUES_IN_MEMORY
from brainalign.encoding.settings import Search

CPU_BATCH = 2048  # channels
RIDGE_CACHE_MB = 700  # for all the ridges that a job keeps

_MOST_CACHED_MB = 10  # for one
_VALUES_PER_PART = 150_000_000  # of a recording that is too large for the memory
_MOST_CURVES = 32  # that the shrinkages of any number of penalties are mixtures of
_FEWEST_LONG_COLUMNS = 256
_MOST_HIMALAYA_VALUES = 500_000_000  # in its matrices for several penalties
_FEW_SHIFTS, _MANY_SHIFTS = 100, 1000
_MOST_VALUES_AT_MANY_SHIFTS = 500_000


class FitSize(NamedTuple):
    samples: int  # for training
    columns: int
    channels: int


def is_searched_by_gram(n_samples: int, n_columns: int, n_folds: int) -> bool:
    """Whether three products with X'X cost less than predicting an inner fold a dozen times."""
    return n_columns <= 3 * n_samples / n_folds


def spans_samples(n_samples: int, rank: int, n_folds: int) -> bool:
    """Whether the design has more directions than an inner fit has samples."""
    return rank > n_samples - n_samples / n_folds and not is_searched_by_gram(
        n_samples, rank, n_folds
    )


def is_long(n_samples: int, n_columns: int, n_folds: int) -> bool:
    """Whether rotating the design onto its axes would be a large part of the work."""
    is_tall = _FEWEST_LONG_COLUMNS <= n_columns <= n_samples / 2
    return is_tall and is_searched_by_gram(n_samples, n_columns, n_folds)


def is_bordered(n_samples: int, widths: Sequence[int], n_folds: int) -> bool:
    """Whether bands are a long one and a few more columns, which can share its decomposition."""
    return is_long(n_samples, widths[0], n_folds) and sum(widths[1:]) <= widths[0] / 32


def penalties_at_once(size: FitSize, n_penalties: int, n_folds: int) -> int:
    """In himalaya's search."""
    each = _values_per_penalty(size, n_folds)
    return max(1, min(n_penalties, int(_MOST_HIMALAYA_VALUES / max(1, each))))


def himalaya_mb(size: FitSize, n_penalties: int, n_folds: int) -> float:
    """What its search holds on the device, beside the targets. A kernel's is in float64."""
    n, is_dual = size.samples, size.columns > size.samples
    rank, batch = min(n, size.columns), min(size.channels, CPU_BATCH)
    each = _values_per_penalty(size, n_folds) + (4 * n / n_folds + rank) * batch
    values = penalties_at_once(size, n_penalties, n_folds) * each + 6 * n * rank + 2 * n * batch
    values += (3 * n_penalties * n_folds + n * is_dual) * size.channels
    return (8 if is_dual else 4) * values / 1e6


def _values_per_penalty(size: FitSize, n_folds: int) -> float:
    """himalaya forms (rank, training samples) twice, and then (validation, training samples).

    The last grows with the square of the samples, however few the columns and the channels are.
    """
    return size.samples * (2 * min(size.samples, size.columns) + size.samples / n_folds)


def channels_at_once(n_samples: int, n_channels: int) -> int:
    is_large = n_samples * n_channels > MOST_VALUES_IN_MEMORY
    return max(1, min(n_channels, _VALUES_PER_PART // n_samples)) if is_large else n_channels


def shift_count(most: int | Literal["auto"], n_samples: int, n_channels: int) -> int:
    """In the time-shift test. Many channels need few shifts, since they pool their nulls."""
    is_small = n_samples * n_channels <= _MOST_VALUES_AT_MANY_SHIFTS
    return most if most != "auto" else _MANY_SHIFTS if is_small else _FEW_SHIFTS


def decomposition_mb(size: FitSize, n_folds: int, threads: int) -> float:
    n, rank = size.samples, min(size.samples, size.columns)
    squares = (4 * n_folds + 4 + 10 * min(threads, n_folds + 1)) * rank**2
    copies = 2 / n_folds if is_long(n, size.columns, n_folds) else 7
    return 4 * (copies * n * size.columns + squares) / 1e6


def ridge_mb(size: FitSize, search: Search, threads: int) -> float:
    """The arrays of a `Ridge`, without the design and the targets. Sizes below are in values."""
    n, n_penalties, n_blocks = size.samples, len(search.penalties), search.inner_folds
    rank, block, batch = min(n, size.columns), n / n_blocks, min(size.channels, CPU_BATCH)
    values: float = (2 * rank + size.columns) * size.channels
    if search.penalty_search == "himalaya":
        values += himalaya_mb(size, n_penalties, n_blocks) / 4e-6
        values += 3 * n * size.columns + (2 * rank + 2 * n) * size.channels
    elif is_searched_by_gram(n, rank, n_blocks):
        values += threads * ((n_blocks + 7) * rank + 10 * n_penalties + 2 * block) * batch
    else:
        curves = min(n_penalties, _MOST_CURVES)
        choosing = ((curves + n_penalties) * block + (n_blocks + 3) * rank) * batch
        values += curves * n * rank + threads * max(4 * curves * block * rank, choosing)
    return decomposition_mb(size, n_blocks, threads) + 4 * values / 1e6


def banded_mb(size: FitSize, n_control_columns: int, n_weightings: int, search: Search) -> float:
    """What banded ridge holds beyond a `Ridge`: copies of the bands, or each candidate's border."""
    widths = size.columns - n_control_columns, n_control_columns
    values = 7 * size.samples * size.columns
    if search.penalty_search != "himalaya" and is_bordered(
        size.samples, widths, search.inner_folds
    ):
        per_column = 10 * size.columns + 8 * min(size.channels, CPU_BATCH) + 4 * size.channels
        values = n_weightings * len(search.penalties) * (n_control_columns + 1) * per_column
    return 4 * values / 1e6


def cached_mb(size: FitSize, n_folds: int, n_penalties: int) -> float:
    """What a prepared `Ridge` holds, or 0 if that is too much to keep."""
    rank, curves = min(size.samples, size.columns), min(n_penalties, _MOST_CURVES)
    values = 5 * n_folds * rank**2 + (curves + 6) * size.samples * size.columns
    return found if (found := 4 * values / 1e6) <= _MOST_CACHED_MB else 0


def ridge_seconds(size: FitSize) -> float:
    """On one core, roughly."""
    rank = min(size.samples, size.columns)
    per_channel = size.samples * (2e-8 + 5e-11 * rank) + 1.5e-9 * rank * min(rank, size.samples / 3)
    return 0.01 + size.channels * per_channel + 2e-9 * rank**3
