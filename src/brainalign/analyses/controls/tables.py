"""Unique and shared variance by channel and region, for each subject and the group."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.controls.compute import variances
from brainalign.core.feature_set import Condition
from brainalign.core.scaling import mean_of_scored
from brainalign.encoding.crossed import estimate
from brainalign.io.storage import load_layer
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group
from brainalign.study.cohort import Channels, Cohort, by_fold, each_layer, layer_folder, with_data


def gather_variances(
    *,
    group: Group,
    controlled: Mapping[Condition, Sequence[Path]],
    table: Path,
    means: Path,
    folder: Path,
) -> None:
    cohort = Cohort(group)
    channels, own_rows, group_rows = Channels(cohort, group), [], []
    for features, folders in each_layer(controlled):
        by_region, folds = [], []
        for subject, own in enumerate(folders):
            stored = load_layer(own, features.layer)
            measures = variances(stored["fold_r2"], stored["fold_r"])
            named = str(stored["controls"])
            values = channels.as_scored(subject, np.array(list(measures.values())))
            unique, shared = mean_of_scored(values[:2], 1)
            channels.write(layer_folder(folder, features), subject, unique=unique, shared=shared)
            by_region.append(cohort.means(subject, values))
            folds.append(stored["folds"])
            columns = dict(zip(measures, mean_of_scored(by_region[-1], 2).T, strict=True))
            counts = cohort.counts(subject, ~np.isnan(unique))
            own_rows.append(
                cohort.rows(features, subject, **columns, n_channels=counts, controls=named)
            )
        summary = pd.DataFrame(
            [_summary(with_data(own), list(measures)) for own in by_fold(by_region, folds)]
        )
        group_rows.append(cohort.rows(features, **summary, controls=named))
    write_tsv(pd.concat(own_rows), table)
    write_tsv(pd.concat(group_rows), means)


def _summary(values: np.ndarray, measures: Sequence[str]) -> dict[str, float]:
    """From (measures, subjects, folds) of one region."""
    mean = low = high = np.full(len(measures), np.nan)
    if n_subjects := values.shape[1]:
        mean, low, high, _ = estimate(values)
    interval = {"unique_low": low[0], "unique_high": high[0]}
    return {**dict(zip(measures, mean, strict=True)), **interval, "n_subjects": n_subjects}
