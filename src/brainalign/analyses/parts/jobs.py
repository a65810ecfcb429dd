"""The shares that the fits hold, by region."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.io.npz import fold_file, load_arrays, stored_folds
from brainalign.io.stored_inputs import load_without_data
from brainalign.io.tsv import write_tsv
from brainalign.report.wording import features_text
from brainalign.study.arguments import Group
from brainalign.study.cohort import Channels, Cohort
from brainalign.study.means import group_means


def gather_parts(
    *,
    group: Group,
    fits: Mapping[ModelVariant, Sequence[Path]],
    parts: Mapping[ModelVariant, Sequence[FeatureSet]],
    table: Path,
    means: Path,
) -> None:
    cohort = Cohort(group)
    channels, subject_rows, group_rows = Channels(cohort, group), [], []
    for variant, folders in fits.items():
        by_region = [
            cohort.means(n, channels.as_scored(n, _part_r(folder, group.recordings[n])))
            for n, folder in enumerate(folders)
        ]
        for at, part in enumerate(parts[variant]):
            rows = pd.concat(
                cohort.rows(variant.at(0), n, r_part=by_part[:, at], r=by_part.sum(axis=1))
                for n, by_part in enumerate(by_region)
            )
            name = features_text(part._asdict())
            subject_rows.append(_with_share(rows, name))
            group_rows.append(_with_share(group_means(rows, ["r_part", "r"]), name))
    write_tsv(pd.concat(subject_rows), table)
    write_tsv(pd.concat(group_rows), means)


def _part_r(fits: Path, recording: Path) -> np.ndarray:
    """(parts, channels), as a mean over the folds, and NaN for the channels left out."""
    files = (fold_file(fits, *layer_and_fold) for layer_and_fold in stored_folds(fits))
    kept = np.mean([load_arrays(file, without=["predictions"])["part_r"] for file in files], axis=0)
    return load_without_data(recording).on_all_channels(kept.astype(np.float64))


def _with_share(rows: pd.DataFrame, part: str) -> pd.DataFrame:
    return rows.assign(part=part, share=rows["r_part"] / rows["r"].where(rows["r"] > 0))
