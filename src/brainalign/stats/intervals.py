"""95% intervals over passages of the stimulus, and with enough subjects over those too.

All subjects get one stimulus, so their spread alone says too little: what a passage does to one
of them, it does to all. Everything here is linear, so a region's mean or the difference of two
scores is formed before its interval is.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import stdtr, stdtrit  # Student's t, without the slow import of scipy.stats

FEWEST_SUBJECTS = 5  # whose spread says anything of other people
OVER_PASSAGES, OVER_SUBJECTS = "passages", "subjects and passages"
LEVEL = 0.95
# Slow noise and its filter tie passages together. In simulated fMRI, the variance of a difference
# was this many times what independent passages would give.
_COUPLING = 1.4
_FEWEST_PASSAGES = 2.5  # of equal weight: three, though they may differ in length


class Estimate(NamedTuple):
    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    p: np.ndarray  # two-sided, against a mean of 0


Bounding = Callable[[Estimate], Estimate]


class Spread(NamedTuple):
    """How the scores of one study depend on its passages."""

    shares: np.ndarray  # (subjects, passages): each subject's add up to 1
    is_cross_validated: bool  # whether a passage is trained on in the other folds
    is_known: bool = True  # If not, there is no interval.

    def among(self, subjects: list[int] | slice) -> "Spread":
        return self._replace(shares=self.shares[subjects])


def with_deviations(score: np.ndarray, deviations: np.ndarray) -> np.ndarray:
    """(1 + passages, ...), as `estimate` takes a subject's along its last axis."""
    return np.concatenate([score[None], deviations])


def of_folds(table: np.ndarray, is_cross_validated: bool) -> tuple[np.ndarray, Spread]:
    """The arguments of `estimate` where whole folds are the passages.

    table: (..., subjects, folds), with NaN for a fold that a subject lacks.
    """
    is_scored = np.isfinite(table).all(axis=tuple(range(table.ndim - 2)))
    shares = is_scored / is_scored.sum(axis=1, keepdims=True)
    mean = np.nansum(table * shares, axis=-1, keepdims=True)
    values = np.concatenate([mean, np.nan_to_num(table - mean) * shares], axis=-1)
    return values, Spread(shares, is_cross_validated)


def quoted_interval(n_subjects: int) -> str:
    return OVER_SUBJECTS if n_subjects >= FEWEST_SUBJECTS else OVER_PASSAGES


def estimate(values: np.ndarray, spread: Spread, over_subjects: bool = True) -> Estimate:
    """The mean over subjects, from (..., subjects, 1 + passages): a score and its deviations.

    NaN marks a subject who lacks the score. over_subjects: whether they count as a sample of
    people, where there are enough.
    """
    is_given = np.isfinite(values[..., 0])
    count, known = is_given.sum(axis=-1), np.nan_to_num(values).astype(np.float64)
    n_passages = 1 / (spread.shares.mean(axis=0) ** 2).sum()  # as if they were of one length
    with np.errstate(divide="ignore", invalid="ignore"):
        group = known.sum(axis=-2) / count[..., None]
        # Under cross-validation two passages meet twice, as each is predicted from the other.
        inflation = _COUPLING * (1 + spread.is_cross_validated) * n_passages / (n_passages - 1)
        mean, variance = group[..., 0], inflation * (group[..., 1:] ** 2).sum(axis=-1)
        freedom = np.full_like(mean, n_passages - 1)
        if (is_sample := over_subjects & (count >= FEWEST_SUBJECTS)).any():
            apart = (known - group[..., None, :]) ** 2 * is_given[..., None]
            apart = apart.sum(axis=-2) / (count * (count - 1))[..., None]
            # The subjects' spread holds noise that the passages' holds too.
            noise = np.minimum(inflation * apart[..., 1:].sum(axis=-1), variance)
            by_passage, by_subject = variance - noise, np.maximum(apart[..., 0], noise)
            variance = np.where(is_sample, by_passage + by_subject, variance)
            # Satterthwaite's degrees of freedom
            parts = by_passage**2 / freedom + by_subject**2 / (count - 1)
            freedom = np.where(
                is_sample & (parts > 0), np.minimum(variance**2 / parts, freedom), freedom
            )
        error = (
            np.sqrt(variance)
            if spread.is_known and n_passages >= _FEWEST_PASSAGES
            else variance * np.nan
        )
        t = np.where((mean == 0) & (error == 0), 0, np.abs(mean) / error)
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * error
    return Estimate(mean, mean - margin, mean + margin, 2 * stdtr(freedom, -t))


def interval_columns(
    values: np.ndarray, spread: Spread, bounded: Bounding = lambda found: found
) -> dict[str, np.ndarray]:
    """For a table: the interval that the report quotes, which one that is, and that of the subjects
    at hand."""
    quoted, at_hand = (
        bounded(estimate(values, spread, over_subjects)) for over_subjects in (True, False)
    )
    kinds = np.vectorize(quoted_interval, [object])(np.isfinite(values[..., 0]).sum(axis=-1))
    return {
        **quoted._asdict(),
        "interval": kinds,
        "passages_low": at_hand.low,
        "passages_high": at_hand.high,
    }


def as_correlation(found: Estimate) -> Estimate:
    """With its interval on Fisher's scale, so that it stays between -1 and 1."""
    mean = np.clip(found.mean, -1 + 1e-9, 1 - 1e-9)
    margin = (found.high - found.low) / 2 / (1 - mean**2)
    low, high = (np.tanh(np.arctanh(mean) + sign * margin) for sign in (-1, 1))
    return found._replace(low=low, high=high)


def within(lowest: float, highest: float) -> Bounding:
    def clipped(found: Estimate) -> Estimate:
        low, high = (np.clip(limit, lowest, highest) for limit in (found.low, found.high))
        return found._replace(low=low, high=high)

    return clipped


def held_out_choices(values: np.ndarray, fold_groups: np.ndarray) -> np.ndarray:
    """For each subject and fold of (candidates, subjects, folds), the candidate that does best
    in the other subjects' other folds; for a subject alone, in the other folds. -1 without any.

    fold_groups: (subjects,). Only those whose folds hold the same stimuli choose for each other.
    """
    is_scored = np.isfinite(values[0])
    if len(values) == 1:
        return np.where(is_scored, 0, -1)
    scored = np.concatenate([np.nan_to_num(values), [is_scored]])
    others = scored.sum(axis=2, keepdims=True) - scored
    for peers in (fold_groups == group for group in np.unique(fold_groups)):
        if peers.sum() > 1:
            others[:, peers] = others[:, peers].sum(axis=1, keepdims=True) - others[:, peers]
    return np.where(is_scored & (others[-1] > 0), others[:-1].argmax(axis=0), -1)
