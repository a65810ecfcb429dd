"""One subject's fit for each altered layer: within the training samples, and on the test runs."""

from pathlib import Path

import numpy as np

from brainalign.core.devices import resolve_device
from brainalign.core.progress import with_progress
from brainalign.encoding.fits import Fitter
from brainalign.encoding.metrics import correlation
from brainalign.encoding.settings import Search
from brainalign.io.storage import layers_and_folds, save_arrays
from brainalign.io.stored import load_recording
from brainalign.study.stored import load_design


def fit_designs(
    *, recording: Path, designs: Path, search: Search, scores: Path, device: str, threads: int
) -> None:
    """Stores `gain` (subfolders, layers, channels) and `r` (the same, with folds before channels).

    The gain is the mean R² on the inner folds, and so owes nothing to the test samples.
    """
    brain = load_recording(recording)
    fitter = Fitter(brain, search, resolve_device(device), threads)
    layers, (fit,) = layers_and_folds(designs / "0")
    folds = list(load_design(designs / "0", layers[0], fit).by_fold(fit))
    shape = len(list(designs.glob("[0-9]*"))), len(layers)
    gain = np.full((*shape, len(brain.is_kept)), np.nan, np.float32)
    r = np.full((*shape, len(folds), len(brain.is_kept)), np.nan, np.float32)
    for number, row in with_progress(list(np.ndindex(shape)), "fits"):
        design = load_design(designs / str(number), layers[row], fit)
        tests = [own.for_present(brain.is_present) for own in design.by_fold(fit).values()]
        found = fitter.solve(tests[0], np.vstack([own.test for own in tests]))
        gain[number, row, brain.is_kept] = found.gain
        predictions = np.split(found.values, np.cumsum([len(own.test) for own in tests])[:-1])
        for own, test, predicted in zip(r[number, row], tests, predictions, strict=True):
            samples = test.test_samples[brain.present(test.test_samples)]
            own[brain.is_kept] = correlation(brain.data[samples], predicted)
    save_arrays(scores, layers=layers, folds=folds, gain=gain, r=r)
