"""Fitting one subject with one model and context, for every layer and fold."""

from pathlib import Path

from brainalign.core.devices import resolve_device
from brainalign.core.progress import with_progress
from brainalign.encoding.fits import Fitter
from brainalign.encoding.ridge_cache import RIDGE_CACHE
from brainalign.encoding.settings import Search
from brainalign.io.npz import fold_file, save_arrays, stored_folds
from brainalign.io.provenance import write_provenance
from brainalign.io.stored_inputs import load_recording
from brainalign.study.stored_fits import load_decomposition, load_design


def fit_designs(
    *,
    recording: Path,
    designs: Path,
    search: Search,
    decompositions: str,
    fits: Path,
    device: str,
    threads: int,
) -> None:
    """decompositions: a folder of those that subjects share, if any. They only save time."""
    device, RIDGE_CACHE.is_enabled = resolve_device(device), True
    fitter = Fitter(load_recording(recording), search, device, threads)
    order = sorted((fold, layer) for layer, fold in stored_folds(designs))
    for fold, layer in with_progress(order, "fits"):
        shared = load_decomposition(Path(decompositions), layer, fold) if decompositions else None
        found = fitter.fit_folds(load_design(designs, layer, fold), fold, shared)
        for number, fit in found.items():
            save_arrays(fold_file(fits, layer, number), **vars(fit))
    write_provenance(fits, device)
