"""The tables by lag and by electrode."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.controls.compute import variances
from brainalign.core.feature_set import ModelVariant
from brainalign.core.geometry import SensorBins
from brainalign.io.npz import layer_file, load_layer
from brainalign.io.stored_inputs import load_layout
from brainalign.io.tsv import write_tsv
from brainalign.stats.permutation import lag_tests
from brainalign.study.arguments import Group
from brainalign.study.cohort import each_layer

Results = Mapping[ModelVariant, Sequence[Path]]  # each subject's folder


def gather_lags(
    *,
    group: Group,
    scores: Results,
    shifted: Results,
    layers: Mapping[ModelVariant, Sequence[int]],
    controlled: Results,
    table: Path,
    electrodes: Path,
) -> None:
    """controlled: of those conditions that have controls."""
    by_lag, by_electrode = [], []
    for features, folders in each_layer(shifted, layers, "lags.for"):
        variant, layer = features.variant, features.layer
        for n, subject in enumerate(group.subjects):
            sensors = load_layout(group.layouts[n]).geometry
            assert isinstance(sensors, SensorBins)
            names = list(dict.fromkeys(sensors.sensor_locations))
            shape, labels = (len(names), -1), {"subject": subject, **features._asdict()}
            r = load_layer(scores[variant][n], layer)["r"].reshape(shape)
            null = load_layer(folders[n], layer)["r"]
            tests, unique = lag_tests(null.reshape(len(null), *shape)), np.full(r.size, np.nan)
            if variant in controlled and layer_file(controlled[variant][n], layer).exists():
                stored = load_layer(controlled[variant][n], layer)
                by_fold = variances(stored["fold_r2"], stored["fold_r"])["unique"]
                unique = sensors.as_scored(by_fold.mean(axis=0))
            places = {
                "electrode": np.repeat(names, r.shape[1]),
                "lag": np.tile(sensors.times, len(r)),
            }
            found = {"r": r.ravel(), "p": tests.p_by_lag.ravel(), "unique": unique}
            by_lag.append(pd.DataFrame(labels | places | found))
            best = np.nan_to_num(r, nan=-1).argmax(axis=1)
            positions = np.array(sensors.positions or np.full((len(names), 3), np.nan))
            peaks = {"lag": np.array(sensors.times)[best], "r": r.max(axis=1)}
            by_electrode.append(
                pd.DataFrame(
                    labels | {"electrode": names, **peaks, "p": tests.p, "q": tests.q}
                ).assign(**dict(zip("xyz", positions.T, strict=True)), is_in_mni=sensors.is_in_mni)
            )
    for rows, path in ((by_lag, table), (by_electrode, electrodes)):
        write_tsv(pd.concat(rows).dropna(subset="r").assign(dataset=group.dataset), path)
