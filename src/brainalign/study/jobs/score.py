"""Fitting one subject with one model and context, and scoring those fits, for every layer."""

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, cast

import numpy as np

from brainalign.core.devices import resolve_device
from brainalign.core.geometry import Locations, SensorBins
from brainalign.core.progress import with_progress
from brainalign.core.recording import Recording
from brainalign.encoding.fits import Fitter
from brainalign.encoding.ridge_cache import RIDGE_CACHE
from brainalign.encoding.scores import (
    Fits,
    LayerScores,
    Reader,
    score_by_channel,
    score_by_location,
)
from brainalign.encoding.settings import Classification, Search
from brainalign.io.npz import fold_file, layer_file, layers_and_folds, save_arrays, stored_folds
from brainalign.io.provenance import PROVENANCE, write_provenance
from brainalign.io.stored_inputs import load_layout, load_recording
from brainalign.study.arguments import Fitted
from brainalign.study.stored_fits import load_decomposition, load_design, load_fit, load_passages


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


def score_channels(
    *,
    subjects: Sequence[Fitted],
    how: Classification,
    scores: Path,
    device: str,
    threads: int,
    outdated: str = "",
) -> None:
    (subject,), device = subjects, resolve_device(device)
    brain, fits = _opened(subject, device, threads)
    which, passages = layers_and_folds(subject.folder), load_passages(subject.passages)
    found = score_by_channel(brain, fits, *which, passages, how, device, threads)
    _save(found, scores, subject, device, outdated)


def score_locations(
    *,
    subjects: Sequence[Fitted],
    how: Classification,
    scores: Path,
    device: str,
    threads: int,
    outdated: str = "",
) -> None:
    """One subject's MEG or EEG, or several subjects' pooled. Only fitting uses the device."""
    device = resolve_device(device) if subjects[0].search else "cpu"
    readers = [
        Reader(
            cast(SensorBins, load_layout(subject.layout).geometry),
            partial(_opened, subject, device, threads),
            load_passages(subject.passages),
        )
        for subject in subjects
    ]
    found = score_by_location(readers, *layers_and_folds(subjects[0].folder), how, threads)
    where = Locations.of([reader.sensors for reader in readers])
    places = {"locations": where.names, "places": where.places, "times": where.times}
    _save(found, scores, subjects[0], device, outdated, **places)


def _opened(subject: Fitted, device: str, threads: int) -> tuple[Recording, Fits]:
    brain = load_recording(subject.recording)
    if subject.search is None:
        return brain, lambda *which: load_fit(subject.folder, *which)
    fitter = Fitter(brain, subject.search, device, threads)
    return brain, lambda *which: fitter.fit(load_design(subject.folder, *which))


def _save(
    found: Mapping[int, LayerScores],
    folder: Path,
    subject: Fitted,
    device: str,
    outdated: str,
    **more: Any,
) -> None:
    """outdated: a folder of fits that these scores did not come from."""
    for layer, (scores, edges, sums) in found.items():
        by_fold = {
            name: getattr(scores, name).astype(np.float32) for name in ("fold_accuracy", "fold_r")
        }
        by_passage = {"passage_r": sums.deviations(), "passage_shares": sums.fold_shares}
        save_arrays(
            layer_file(folder, layer),
            **vars(scores) | by_fold | by_passage,
            penalty_edges=edges,
            **more,
        )
    if subject.search is None:
        shutil.copy(subject.folder / PROVENANCE, folder)
    else:
        write_provenance(folder, device)
        for pattern in ("layer-*_fold-*[0-9].npz", PROVENANCE) if outdated else ():
            for path in Path(outdated).glob(pattern):  # A user's files stay.
                path.unlink()
