"""Trimming, filtering and z-scoring, run by run."""

import logging
import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Literal

import numpy as np
from scipy import linalg

from brainalign.core.blocks import split
from brainalign.core.errors import InputError
from brainalign.core.recording import Recording
from brainalign.core.scaling import column_products, is_constant, zscore
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline, run_labels, run_ranges
from brainalign.encoding.drift import n_cosines, remove_drift
from brainalign.stats.reliability import NullVariance

COPY_DISTANCE = 1e-2  # between the signatures of two runs; unrelated ones are about 1.4 apart

_VALUES_PER_BLOCK = 250_000  # so that a block stays in the processor's cache
_EARLY_SAMPLES = 50  # few enough that drift does not hide the first ones

Hearing = tuple[np.ndarray, np.ndarray | None]  # a run's untrimmed samples, and their confounds

log = logging.getLogger(__name__)


class Cleaner:
    """It takes the runs one by one, and notes the channels with NaN or a constant run or fold."""

    def __init__(
        self,
        timeline: Timeline,
        n_channels: int,
        high_pass: float | None = None,
        folds: int | Literal["runs"] = 1,
        detrend: bool = False,
    ) -> None:
        self._timeline, self._high_pass, self._detrend = timeline, high_pass, detrend
        tests = [] if folds == "runs" else Folding(folds).tests(timeline)
        self._tests = [test for test in tests if len(test) > 1]
        self._lowest = np.full((len(self._tests), n_channels), np.inf)
        self._highest = -self._lowest
        self._is_missing, self._is_constant = np.zeros((2, n_channels), bool)
        self.copied_runs: list[int] = []  # of which two hearings hold the same data
        self._n_repeats: list[int] = []
        self._reliability: list[np.ndarray] = []
        self._null_variances: list[np.ndarray] = []

    def next_run(self, hearings: Iterable[Hearing]) -> np.ndarray:
        """(kept samples, all channels): the z-scored mean of the run's cleaned hearings."""
        cleaned = (self._cleaned(*hearing) for hearing in hearings)
        total, signatures = next(cleaned), list[np.ndarray]()
        null, scale = NullVariance(*total.shape), np.float32(len(total) ** -0.5)
        for repeat in cleaned:
            for hearing in [repeat] if signatures else [total, repeat]:
                null.add(hearing * scale)
            signatures = [*(signatures or [run_signature(total)]), run_signature(repeat)]
            total += repeat
        self._n_repeats.append(count := len(signatures) or 1)
        if any(np.linalg.norm(a - b) < COPY_DISTANCE for a, b in combinations(signatures, 2)):
            self.copied_runs.append(len(self._n_repeats) - 1)
        if count == 1:
            return total
        # Each hearing has a variance of 1, so the rest of their sum's is what they share.
        power = column_products(total, total) / len(total)
        self._reliability.append((power - count) / (count * (count - 1)))
        self._null_variances.append(null.of_sum() / math.comb(count, 2) ** 2)
        return zscore(total)

    def findings(self, positions: np.ndarray | None = None) -> Recording:
        """After the last run: the recording without its data."""
        is_constant = self._is_constant | (self._lowest == self._highest).any(axis=0)
        return Recording(
            data=np.empty(0),
            runs=np.array(run_labels(self._timeline.kept_runs)),
            is_constant=is_constant & ~self._is_missing,
            is_missing=self._is_missing,
            positions=positions,
            n_repeats=np.array(self._n_repeats) if self._reliability else None,
            reliability=np.array(self._reliability) if self._reliability else None,
            reliability_variance=np.array(self._null_variances) if self._reliability else None,
        )

    def _cleaned(self, raw: np.ndarray, confounds: np.ndarray | None) -> np.ndarray:
        timeline, number = self._timeline, len(self._n_repeats)
        run, head = run_ranges(timeline.kept_runs)[number], timeline.trim[0]
        basis = _nuisance_basis(timeline, number, self._high_pass, self._detrend, confounds)
        data = np.empty((len(run), raw.shape[1]), np.float32)
        for block in split(raw.shape[1], max(64, _VALUES_PER_BLOCK // len(run))):
            values = raw[head : head + len(run), block].astype(np.float64)
            is_missing = ~np.isfinite(values).all(axis=0)
            values[:, is_missing] = 0
            self._is_missing[block] |= is_missing
            # On raw values, since the filter makes a flat stretch vary.
            self._is_constant[block] |= is_constant(values)
            for test, low, high in zip(self._tests, self._lowest, self._highest, strict=True):
                part = values[max(0, test.start - run.start) : max(0, test.stop - run.start)]
                low[block] = np.minimum(low[block], part.min(axis=0, initial=np.inf))
                high[block] = np.maximum(high[block], part.max(axis=0, initial=-np.inf))
            values = remove_drift(values, timeline.tr, self._high_pass)
            data[:, block] = zscore(values - basis @ (basis.T @ values) if basis.size else values)
        return data


def clean(
    raw: np.ndarray,
    timeline: Timeline,
    high_pass: float | None = None,
    positions: np.ndarray | None = None,
    folds: int | Literal["runs"] = 1,
    *,
    detrend: bool = False,
    confounds: Sequence[np.ndarray] = (),
) -> Recording:
    """For (samples, channels) in memory. confounds: each run's (untrimmed samples, regressors)."""
    cleaner = Cleaner(timeline, raw.shape[1], high_pass, folds, detrend)
    runs = [
        cleaner.next_run([(raw[run.start : run.stop], confounds[at] if confounds else None)])
        for at, run in enumerate(run_ranges(timeline.runs))
    ]
    found = cleaner.findings(positions)
    for at, run in enumerate(runs):  # One at a time, so as not to hold a third copy.
        runs[at] = run.compress(found.is_kept, axis=1)
    return replace(found, data=np.concatenate(runs))


def clean_present(
    raw: np.ndarray,
    timeline: Timeline,
    folds: int | Literal["runs"],
    names: Sequence[str],
    absence: str = "words have no epoch",
) -> Recording:
    """For MEG, where a row of NaN is a rejected word or sample. It stays, as zeros.

    names: of each run's file, or one for all.
    """
    runs = np.array(run_labels(timeline.kept_runs))
    is_present = ~np.isnan(raw).all(axis=1)
    is_present &= np.bincount(runs, is_present)[runs] > 1  # One word alone cannot be z-scored.
    name = names[int(np.bincount(runs, ~is_present).argmax()) % len(names)]
    finding = f"{name}: {(~is_present).sum()} of {len(raw)} {absence}."
    if 2 * is_present.sum() < len(raw) or any(
        4 * is_present[test].sum() < len(test) for test in Folding(folds).tests(timeline)
    ):
        raise InputError(
            f"{finding} Half must be left, and a quarter of each fold. Check dataset.start_time "
            "and that onsets are in seconds, or leave the words or the run out."
        )
    if not is_present.all():
        log.warning("%s They still serve as context.", finding)
    lengths = np.unique(runs[is_present], return_counts=True)[1].tolist()
    cleaned = clean(
        raw[is_present], Timeline(lengths, 1), folds=folds if isinstance(folds, int) else 1
    )
    n_faulty = np.zeros(len(timeline.kept_runs))
    for run in np.unique(runs[is_present]):
        left_out = raw[np.ix_(is_present & (runs == run), ~cleaned.is_kept)]
        n_faulty[run] = (is_constant(left_out) | ~np.isfinite(left_out).all(axis=0)).sum()
    report_left_out(cleaned, names[int(n_faulty.argmax()) % len(names)])
    data = np.zeros((len(raw), cleaned.data.shape[1]), np.float32)
    data[is_present] = cleaned.data
    return replace(cleaned, data=data, runs=runs, is_observed=is_present)


def report_left_out(recording: Recording, name: str) -> None:
    finding = (
        f"{name}: of {len(recording.is_kept)} channels, {recording.is_constant.sum()} are constant "
        f"throughout a run or fold and {recording.is_missing.sum()} hold NaN or infinity."
    )
    if not recording.is_kept.any():
        raise InputError(
            f"{finding} Nothing is left. Remove any padding (in MEG, make a rejected word NaN "
            "throughout), or leave this subject out of dataset.subjects."
        )
    if not recording.is_kept.all():
        log.warning("%s They are left out.", finding)


def n_bright_at_start(raw: np.ndarray, trim: Sequence[int], flags: np.ndarray) -> int:
    """The samples that a run must lose, if its first kept ones are far brighter, or else 0.

    flags: the samples that are known not to be steady.
    """
    kept = np.flatnonzero(~flags[: len(raw) - trim[1]])
    early = kept[kept >= trim[0]][:_EARLY_SAMPLES]
    values = raw[early]
    values = values[:, np.isfinite(values).all(axis=0)]
    if 2 * len(early) < _EARLY_SAMPLES or not values.size:
        return 0
    means = values.mean(axis=1, dtype=np.float64)
    excess = means - np.median(means)
    is_bright = excess > 12 * np.median(np.abs(excess))  # about 8 standard deviations
    return int(early[is_bright.argmin()]) if is_bright[0] else 0


def _nuisance_basis(
    timeline: Timeline,
    run: int,
    high_pass: float | None,
    detrend: bool,
    confounds: np.ndarray | None,
) -> np.ndarray:
    """Orthonormal columns, filtered as the data is, so that no step brings back another's noise."""
    length, head = timeline.kept_runs[run], timeline.trim[0]
    columns = [np.arange(float(length))] * detrend
    for column in [] if confounds is None else confounds[head : head + length].T:
        if (is_given := np.isfinite(column)).any():  # A derivative has no first value.
            columns.append(np.where(is_given, column, column[is_given].mean()))
    if not columns:
        return np.empty((length, 0))
    filtered = remove_drift(zscore(np.column_stack(columns)), timeline.tr, high_pass)
    left, singular, _ = linalg.svd(filtered, full_matrices=False)
    basis = left[:, singular > 1e-5 * math.sqrt(length)]
    if 4 * (basis.shape[1] + n_cosines(length, timeline.tr, high_pass)) > 3 * length:
        raise InputError(
            f"dataset.confounds: {basis.shape[1]} regressors would leave next to nothing of the "
            f"{length} samples of run {run + 1}. Name fewer."
        )
    return np.asarray(basis)


def run_signature(run: np.ndarray) -> np.ndarray:
    """32 random projections, of length 1, which only copies of a run have in common."""
    series = run @ np.random.default_rng(0).standard_normal(run.shape[1], np.float32)
    found = np.random.default_rng(1).standard_normal((32, len(series))) @ series
    return np.asarray(found / (np.linalg.norm(found) or np.nan))
