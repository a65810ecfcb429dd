"""Thresholds, tables and maps of the scores."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from brainalign.analyses.accuracy.compute import region_rows, with_tests
from brainalign.core.feature_set import Condition
from brainalign.encoding.fdp import fdp_threshold, warn_of_few_channels
from brainalign.io.maps import write_best_layer, write_layer_maps, write_map
from brainalign.io.regions.space import CommonSpace
from brainalign.io.storage import layer_file, load_layer, save_arrays, stored_layers
from brainalign.io.stored import load_layout, load_regions
from brainalign.io.tsv import read_tsv, write_tsv
from brainalign.study.arguments import Group
from brainalign.study.cohort import each_layer
from brainalign.study.means import by_location_and_time, group_means

SensorResults = Sequence[tuple[str, Condition, Path, Path]]  # with the scores and the thresholds

_APART = (
    "The subjects are not known to share a space, so there are no group maps. "
    "If they do, set dataset.space to MNI, or to shared for a template of your own."
)

log = logging.getLogger(__name__)


def threshold(*, scores: Path, q: float, significance: Path) -> None:
    for layer in stored_layers(scores):
        accuracy = load_layer(scores, layer)["accuracy"]
        lowest, significant = fdp_threshold(accuracy, q)
        save_arrays(layer_file(significance, layer), threshold=lowest, significant=significant)
    warn_of_few_channels(accuracy, q)


def gather_scores(
    *,
    group: Group,
    scores: Mapping[Condition, Sequence[Path]],
    thresholds: Mapping[Condition, Sequence[Path]],
    tests: Sequence[Path] | None,
    table: Path,
    means: Path,
    penalties: Path,
) -> None:
    rows, edges = [], []
    for n, subject in enumerate(group.subjects):
        regions = load_regions(group.regions, subject)
        for features, folders in each_layer({own: [every[n]] for own, every in scores.items()}):
            score = load_layer(folders[0], features.layer)
            passed = load_layer(thresholds[features.condition][n], features.layer)
            significant = passed["significant"]
            labels = {"subject": subject, **features._asdict()}
            shares = dict(zip(("at_lowest", "at_highest"), score["penalty_edges"], strict=True))
            edges.append({**labels, **shares, "dataset": group.dataset})
            for row in region_rows(score["accuracy"], score["r"], significant, regions.masks):
                source = regions.source_of(row["region"])
                rows.append({**labels, **row, "dataset": group.dataset, "region_source": source})
    by_subject = pd.DataFrame(rows)
    own_tests, group_tests = map(read_tsv, tests) if tests else (None, None)
    write_tsv(with_tests(by_subject, own_tests), table)
    write_tsv(with_tests(group_means(by_subject, ["accuracy", "r"], 2), group_tests), means)
    write_tsv(pd.DataFrame(edges), penalties)


def write_maps(
    *, scores: Path, significance: Path, layout: Path, dataset: str, q: float, maps: Path
) -> None:
    geometry, by_layer = load_layout(layout).geometry, {}
    for layer in stored_layers(scores):
        own, significant = load_layer(scores, layer), load_layer(significance, layer)["significant"]
        write_layer_maps(
            own["accuracy"], own["r"], significant, geometry, maps / f"layer-{layer}", dataset, q
        )
        by_layer[layer] = own["r"]
    write_best_layer(by_layer, geometry, maps, dataset)


def write_group_maps(*, scores: Sequence[Path], group: Group, q: float, maps: Path) -> None:
    spaces = [load_regions(group.regions, subject).space for subject in group.subjects]
    common = CommonSpace.of([load_layout(path).geometry for path in group.layouts], spaces)
    maps.mkdir(parents=True, exist_ok=True)
    if common is None:
        log.warning(_APART)
        (maps / "README.txt").write_text(_APART + "\n")
        return
    by_layer = {}
    for layer in stored_layers(scores[0]):
        own = [load_layer(folder, layer) for folder in scores]
        (accuracy, counts), (r, _) = (
            common.mean([s[name] for s in own]) for name in ("accuracy", "r")
        )
        significant, stem = fdp_threshold(accuracy, q)[1], maps / f"layer-{layer}"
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
    for subject, condition, scores, thresholds in results:
        for layer in stored_layers(scores):
            rows = by_location_and_time(load_layer(scores, layer), ["accuracy", "r"])
            rows["significant"] = load_layer(thresholds, layer)["significant"].astype(int)
            labels = {"subject": subject, **condition.at(layer)._asdict()}
            parts.append(rows.assign(**labels)[[*labels, *rows.columns]])
    return pd.concat(parts).assign(dataset=dataset)
