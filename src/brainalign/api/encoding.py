"""From word vectors and a recording to cross-validated scores."""

from functools import lru_cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import by_subject
from brainalign.api.experiment import Experiment
from brainalign.api.options import (
    DEVICE,
    RECORDING,
    TRIALS,
    device_of,
    numpy_threads,
    options_of,
    taking,
)
from brainalign.core.features import Features
from brainalign.core.geometry import SensorBins
from brainalign.core.recording import Recording
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fitter
from brainalign.encoding.scores import Fits, Reader, Scores, score_by_channel, score_by_location
from brainalign.encoding.settings import Reduction, Search


@taking(RECORDING, options_of(Reduction), options_of(Search), TRIALS, DEVICE)
def cross_validate(
    vectors: ArrayLike | Features,
    onsets: ArrayLike | None,
    recording: ArrayLike,
    **options: Any,
) -> Scores:
    """How well the vectors predict each channel of a recording, as the workflow scores it.

    vectors: (words, dimensions), such as one layer from `embed_words`.
    onsets: (words,), ascending, in seconds on one clock for all runs. None for MEG or EEG.
    recording: (samples, channels). A channel that is constant or holds NaN gets NaN scores.
    tr: the seconds from one sample to the next, which fMRI needs.
    confounds: (samples, regressors), to regress out of each run.
    test_runs: the numbers, from 1, of the `runs` to test on. One fit is made on the others,
        or on `train_runs`. `folds` also takes a list of such numbers for each fold.
    positions: (channels, 3), in millimetres, for searchlights. Without, each channel is alone.
    words: a string for each word, by which a stimulus that is presented again is kept on one side
        of every split. Without them, such repeats are found by equal vectors.

    In MEG or EEG the recording is (words, sensors, bins), and NaN for a word without an epoch. A
    list of several subjects' recordings is pooled. `delays` is [0] and `sampler` is random unless
    given. The scores are those of each location in each bin: `scores.r.reshape(-1, bins)`.
    locations: a name for each sensor. Those that share one are scored together.

    The other options are the config's keys under `dataset`, `encoding` and `scoring`.
    """
    if onsets is None and _holds_subjects(recording):
        subjects = by_subject(recording, "recording")
        experiment = Experiment.of(None, subjects, [None] * len(subjects), options, vectors)
    else:
        experiment = Experiment.of_one(onsets, recording, options, vectors)
    features = experiment.features(vectors)
    placement = experiment.placement
    how, passages = experiment.scoring, np.asarray(placement.passages)
    splits = {
        fold: split for split in placement.fits for fold in split.test_folds or [split.number]
    }
    device, threads = device_of(options), numpy_threads()

    @lru_cache(maxsize=1)
    def design(fold: int) -> Design:
        return experiment.design(features, splits[fold])

    def opened(brain: Recording) -> tuple[Recording, Fits]:
        fitter = Fitter(brain, experiment.encoding, device, threads)
        fits = lru_cache(maxsize=1)(lambda first: fitter.fit_folds(design(first), first))
        return brain, lambda _, fold: fits(splits[fold].number)[fold]

    if isinstance(experiment.geometry, SensorBins):
        readers = [
            Reader(experiment.geometry, partial(opened, brain), passages)
            for brain in experiment.brains
        ]
        return score_by_location(readers, [0], placement.folds, how, threads)[0].scores
    brain, fits = opened(experiment.brains[0])
    return score_by_channel(brain, fits, [0], placement.folds, passages, how, device, threads)[
        0
    ].scores


def _holds_subjects(epochs: ArrayLike) -> bool:
    if isinstance(epochs, list | tuple):
        return bool(epochs) and getattr(epochs[0], "ndim", 0) == 3
    return getattr(epochs, "ndim", 0) == 4
