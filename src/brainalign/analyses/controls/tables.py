"""Unique and shared variance by channel and region, for each subject and the group."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import scipy

from brainalign.analyses.controls.compute import variances
from brainalign.core.feature_set import ModelVariant
from brainalign.core.scaling import mean_of_scored
from brainalign.io.npz import load_layer
from brainalign.io.tsv import write_tsv
from brainalign.stats.intervals import estimate, interval_columns, with_deviations, within
from brainalign.study.arguments import Group
from brainalign.study.by_passage import spread_of, write_intervals
from brainalign.study.cohort import Channels, Cohort, each_layer, layer_folder

_AT_MOST_ALL = within(-np.inf, 1)


def gather_variances(
    *,
    group: Group,
    controlled: Mapping[ModelVariant, Sequence[Path]],
    is_cross_validated: bool,
    table: Path,
    means: Path,
    folder: Path,
) -> None:
    cohort = Cohort(group)
    channels, subject_rows, group_rows = Channels(cohort, group), [], []
    for features, folders in each_layer(controlled):
        unique, shared, by_region, shares, measured = [], [], [], [], []
        for subject, subject_folder in enumerate(folders):
            stored = load_layer(subject_folder, features.layer)
            measures, named = (
                variances(stored["fold_r2"], stored["fold_r"]),
                str(stored["controls"]),
            )
            values = mean_of_scored(
                channels.as_scored(subject, np.array(list(measures.values()))), 1
            )
            deviations = channels.as_scored(subject, stored["passage_unique"])
            unique.append(with_deviations(values[0], deviations))
            shared.append(values[1])
            shares.append(stored["passage_shares"])
            by_region.append(cohort.means(subject, unique[-1]))
            measured.append(cohort.means(subject, values).T)
            alone = _AT_MOST_ALL(
                estimate(by_region[-1][:, None], spread_of(shares[-1:], is_cross_validated))
            )
            columns = dict(zip(measures, measured[-1], strict=True))
            columns |= {
                "n_channels": cohort.counts(subject, ~np.isnan(values[0])),
                "controls": named,
            }
            subject_rows.append(
                cohort.rows(
                    features, subject, **columns, unique_low=alone.low, unique_high=alone.high
                )
            )
        spread, place = spread_of(shares, is_cross_validated), layer_folder(folder, features)
        write_intervals(channels, place, "unique", unique, spread, _AT_MOST_ALL, {"shared": shared})
        found = interval_columns(np.stack(by_region, axis=1), spread, _AT_MOST_ALL)
        columns = dict(zip(measures, mean_of_scored(np.array(measured)), strict=True))
        columns |= {"unique_low": found.pop("low"), "unique_high": found.pop("high")}
        columns |= {"n_subjects": np.isfinite(measured).sum(axis=0)[0], "controls": named}
        # One-sided, since a unique R² below 0 is only the cost of useless columns.
        found["p"] = np.where(found.pop("mean") > 0, found["p"] / 2, 1 - found["p"] / 2)
        # Bonferroni's rule, for a layer that was picked for its r
        found["p"] = np.minimum(1, found["p"] * stored["n_candidates"])
        group_rows.append(cohort.rows(features, None, **columns, **found))
    by_group = pd.concat(group_rows, ignore_index=True)
    tested = by_group.dropna(subset="p").groupby("region")["p"]
    by_group.insert(
        by_group.columns.get_loc("p") + 1,
        "q",
        tested.transform(scipy.stats.false_discovery_control),
    )
    write_tsv(pd.concat(subject_rows), table)
    write_tsv(by_group, means, unrounded=["p", "q"])
