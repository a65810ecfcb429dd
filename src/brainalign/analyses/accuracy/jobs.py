"""Thresholds, tables and maps of the scores."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from brainalign.analyses.accuracy.compute import region_rows, with_tests
from brainalign.analyses.time_shift.tables import group_mean
from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.core.geometry import Locations, SensorBins
from brainalign.io.maps import write_best_layer, write_layer_maps, write_map
from brainalign.io.npz import layer_file, load_arrays, load_layer, save_arrays, stored_layers
from brainalign.io.regions.space import CommonSpace
from brainalign.io.stored_inputs import load_layout, load_regions
from brainalign.io.tsv import read_tsv, write_tsv
from brainalign.stats.fdp import fdp_threshold, warn_of_few_channels
from brainalign.stats.intervals import as_correlation, estimate, interval_columns
from brainalign.stats.permutation import channel_tests
from brainalign.study.arguments import Group
from brainalign.study.by_passage import r_by_passage, spread_of
from brainalign.study.cohort import Cohort, each_layer
from brainalign.study.means import ROW_KEYS, by_location_and_time, group_means

SensorResults = Sequence[tuple[str, ModelVariant, Path, Path]]  # with the scores and the thresholds

_INTERVALS = ("r_low", "r_high", "interval", "passages_low", "passages_high")
_APART = (
    "The subjects are not known to share a space, so there are no group maps. "
    "If they do, set dataset.space to MNI, or to shared for a template of your own."
)

log = logging.getLogger(__name__)


def threshold(*, scores: Path, q: float, significance: Path) -> None:
    """By the paper's rule."""
    for layer in stored_layers(scores):
        accuracy = load_layer(scores, layer)["accuracy"]
        lowest, significant = fdp_threshold(accuracy, q)
        save_arrays(layer_file(significance, layer), threshold=lowest, significant=significant)
    warn_of_few_channels(accuracy, q)


def apply_test(*, shifted: Path, q: float, significance: Path) -> None:
    for layer in stored_layers(shifted):
        rates = load_arrays(layer_file(shifted, layer), without=["r"])["q"]
        save_arrays(layer_file(significance, layer), threshold=np.nan, significant=rates <= q)


def apply_pooled_test(
    *, shifted: Sequence[Path], layouts: Sequence[Path], q: float, significance: Path
) -> None:
    """The subjects' mean r at each location of MEG or EEG."""
    sensors = [cast(SensorBins, load_layout(layout).geometry) for layout in layouts]
    pooled = Locations.of(sensors)
    outputs = [pooled.outputs_of(geometry) for geometry in sensors]
    for layer in stored_layers(shifted[0]):
        significant = _passes_in_group(shifted, layer, outputs, q)
        save_arrays(layer_file(significance, layer), threshold=np.nan, significant=significant)


def _passes_in_group(
    shifted: Sequence[Path], layer: int, channels: Sequence[np.ndarray], q: float
) -> np.ndarray:
    r = group_mean([layer_file(folder, layer) for folder in shifted], channels)
    return channel_tests(r)["q"] <= q


def gather_scores(
    *,
    group: Group,
    scores: Mapping[ModelVariant, Sequence[Path]],
    thresholds: Mapping[ModelVariant, Sequence[Path]],
    tests: Sequence[Path] | None,
    is_cross_validated: bool,
    table: Path,
    means: Path,
    penalties: Path,
) -> None:
    cohort, rows, edges = Cohort(group), [], []
    by_passage: dict[FeatureSet, list[np.ndarray]] = defaultdict(list)
    shares = {}
    for n, (subject, regions) in enumerate(zip(group.subjects, cohort.regions, strict=True)):
        for features, folders in each_layer(
            {variant: [every[n]] for variant, every in scores.items()}
        ):
            score = load_layer(folders[0], features.layer)
            significant = load_layer(thresholds[features.variant][n], features.layer)["significant"]
            labels = {"subject": subject, **features._asdict()}
            at_edges = dict(zip(("at_lowest", "at_highest"), score["penalty_edges"], strict=True))
            edges.append({**labels, **at_edges, "dataset": group.dataset})
            by_passage[features].append(values := cohort.means(n, r_by_passage(score)))
            shares[subject] = score["passage_shares"]
            spread = spread_of([shares[subject]], is_cross_validated)
            _, *limits, _ = as_correlation(estimate(values[:, None], spread))
            intervals = dict(zip(cohort.region_names, np.transpose(limits), strict=True))
            for row in region_rows(score["accuracy"], score["r"], significant, regions.masks):
                origin = {
                    "dataset": group.dataset,
                    "region_source": regions.source_of(row["region"]),
                }
                interval = dict(zip(("r_low", "r_high"), intervals[row["region"]], strict=True))
                rows.append(labels | row | origin | interval)
    by_subject, spread = pd.DataFrame(rows), spread_of(list(shares.values()), is_cross_validated)
    intervals_of_group = pd.concat(
        cohort.rows(
            features,
            None,
            **interval_columns(np.stack(of_subjects, axis=1), spread, as_correlation),
        )
        for features, of_subjects in by_passage.items()
    ).rename(columns={"low": "r_low", "high": "r_high"})
    by_group = group_means(by_subject, ["accuracy", "r"], 2).merge(
        intervals_of_group[[*ROW_KEYS, *_INTERVALS]], "left", ROW_KEYS
    )
    subject_tests, group_tests = map(read_tsv, tests) if tests else (None, None)
    write_tsv(with_tests(by_subject, subject_tests), table)
    write_tsv(with_tests(by_group, group_tests), means)
    write_tsv(pd.DataFrame(edges), penalties)


def write_maps(
    *, scores: Path, significance: Path, layout: Path, dataset: str, q: float, maps: Path
) -> None:
    geometry, by_layer = load_layout(layout).geometry, {}
    for layer in stored_layers(scores):
        score, significant = (
            load_layer(scores, layer),
            load_layer(significance, layer)["significant"],
        )
        write_layer_maps(
            score["accuracy"],
            score["r"],
            significant,
            geometry,
            maps / f"layer-{layer}",
            dataset,
            q,
        )
        by_layer[layer] = score["r"]
    write_best_layer(by_layer, geometry, maps, dataset)


def write_group_maps(
    *,
    scores: Sequence[Path],
    shifted: Sequence[Path],
    group: Group,
    q: float,
    maps: Path,
    significance: Path,
) -> None:
    """shifted: each subject's time-shift test. Without, the paper's rule decides."""
    spaces = [load_regions(group.regions, subject).space for subject in group.subjects]
    common = CommonSpace.of([load_layout(path).geometry for path in group.layouts], spaces)
    for folder in (maps, significance):
        folder.mkdir(parents=True, exist_ok=True)
    if common is None:
        log.warning(_APART)
        (maps / "README.txt").write_text(_APART + "\n")
        return
    by_layer = {}
    for layer in stored_layers(scores[0]):
        of_subjects = [
            load_arrays(layer_file(folder, layer), without=["passage_r"]) for folder in scores
        ]
        (accuracy, counts), (r, _) = (
            common.mean([s[name] for s in of_subjects]) for name in ("accuracy", "r")
        )
        if shifted:
            significant = _passes_in_group(shifted, layer, common.channels, q)
        else:
            significant = fdp_threshold(accuracy, q)[1]
        save_arrays(layer_file(significance, layer), significant=significant)
        stem = maps / f"layer-{layer}"
        write_layer_maps(accuracy, r, significant, common.geometry, stem, group.dataset, q)
        by_layer[layer] = r
    write_best_layer(by_layer, common.geometry, maps, group.dataset)
    write_map(
        counts, 0, common.geometry, maps / "n_subjects", group.dataset, "subjects in the mean"
    )


def gather_sensors(*, results: SensorResults, dataset: str, table: Path) -> None:
    write_tsv(sensor_rows(results, dataset), table)


def sensor_rows(results: SensorResults, dataset: str) -> pd.DataFrame:
    parts = []
    for subject, variant, scores, thresholds in results:
        for layer in stored_layers(scores):
            rows = by_location_and_time(load_layer(scores, layer), ["accuracy", "r"])
            rows["significant"] = load_layer(thresholds, layer)["significant"].astype(int)
            labels = {"subject": subject, **variant.at(layer)._asdict()}
            parts.append(rows.assign(**labels)[[*labels, *rows.columns]])
    return pd.concat(parts).assign(dataset=dataset)
