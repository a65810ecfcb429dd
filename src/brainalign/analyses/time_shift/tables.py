"""From r at every shift to the time-shift test's tables, for a subject or the group."""

from collections.abc import Collection, Mapping, Sequence
from functools import reduce
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from brainalign.core.feature_set import FeatureSet
from brainalign.core.volume import OUTSIDE
from brainalign.io.npz import load_arrays
from brainalign.stats.permutation import (
    p_values,
    q_values,
    selection_p_values,
    widen_null,
)
from brainalign.study.cohort import Cohort


class RegionTest(NamedTuple):
    labels: FeatureSet
    shifts: np.ndarray
    r: np.ndarray  # (shifts, regions)
    counts: dict[str, Any]


def region_table(
    cohort: Cohort, subject: int | None, tests: Sequence[RegionTest], named: Collection[FeatureSet]
) -> pd.DataFrame:
    """q is over all regions and feature sets. Those that were named beforehand are a family of
    their own, which the others do not dilute."""
    shifts = reduce(np.intersect1d, [test.shifts for test in tests])
    r = np.stack([test.r[np.isin(test.shifts, shifts)] for test in tests], axis=1)
    q, is_named = np.empty(r.shape[1:]), np.array([test.labels in named for test in tests])
    for family in (np.ones_like(is_named), is_named):
        q[family] = q_values(r[:, family].reshape(len(r), -1)).reshape(-1, r.shape[2])
    familywise = selection_p_values(r)
    floor = {"n_shifts": len(r) - 1, "smallest_p": 1 / len(r)}
    return pd.concat(
        cohort.rows(
            test.labels,
            subject,
            r=r[0, at],
            p=p_values(r[:, at]),
            q=q[at],
            **floor,
            **test.counts,
            p_familywise=familywise[at],
        )
        for at, test in enumerate(tests)
    )


class GroupMean:
    """The mean over subjects at the shifts that all of them have, in seconds."""

    def __init__(self) -> None:
        self.shifts, self.counts, self._total = np.empty(0), np.empty(0, int), np.empty(0)
        self._widening, self._is_reordered = 1.0, False  # as in `Circle`
        self._spreads: list[np.ndarray] = []  # of each subject's null

    def add(self, stored: Mapping[str, np.ndarray], r: np.ndarray) -> None:
        """r: (shifts, tests) of a subject's stored test, with NaN for a test without data."""
        shifts, self._widening = stored["shifts"], float(stored["widening"])
        self._is_reordered = bool(stored["is_reordered"])
        self._spreads.append(np.nan_to_num(r[1:]).std(axis=0))
        if not self.shifts.size:
            self.shifts, self.counts, self._total = (
                shifts,
                np.zeros(r.shape[1], int),
                np.zeros_like(r),
            )
        is_shared = np.isin(self.shifts, shifts)
        self._total = self._total[is_shared] + np.nan_to_num(r[np.isin(shifts, self.shifts)])
        self.shifts, self.counts = self.shifts[is_shared], self.counts + ~np.isnan(r[0])

    def r(self, fewest: float = 1) -> np.ndarray:
        """NaN where fewer subjects have data."""
        r: np.ndarray = self._total / np.where(self.counts >= fewest, self.counts, np.nan)
        widening = self._widening * (self._for_other_neighbours() if self._is_reordered else 1)
        widen_null(r, widening)
        return r

    def _for_other_neighbours(self) -> np.ndarray:
        """A shift by part of a sentence brings in its neighbour, which is another one for each
        subject. That takes up to half of what their nulls have in common, so this is doubled."""
        variance, spreads = np.maximum(self._total[1:].var(axis=0), 1e-12), np.array(self._spreads)
        doubled = np.minimum(2 * variance - (spreads**2).sum(axis=0), spreads.sum(axis=0) ** 2)
        return np.asarray(np.sqrt(np.maximum(doubled / variance, 1)))


def group_mean(files: Sequence[Path], channels: Sequence[np.ndarray]) -> np.ndarray:
    """(shifts, common channels), with NaN where under half of the subjects have data, as in the
    group maps. channels: as in `CommonSpace`."""
    mean = GroupMean()
    for file, columns in zip(files, channels, strict=True):
        stored = load_arrays(file)
        mean.add(stored, np.where(columns == OUTSIDE, np.nan, stored["r"][:, columns]))
    return mean.r(len(files) / 2)
