"""The group's intervals and tests, for scores of your own."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats

from brainalign.api.arguments import as_array
from brainalign.core.errors import InputError
from brainalign.core.scaling import mean_of_scored
from brainalign.stats.intervals import interval_columns, of_folds
from brainalign.stats.permutation import channel_tests

_FEWEST_PARTS = 3


def group_interval(scores: ArrayLike, *, cross_validated: bool = True) -> pd.DataFrame:
    """The mean over subjects with its 95% interval, in a row for each channel.

    The columns are `mean`, `low`, `high`, a two-sided `p` against 0, its `q` over the channels, and
    what the `interval` is over. To compare two models, give the difference of their scores.

    scores: (subjects, parts) or (subjects, parts, channels). A part is a fold, a test run or
        another long stretch of the stimulus, the same for all subjects. NaN marks a missing score.
    cross_validated: whether each part was trained on for the others, which widens the interval.
    """
    table = _by_channel(scores, "scores", "parts")
    if table.shape[1] < _FEWEST_PARTS:
        raise InputError(
            f"scores must have {_FEWEST_PARTS} parts or more, but has {table.shape[1]}."
        )
    is_given, rows = np.isfinite(table), {}
    # Channels that lack the same scores are estimated together.
    patterns, sorts = np.unique(is_given, axis=2, return_inverse=True)
    for at, has_score in enumerate(np.moveaxis(patterns.any(axis=1), 1, 0)):
        if has_score.any():
            (channels,) = np.nonzero(sorts == at)
            given = np.where(is_given, table, np.nan)[has_score][..., channels].transpose(2, 0, 1)
            rows[at] = pd.DataFrame(interval_columns(*of_folds(given, cross_validated)), channels)
    found = pd.concat(rows.values()).reindex(pd.RangeIndex(table.shape[2], name="channel"))
    q = found["p"].dropna()
    found.insert(4, "q", pd.Series(stats.false_discovery_control(q), q.index, float))
    return found


def group_test(scores: ArrayLike) -> pd.DataFrame:
    """A one-sided permutation test of the mean over subjects, in a row for each channel.

    The columns are `mean`, `p`, `q` and `p_familywise`, as in `ShiftTest`.

    scores: (subjects, permutations) or (subjects, permutations, channels), with the true score
        first. Permute all subjects alike, as `time_shift_test` does for its `shifted_r`. NaN marks
        a channel that a subject lacks.
    """
    table = _by_channel(scores, "scores", "permutations")
    if table.shape[1] < 2 or (np.isfinite(table) != np.isfinite(table[:, :1])).any():
        raise InputError("scores must hold the true score and then its permutations, or only NaN.")
    mean = mean_of_scored(np.where(np.isfinite(table), table, np.nan))
    return pd.DataFrame({"mean": mean[0], **channel_tests(mean)}).rename_axis("channel")


def _by_channel(scores: ArrayLike, name: str, middle: str) -> np.ndarray:
    axes = ("subjects", middle, "channels")[: 2 if np.ndim(scores) == 2 else 3]
    table = np.atleast_3d(as_array(scores, name, *axes, may_lack=True)).astype(np.float64)
    if not np.isfinite(table).any():
        raise InputError(f"{name} holds nothing but NaN.")
    return table
