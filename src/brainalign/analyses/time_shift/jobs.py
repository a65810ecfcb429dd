"""One subject's shifted fits, and the test's p and q by channel and region."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd

from brainalign.analyses.time_shift.compute import shifted_scores, shifted_test_scores
from brainalign.analyses.time_shift.tables import GroupMean, RegionTest, group_mean, region_table
from brainalign.core.feature_set import ModelVariant, usual_layer
from brainalign.core.progress import with_progress
from brainalign.io.npz import (
    folds_of_layer,
    layer_file,
    layers_and_folds,
    load_arrays,
    load_layer,
    save_arrays,
)
from brainalign.io.stored_inputs import load_layout, load_recording
from brainalign.io.tsv import write_tsv
from brainalign.stats.fdp import fdp_threshold
from brainalign.stats.permutation import channel_tests
from brainalign.study.arguments import Group
from brainalign.study.cohort import Channels, Cohort, each_layer, layer_folder
from brainalign.study.stored_fits import load_circle, load_design, load_fit

_KEY = "significance.time_shift"
_TESTS = ("p", "q", "p_familywise")

log = logging.getLogger(__name__)


def score_shifted(
    *,
    recording: Path,
    layout: Path,
    alignment: Path,
    circle: Path | None,
    folder: Path,
    holds_fits: bool,
    layers: Sequence[int] | None,
    n_shifts: int | Literal["auto"],
    period: float,
    shifted: Path,
    threads: int,
) -> None:
    """folder: of the designs to refit, or of the fits of test runs. period: of a shift."""
    brain, places, stored = (
        load_recording(recording),
        load_layout(layout),
        layers_and_folds(folder)[0],
    )
    how = load_circle(circle, alignment, not holds_fits), n_shifts
    for layer in with_progress(
        stored if layers is None else layers or [usual_layer(stored)], "layers"
    ):
        folds = folds_of_layer(folder, layer, _KEY)
        if holds_fits:
            fits = [load_fit(folder, layer, n) for n in folds]
            steps, r = shifted_test_scores(brain, fits, *how, threads)
        else:
            designs = [load_design(folder, layer, n) for n in folds]
            steps, r = shifted_scores(brain, designs, *how, threads)
        r, seconds = places.geometry.as_scored(r), np.round(steps * period, 6)
        save_arrays(
            layer_file(shifted, layer),
            r=r,
            shifts=seconds,
            widening=how[0].widening,
            is_reordered=how[0].is_reordered,
            **channel_tests(r),
        )


def gather_tests(
    *,
    group: Group,
    shifted: Mapping[ModelVariant, Sequence[Path]],
    scores: Mapping[ModelVariant, Sequence[Path]],
    drawn: Mapping[ModelVariant, Sequence[int]],
    is_named: bool,
    q: float,
    table: Path,
    means: Path,
    curves: Path,
    folder: Path,
) -> None:
    """drawn: the layers that get their curves and maps. is_named: whether the user chose them."""
    cohort = Cohort(group)
    channels, detailed = Channels(cohort, group), dict(each_layer(shifted, drawn, _KEY))
    files = {
        features: [layer_file(f, features.layer) for f in folders]
        for features, folders in each_layer(shifted)
    }
    pooled, named, subject_rows = (
        {features: GroupMean() for features in files},
        detailed if is_named else {},
        [],
    )
    for subject in range(len(group.subjects)):
        tests = []
        for features, of_subjects in files.items():
            stored = load_arrays(of_subjects[subject])
            by_region = cohort.means(subject, stored["r"])
            pooled[features].add(stored, by_region.T)
            accuracy = load_layer(scores[features.variant][subject], features.layer)["accuracy"]
            by_paper = fdp_threshold(accuracy, q)[1]
            counted = {
                "n_channels": ~np.isnan(stored["p"]),
                "n_significant": stored["q"] <= q,
                "n_familywise": stored["p_familywise"] <= q,
                "n_fdp": by_paper,
                "n_both": by_paper & (stored["q"] <= q),
            }
            counts = {name: cohort.counts(subject, which) for name, which in counted.items()}
            tests.append(RegionTest(features, stored["shifts"], by_region.T, counts))
            if features in detailed:
                columns = {"r": stored["r"][0]} | {name: stored[name] for name in _TESTS}
                channels.write(layer_folder(folder, features), subject, **columns)
        subject_rows.append(region_table(cohort, subject, tests, named))
    write_tsv(pd.concat(subject_rows), table)

    tests = [
        RegionTest(f, mean.shifts, mean.r(), {"n_subjects": mean.counts})
        for f, mean in pooled.items()
    ]
    write_tsv(by_group := region_table(cohort, None, tests, named), means)
    curve_rows = []
    for features in detailed:
        pooled_mean, regions = pooled[features], cohort.rows(features, shift=0.0, r=0.0)
        rows = pd.concat([regions] * len(pooled_mean.shifts))
        curve_rows.append(
            rows.assign(shift=pooled_mean.shifts.repeat(len(regions)), r=pooled_mean.r().ravel())
        )
        if channels.common and len(group.subjects) > 1:
            r = group_mean(files[features], channels.common.channels)
            channels.write(layer_folder(folder, features), None, r=r[0], **channel_tests(r))
    write_tsv(pd.concat(curve_rows), curves)
    if (smallest := by_group["smallest_p"].max()) > q:
        log.warning(
            "The group's time-shift test cannot give p below %.3g, which is above q. Raise "
            "significance.shifts, or test on more samples.",
            smallest,
        )
