"""Whether an r is above chance, what it adds to controls, and how high it could be."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainalign.analyses.controls.compute import nested_scores, variances
from brainalign.analyses.controls.design import with_controls
from brainalign.analyses.time_shift.compute import (
    shifted_scores,
    shifted_test_scores,
)
from brainalign.analyses.time_shift.settings import TimeShift
from brainalign.api.arguments import by_subject
from brainalign.api.experiment import WITHOUT_TRIALS, Experiment
from brainalign.api.options import (
    DEVICE,
    RECORDING,
    device_of,
    numpy_threads,
    options_of,
    settings_of,
    taking,
)
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.encoding.circle import Circle
from brainalign.encoding.fits import Fitter
from brainalign.encoding.settings import Penalties, Reduction
from brainalign.stats.ceiling import ceilings_of_subjects
from brainalign.stats.permutation import channel_tests


@dataclass(frozen=True, eq=False)
class ShiftTest:
    """What `time_shift_test` returns. NaN marks a channel that was left out.

    r: (channels,), held out, at the test's one fixed penalty, or with `test_runs` as scored.
    p, q, p_familywise: (channels,), uncorrected, as a false discovery rate, and corrected for
    any false discovery among the channels.
    shifts: (shifts,), starting with 0, in seconds, or in words for MEG and EEG.
    shifted_r: (shifts, channels).
    """

    r: np.ndarray
    p: np.ndarray
    q: np.ndarray
    p_familywise: np.ndarray
    shifts: np.ndarray
    shifted_r: np.ndarray


@dataclass(frozen=True, eq=False)
class Variance:
    """What `partition_variance` returns.

    Each is (channels,), held out and a mean over folds. NaN marks a channel that was left out.

    unique: the R² that the vectors add to the controls. shared: the R² that either explains.
    r2_model, r2_controls, r2_joint: the R² of the vectors, of the controls, and of both.
    r_model, r_controls: the r of the first two.
    """

    unique: np.ndarray
    shared: np.ndarray
    r2_model: np.ndarray
    r2_controls: np.ndarray
    r2_joint: np.ndarray
    r_model: np.ndarray
    r_controls: np.ndarray


@taking(
    RECORDING, options_of(Reduction), options_of(Penalties), options_of(TimeShift, "shifts"), DEVICE
)
def time_shift_test(
    vectors: ArrayLike | Features,
    onsets: ArrayLike | None,
    recording: ArrayLike,
    **options: Any,
) -> ShiftTest:
    """Test each channel's r against refits in which the recording is shifted in time.

    shifts: the most shifts to try. The other arguments are those of `cross_validate`. With
    `test_runs` there is one fit, and only those runs are shifted.
    """
    if not options.get("test_runs") and (idle := {"penalties", "inner_folds"} & options.keys()):
        raise TypeError(f"{min(idle)!r} needs test_runs. The shifted refits have a fixed penalty.")
    most = settings_of(TimeShift, options).shifts
    experiment = Experiment.of_one(onsets, recording, {**options, **WITHOUT_TRIALS}, vectors)
    designs = experiment.designs(vectors)
    brain, threads = experiment.brains[0], numpy_threads()
    circle = Circle.of(experiment.placement, is_refitted=not experiment.encoding.test_runs)
    if experiment.encoding.test_runs:
        fits = Fitter(brain, experiment.encoding, device_of(options), threads).fit_folds(designs[0])
        shifts, r = shifted_test_scores(brain, list(fits.values()), circle, most, threads)
    else:
        shifts, r = shifted_scores(brain, designs, circle, most, threads)
    r = experiment.geometry.as_scored(r)
    seconds = np.round(shifts * experiment.placement.timeline.tr, 6)
    return ShiftTest(r[0], **channel_tests(r), shifts=seconds, shifted_r=r)


@taking(RECORDING, options_of(Reduction), options_of(Penalties), DEVICE)
def partition_variance(
    vectors: ArrayLike | Features,
    onsets: ArrayLike | None,
    recording: ArrayLike,
    *,
    controls: Mapping[str, ArrayLike | Features],
    **options: Any,
) -> Variance:
    """What the vectors explain beyond the controls, and what they share with them.

    controls: under a name of your choice, (words, dimensions). Each has its own components and its
    own penalty. The other arguments are those of `cross_validate`.
    """
    if not isinstance(controls, Mapping) or not controls:
        raise InputError("controls must be a dict of names and their vectors, as in {'a': layer}.")
    experiment = Experiment.of_one(onsets, recording, {**options, **WITHOUT_TRIALS}, vectors)
    placement, encoding = experiment.placement, experiment.encoding
    bands = {
        name: experiment.features(vectors, f"controls[{name!r}]")
        for name, vectors in controls.items()
    }
    designs = [
        with_controls(design, bands, placement, split, encoding)
        for design, split in zip(experiment.designs(vectors), placement.fits, strict=True)
    ]
    machine, passages = (device_of(options), numpy_threads()), np.asarray(placement.passages)
    found = variances(
        *nested_scores(experiment.brains[0], designs, passages, encoding, *machine)[:2]
    )
    as_scored = experiment.geometry.as_scored
    return Variance(**{name: as_scored(by_fold).mean(axis=0) for name, by_fold in found.items()})


@taking(RECORDING)
def noise_ceiling(
    onsets: ArrayLike | None,
    recordings: Sequence[ArrayLike] | np.ndarray,
    **options: Any,
) -> np.ndarray:
    """The r that a perfect model of the subjects' shared signal would reach: (subjects, channels).

    recordings: one for each subject, with the same words, timing and channels.
    confounds: likewise one table for each subject.

    The other arguments are those of `cross_validate`. NaN marks a channel that the subject lacks,
    or in which the subjects do not agree beyond chance.
    """
    subjects, given = by_subject(recordings, "recordings"), options.get("confounds")
    if len(subjects) < 2:
        raise InputError("recordings must hold two subjects or more.")
    tables = [None] * len(subjects) if given is None else by_subject(given, "confounds").values()
    if len(tables) != len(subjects):
        raise InputError(f"confounds must list a table for each of the {len(subjects)} subjects.")
    experiment = Experiment.of(onsets, subjects, list(tables), {**options, **WITHOUT_TRIALS})
    brains = experiment.brains
    found = ceilings_of_subjects(
        [partial(brains.__getitem__, number) for number in range(len(brains))],
        [np.arange(len(brain.is_kept)) for brain in brains],
        [np.array(split.test) for split in experiment.placement.splits],
    )
    return np.array([ceiling.as_scored(experiment.geometry) for ceiling in found])
