"""Ranking the predicted passages by their Gaussian likelihood, for each recorded one."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import linalg, sparse

from brainalign.core.blocks import split
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.core.feature_set import usual_layer
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore, zscore_runs
from brainalign.encoding.decomposition import Decomposition
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fitter
from brainalign.encoding.ridge import Ridge
from brainalign.encoding.settings import Search
from brainalign.io.npz import folds_of_layer, layers_and_folds, save_arrays
from brainalign.io.stored_inputs import load_recording
from brainalign.study.stored_fits import load_decomposition, load_design, load_fit, load_placement

_SHRINKAGE = 2 / 3  # of the noise's covariance towards the identity, as in Tang et al. (2023)
_ROWS_PER_READ = 500
_TIE = 1e-6  # as a share of a distance


def rank_passages(
    *,
    recording: Path,
    alignment: Path,
    designs: Path,
    decompositions: Path | None,
    fits: Path,
    layer: int | None,
    search: Search,
    seconds: Sequence[float],
    n_channels: int,
    ranks: Path,
    device: str,
    threads: int,
) -> None:
    """seconds: the lengths to try, the main one first."""
    brain, placement = load_recording(recording), load_placement(alignment)[0]
    layer = usual_layer(layers_and_folds(designs)[0]) if layer is None else layer
    (number,) = folds_of_layer(designs, layer, "identification.for")
    design = next(iter(load_design(designs, layer, number).folds_for(brain).values()))
    shared = load_decomposition(decompositions, layer, number) if decompositions else None
    channels = np.arange(brain.data.shape[1])
    if len(channels) > n_channels:
        fitter = Fitter(brain, search, resolve_device(device), threads)
        gain = fitter.solve(replace(design, method=None), design.test[:1], shared).gain
        channels = np.sort(np.argsort(-gain)[:n_channels])
    whitening = _whitening(brain, design, channels, search, shared, threads)
    samples, recorded, predicted = [], [], []
    for fit in (load_fit(fits, layer, fold) for fold in placement.folds):
        samples.append(fit.test_samples[brain.present(fit.test_samples)])
        recorded.append(zscore(_read(brain, samples[-1], channels)) @ whitening)
        predicted.append(fit.predicted()[:, channels] @ whitening)
    tested, tr, found = np.concatenate(samples), placement.timeline.tr, []
    # A passage that was heard again is one candidate, with the mean of its hearings.
    moments = np.array(placement.moments or placement.timeline.kept_samples)[tested]
    _, firsts, inverse, counts = np.unique(moments, True, True, True)
    means = sparse.csr_array((1 / counts[inverse], (inverse, np.arange(len(tested)))))
    sides, tested = [means @ np.concatenate(side) for side in (recorded, predicted)], tested[firsts]
    for length in dict.fromkeys(max(1, round(duration / tr)) for duration in seconds):
        rows = passage_rows(tested, brain.runs[tested], length)
        if len(rows) > 1:
            both = (side[rows].reshape(len(rows), -1) for side in sides)
            found.append([length * tr, len(rows), *hit_rates(*both)])
        elif not found:
            raise InputError(
                f"identification.seconds: the test runs of {recording.stem} hold no two passages "
                f"of {seconds[0]:g} s. Choose fewer seconds."
            )
    save_arrays(ranks, by_length=found, layer=layer, n_channels=len(channels))


def passage_rows(samples: np.ndarray, runs: np.ndarray, length: int) -> np.ndarray:
    """(passages, length): places in `samples`. No passage spans two runs, or a missing sample."""
    breaks = (np.diff(samples) != 1) | (np.diff(runs) != 0)
    stretches = np.split(np.arange(len(samples)), np.flatnonzero(breaks) + 1)
    return np.vstack(
        [rows[: len(rows) // length * length].reshape(-1, length) for rows in stretches]
    )


def hit_rates(recorded: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    """How often a row's own prediction is the nearest, and among the five nearest.

    Ties share their ranks, so equal predictions score as chance does.
    """
    predicted, sums = predicted.astype(np.float64), np.zeros(2)
    sizes = np.einsum("pv,pv->p", predicted, predicted)
    for rows in split(len(recorded), _ROWS_PER_READ):
        distances = sizes - 2 * recorded[rows] @ predicted.T
        lead = distances - distances[:, rows].diagonal()[:, None]
        margin = _TIE * np.abs(distances).max(axis=1, keepdims=True)
        n_nearer, n_tied = (lead < -margin).sum(axis=1), (np.abs(lead) <= margin).sum(axis=1)
        sums += [((top - n_nearer) / n_tied).clip(0, 1).sum() for top in (1, 5)]
    return sums / len(recorded)


def _whitening(
    brain: Recording,
    design: Design,
    channels: np.ndarray,
    search: Search,
    shared: Decomposition | None,
    threads: int,
) -> np.ndarray:
    """(channels, channels), from the residuals of the training samples on their inner folds."""
    train = design.train_samples
    targets = zscore_runs(_read(brain, train, channels), brain.runs[train])
    ridge = Ridge(
        design.train,
        search.penalties,
        inner_folds=search.inner_folds,
        moments=design.moments,
        threads=threads,
        decomposition=shared,
    )
    residuals = targets - ridge.held_out(targets, ridge.fit(targets))
    covariance = (residuals.T @ residuals).astype(np.float64)
    covariance *= (1 - _SHRINKAGE) / covariance.diagonal().mean()
    covariance[np.diag_indices_from(covariance)] += _SHRINKAGE
    return np.asarray(linalg.inv(linalg.cholesky(covariance)), np.float32)


def _read(brain: Recording, samples: np.ndarray, channels: np.ndarray) -> np.ndarray:
    blocks = split(len(samples), _ROWS_PER_READ)
    return np.concatenate([brain.data[samples[rows]][:, channels] for rows in blocks])
