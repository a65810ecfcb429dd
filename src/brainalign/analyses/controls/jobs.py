"""Fitting one subject with a model, with its controls, and with both."""

from functools import partial
from pathlib import Path

from brainalign.analyses.controls.compute import nested_scores
from brainalign.core.devices import resolve_device
from brainalign.encoding.decomposition import Decomposition
from brainalign.encoding.ridge_cache import RIDGE_CACHE
from brainalign.encoding.settings import Search
from brainalign.io.npz import fold_file, layer_file, layers_and_folds, load_arrays, save_arrays
from brainalign.io.stored_inputs import load_recording
from brainalign.study.stored_fits import load_decomposition, load_design, load_passages


def fit_with_controls(
    *,
    recording: Path,
    banded: Path,
    passages: Path,
    search: Search,
    decompositions: str,
    controlled: Path,
    device: str,
    threads: int,
) -> None:
    """decompositions: as in `fit_designs`."""
    device, brain = resolve_device(device), load_recording(recording)
    RIDGE_CACHE.is_enabled = True
    (layers, fits), labels = layers_and_folds(banded), load_passages(passages)

    def shared(layer: int, at: int) -> Decomposition | None:
        return load_decomposition(Path(decompositions), layer, fits[at]) if decompositions else None

    for layer in layers:
        designs = {n: load_design(banded, layer, n) for n in fits}
        r2, r, unique = nested_scores(
            brain, list(designs.values()), labels, search, device, threads, partial(shared, layer)
        )
        folds = [fold for n, design in designs.items() for fold in design.by_fold(n)]
        noted = load_arrays(fold_file(banded, layer, fits[0]), without=["train"])
        save_arrays(
            layer_file(controlled, layer),
            fold_r2=r2,
            fold_r=r,
            folds=folds,
            controls=noted["controls"],
            n_candidates=noted["n_candidates"],
            passage_unique=unique.deviations(),
            passage_shares=unique.fold_shares,
        )
