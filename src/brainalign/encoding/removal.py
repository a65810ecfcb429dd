"""Taking out of a design what another one linearly predicts of it."""

from dataclasses import replace

import numpy as np

from brainalign.core.errors import InputError
from brainalign.encoding.design import Design

_ROUNDING = (
    1e-4  # of a z-scored column. What is left below it would be inflated by a later scaling.
)


def remove_from(whole: Design, removed: Design) -> tuple[Design, np.ndarray]:
    """The residual, and the slopes as (removed columns, whole's columns).

    They are fitted by least squares to the training rows alone. No column is scaled up again.
    """
    n_samples, n_columns = removed.train.shape
    if 2 * n_columns > n_samples:
        raise InputError(
            f"what is taken out has {n_columns} columns, which would leave next to nothing of "
            f"{n_samples} training samples. Give those models fewer components."
        )
    inverse = np.linalg.pinv(removed.train.astype(np.float64), rcond=1e-5).astype(np.float32)
    slopes = inverse @ whole.train
    train, test = whole.train - removed.train @ slopes, whole.test - removed.test @ slopes
    if not (is_left := train.std(axis=0) > _ROUNDING).any():
        raise InputError("nothing is left, since the other features predict all of it.")
    return replace(whole, train=train * is_left, test=test * is_left, is_residual=True), slopes


def at_random(design: Design, rng: np.random.Generator) -> Design:
    """As many random columns, which are as smooth and as collinear.

    White noise would be too mild a control, since smooth columns fit a smooth layer by chance.
    """

    def with_random_phases(rows: np.ndarray) -> np.ndarray:
        spectrum = np.fft.rfft(rows, axis=0)
        turned = spectrum * np.exp(2j * np.pi * rng.random((len(spectrum), 1)))
        surrogate = np.fft.irfft(turned, len(rows), axis=0)
        return np.asarray(surrogate - surrogate.mean(axis=0), np.float32)

    train, test = map(with_random_phases, (design.train, design.test))
    return replace(design, train=train, test=test)
