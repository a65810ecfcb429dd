"""One subject's kernels."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brainalign.core.devices import resolve_device
from brainalign.core.feature_set import usual_layer
from brainalign.encoding.fits import Fitter
from brainalign.encoding.settings import Search
from brainalign.io.npz import folds_of_layer, layer_file, layers_and_folds, save_arrays
from brainalign.io.stored_inputs import load_recording
from brainalign.study.stored_fits import load_design, load_placement


def fit_kernels(
    *,
    recording: Path,
    designs: Path,
    alignment: Path,
    layers: Sequence[int],
    search: Search,
    kernels: Path,
    device: str,
    threads: int,
) -> None:
    """Those of the last fit, since each fit has principal components of its own."""
    brain, placement = load_recording(recording), load_placement(alignment)[0]
    fitter, n_delays = Fitter(brain, search, resolve_device(device), threads), len(placement.delays)
    for layer in layers or [usual_layer(layers_and_folds(designs)[0])]:
        design = load_design(designs, layer, folds_of_layer(designs, layer, "kernels.for")[-1])
        found = fitter.weights(design).values
        parts = [found] if design.parts is None else np.split(found, design.parts.cumsum()[:-1])
        kept = np.concatenate([part.reshape(n_delays, -1, part.shape[1]) for part in parts], axis=1)
        weights = brain.on_all_channels(kept)
        seconds = np.round(np.multiply(placement.delays, placement.timeline.tr), 9)
        save_arrays(layer_file(kernels, layer), weights=weights, delays=seconds)
