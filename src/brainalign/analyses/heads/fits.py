"""One subject's fit for each altered layer: within the training samples, and on the test runs."""

from pathlib import Path

import numpy as np

from brainalign.core.devices import resolve_device
from brainalign.core.progress import with_progress
from brainalign.encoding.fits import Fitter
from brainalign.encoding.passages import PassageSums, correlation_terms
from brainalign.encoding.settings import Search
from brainalign.io.npz import layers_and_folds, save_arrays
from brainalign.io.stored_inputs import load_recording
from brainalign.study.stored_fits import load_design, load_passages


def fit_designs(
    *,
    recording: Path,
    designs: Path,
    passages: Path,
    search: Search,
    scores: Path,
    device: str,
    threads: int,
) -> None:
    """Stores `gain` (subfolders, layers, channels) and `r` (the same, with folds before channels).

    The gain is the mean R² on the inner folds, and so owes nothing to the test samples. The first
    subfolder also gets `passage_r` (layers, passages, channels).
    """
    brain = load_recording(recording)
    device = resolve_device(device)
    parts = [(*part, Fitter(part[0], search, device, threads)) for part in brain.parts()]
    layers, (fit,) = layers_and_folds(designs / "0")
    folds = list(load_design(designs / "0", layers[0], fit).by_fold(fit))
    shape = len(list(designs.glob("[0-9]*"))), len(layers)
    gain = np.full((*shape, len(brain.is_kept)), np.nan, np.float32)
    r = np.full((*shape, len(folds), len(brain.is_kept)), np.nan, np.float32)
    labels, sums = (
        load_passages(passages),
        [PassageSums(len(folds), r.shape[-1]) for _ in layers],
    )
    for number, row in with_progress(list(np.ndindex(shape)), "fits"):
        whole = load_design(designs / str(number), layers[row], fit)
        for part, channels, fitter in parts:
            if not (tests := whole.folds_for(part, fit, drops_short=True)):
                continue
            rows = [fold.test for fold in tests.values()]
            found = fitter.solve(next(iter(tests.values())), np.vstack(rows))
            gain[number, row, channels] = found.gain
            predictions = np.split(found.values, np.cumsum(list(map(len, rows)))[:-1])
            for (fold, test), predicted in zip(tests.items(), predictions, strict=True):
                samples = test.test_samples[part.present(test.test_samples)]
                terms = correlation_terms(part.data[samples], predicted)
                r[number, row, folds.index(fold), channels] = terms.mean(axis=0, dtype=np.float64)
                if not number:
                    sums[row].add(folds.index(fold), terms, labels[samples], channels)
    by_passage = {
        "passage_r": [of_layer.deviations() for of_layer in sums],
        "passage_shares": sums[0].fold_shares,
    }
    save_arrays(scores, layers=layers, folds=folds, gain=gain, r=r, **by_passage)
