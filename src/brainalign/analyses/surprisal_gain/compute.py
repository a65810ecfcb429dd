"""The gain in held-out log-likelihood from one predictor, by least squares."""

from collections.abc import Sequence

import numpy as np
from scipy import stats

from brainalign.core.limits import FEWEST_TRAINED
from brainalign.core.split import Split


def likelihood_gains(
    response: np.ndarray, baseline: np.ndarray, added: np.ndarray, splits: Sequence[Split]
) -> np.ndarray:
    """(words,): each one's gain in nats when it is held out. NaN where it is not.

    response: (words,). baseline, added: (words, predictors). A word with a NaN is left out.
    """
    full = _design(baseline, added)
    is_whole, gains = _is_whole(response, full), np.full(len(response), np.nan)
    for split in splits:
        train, test = (
            np.array(samples)[is_whole[samples]] for samples in (split.train, split.test)
        )
        if len(train) >= FEWEST_TRAINED + full.shape[1] and len(test):
            with_it, without = (
                _held_out(design, response, train, test) for design in (full, _design(baseline))
            )
            gains[test] = with_it - without
    return gains


def slopes(response: np.ndarray, baseline: np.ndarray, added: np.ndarray) -> np.ndarray:
    """Those of the added predictors, in one fit to all words."""
    full = _design(baseline, added)
    is_whole = _is_whole(response, full)
    return np.asarray(np.linalg.lstsq(full[is_whole], response[is_whole])[0][-added.shape[1] :])


def _design(*predictors: np.ndarray) -> np.ndarray:
    return np.hstack([np.ones((len(predictors[0]), 1)), *predictors])


def _is_whole(response: np.ndarray, design: np.ndarray) -> np.ndarray:
    return np.asarray(np.isfinite(response) & np.isfinite(design).all(axis=1))


def _held_out(
    design: np.ndarray, response: np.ndarray, train: np.ndarray, test: np.ndarray
) -> np.ndarray:
    """Under a normal distribution with the spread of the training errors."""
    errors = response - design @ np.linalg.lstsq(design[train], response[train])[0]
    return np.asarray(stats.norm.logpdf(errors[test], scale=errors[train].std()))
