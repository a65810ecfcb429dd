"""Drawing the sets of samples that a classification trial compares."""

from dataclasses import dataclass

import numpy as np

from brainalign.core.errors import InputError


@dataclass(frozen=True)
class Trials:
    """Trial t asks whether the recording of `sets[matched[t]]` is nearer to its own prediction
    than to the prediction for `sets[other[t]]`."""

    sets: np.ndarray  # (sets, set size), sample indices
    matched: np.ndarray  # (trials,)
    other: np.ndarray  # (trials,)


def draw_trials(
    runs: np.ndarray, set_size: int, n_trials: int, sampler: str, rng: np.random.Generator
) -> Trials:
    """Draw from a test fold, whose samples `runs` labels."""
    if sampler == "random":
        sets = rng.integers(len(runs), size=(2 * n_trials, set_size))
        return Trials(sets, np.arange(n_trials), np.arange(n_trials, 2 * n_trials))
    return _contiguous_trials(runs, set_size, n_trials, rng)


def _contiguous_trials(
    runs: np.ndarray, set_size: int, n_trials: int, rng: np.random.Generator
) -> Trials:
    """Uniform over the ordered pairs of chunks that neither overlap nor span runs."""
    starts = np.flatnonzero(runs[: max(0, len(runs) - set_size + 1)] == runs[set_size - 1 :])
    first_overlap = np.searchsorted(starts, starts - set_size, side="right")
    n_overlaps = np.searchsorted(starts, starts + set_size) - first_overlap
    n_partners = len(starts) - n_overlaps
    if not n_partners.any():
        raise InputError(
            f"scoring.set_size: a fold has no two separate sets of {set_size}. Lower it."
        )
    matched = rng.choice(len(starts), size=n_trials, p=n_partners / n_partners.sum())
    partner = rng.integers(n_partners[matched])
    other = partner + n_overlaps[matched] * (partner >= first_overlap[matched])
    return Trials(starts[:, None] + np.arange(set_size), matched, other)
