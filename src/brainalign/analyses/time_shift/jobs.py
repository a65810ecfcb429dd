"""One subject's shifted fits, and the test's p and q by channel and region."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.time_shift.compute import (
    channel_tests,
    shifted_scores,
    shifted_test_scores,
)
from brainalign.analyses.time_shift.tables import GroupMean, RegionTest, region_table
from brainalign.core.feature_set import Condition, usual_layer
from brainalign.io.storage import (
    folds_of_layer,
    layer_file,
    layers_and_folds,
    load_arrays,
    load_layer,
    save_arrays,
)
from brainalign.io.stored import load_layout, load_recording
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group
from brainalign.study.cohort import Channels, Cohort, each_layer, layer_folder
from brainalign.study.stored import load_design, load_fit

_CONCATENATED = (
    "Without encoding.test_runs, the time-shift test fits a joined model with one penalty for all "
    "its parts. Its p holds, but its r can be far below the model's score."
)

log = logging.getLogger(__name__)


def score_shifted(
    *,
    recording: Path,
    layout: Path,
    folder: Path,
    holds_fits: bool,
    layers: Sequence[int],
    n_shifts: int,
    shifted: Path,
    threads: int,
) -> None:
    """folder: of the designs to refit, or of the fits of test runs. No layers: the middle one."""
    brain, places = load_recording(recording), load_layout(layout)
    for layer in layers or [usual_layer(layers_and_folds(folder)[0])]:
        folds = folds_of_layer(folder, layer, "significance.time_shift")
        if holds_fits:
            fits = [load_fit(folder, layer, n) for n in folds]
            shifts, r = shifted_test_scores(brain, fits, n_shifts, threads)
        else:
            designs = [load_design(folder, layer, n) for n in folds]
            if designs[0].has_parts_apart:
                log.warning(_CONCATENATED)
            shifts, r = shifted_scores(brain, designs, n_shifts, threads)
        seconds = np.round(shifts * places.timeline.tr, 6)
        save_arrays(layer_file(shifted, layer), r=places.geometry.as_scored(r), shifts=seconds)


def gather_tests(
    *,
    group: Group,
    shifted: Mapping[Condition, Sequence[Path]],
    significance: Mapping[Condition, Sequence[Path]],
    q: float,
    table: Path,
    means: Path,
    curves: Path,
    folder: Path,
) -> None:
    cohort = Cohort(group)
    channels = Channels(cohort, group)
    own_tests: list[list[RegionTest]] = [[] for _ in group.subjects]
    group_tests, curve_rows = [], []
    for features, folders in each_layer(shifted):
        files = [layer_file(own, features.layer) for own in folders]
        shifts = [load_arrays(file, without=["r"])["shifts"] for file in files]
        place, pooled = layer_folder(folder, features), GroupMean(shifts, channels.common)
        for subject, file in enumerate(files):
            stored = load_arrays(file)
            by_channel, by_region = channel_tests(stored["r"]), cohort.means(subject, stored["r"])
            channels.write(place, subject, **by_channel)
            by_rule = load_layer(significance[features.condition][subject], features.layer)
            kept = by_rule["significant"]
            counted = {
                "n_channels": ~np.isnan(by_channel["p"]),
                "n_significant": by_channel["q"] <= q,
                "n_familywise": by_channel["p_familywise"] <= q,
                "n_fdp": kept,
                "n_both": kept & (by_channel["q"] <= q),
            }
            counts = {name: cohort.counts(subject, which) for name, which in counted.items()}
            own_tests[subject].append(RegionTest(features, by_region, counts))
            pooled.add(subject, stored["shifts"], stored["r"], by_region)
        by_region, n_subjects = pooled.regions()
        group_tests.append(RegionTest(features, by_region, {"n_subjects": n_subjects}))
        for shift, r in zip(pooled.shifts, by_region.T, strict=True):
            curve_rows.append(cohort.rows(features, shift=shift, r=r))
        if channels.common and len(files) > 1:
            channels.write(place, None, **channel_tests(pooled.channels()))
    by_group = region_table(cohort, None, group_tests)
    write_tsv(pd.concat(region_table(cohort, *own) for own in enumerate(own_tests)), table)
    write_tsv(by_group, means)
    write_tsv(pd.concat(curve_rows), curves)
    if (smallest := by_group["smallest_p"].max()) > q:
        log.warning(
            "The group's time-shift test cannot give p below %.3g, which is above q. Raise "
            "significance.shifts. Subjects with different TRs have few shifts in common.",
            smallest,
        )
