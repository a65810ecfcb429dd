"""The tables of contrasts and of each model's best layer, and their maps."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from brainalign.analyses.contrasts.compute import (
    Contrast,
    Measured,
    best_layers,
    between_models,
    contrast_rows,
    repeated_embeddings,
    usual_contrasts,
)
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, ModelVariant, mean_of
from brainalign.io.npz import load_arrays, load_layer
from brainalign.io.tsv import write_tsv
from brainalign.stats.intervals import Spread, as_correlation
from brainalign.study.arguments import Group
from brainalign.study.by_passage import r_by_passage, spread_of, write_intervals
from brainalign.study.cohort import Channels, Cohort, by_fold, each_layer, layer_folder

_Scores = Mapping[ModelVariant, Sequence[Path]]
_Pairs = Mapping[str, Sequence[Sequence[FeatureSet]]]  # Each side is the mean of its sets.


class _Means(NamedTuple):
    by_fold: np.ndarray  # (regions, r and accuracy, subjects, folds)
    r: np.ndarray  # (regions, subjects, 1 + passages)
    fold_shares: np.ndarray  # (subjects, folds, passages)


def compare(
    *,
    group: Group,
    scores: _Scores,
    pairs: _Pairs,
    mapped: Mapping[ModelVariant, Sequence[int]],
    circles: Sequence[Path | None],
    is_cross_validated: bool,
    table: Path,
    best: Path,
    folder: Path,
    intervals: Path,
) -> None:
    """mapped: the layers whose r and usual contrasts are also written channel by channel."""
    cohort = Cohort(group)
    fold_groups = np.array(
        [load_arrays(circle)["fold_group"] if circle else 0 for circle in circles]
    )
    stored = {
        features: _means(cohort, folders, features.layer)
        for features, folders in each_layer(scores)
    }
    repeats = repeated_embeddings({name: means.by_fold for name, means in stored.items()})
    contrasts = list(usual_contrasts(list(stored), repeats))
    for name, pair in pairs.items():
        contrasts.append(Contrast(name, *map(mean_of, pair)))
        for absent in {*chain(*pair)} - stored.keys():
            raise InputError(
                f"contrasts.{name}: its model has no layer {absent.layer}. Choose another."
            )
    rows, best_rows, candidates = (
        [],
        [],
        [features for features in stored if features not in repeats],
    )
    for region, origin in enumerate(cohort.rows(None).to_dict("records")):
        for measure, measured in _measures(stored, region, fold_groups, is_cross_validated):
            labels = {"region": origin["region"], "measure": measure}
            ending = {"n_subjects": len(measured.fold_shares), **origin}
            chosen = {}
            for best_set, held_out, row in best_layers(measured, candidates):
                chosen[best_set] = held_out
                best_rows.append({**labels, **row, **ending})
            means = {
                mean_of(side): np.mean([measured.values[features] for features in side], axis=0)
                for side in chain(*pairs.values())
            }
            with_best = measured._replace(values={**measured.values, **means, **chosen})
            found = contrast_rows([*contrasts, *between_models(list(chosen))], with_best)
            rows.append(pd.DataFrame({**labels, **found, **ending}))
    write_tsv(pd.concat(rows), table, unrounded=["p", "q"])
    write_tsv(pd.DataFrame(best_rows or {"region": [], "measure": [], "dataset": []}), best)

    mapped_sets = [features for features, _ in each_layer(scores, mapped, "figures.layer")]
    pairs = dict(pairs)
    pairs |= {
        f"layer/{features.model}": [[features], [lowest]]
        for features in mapped_sets
        if features.layer and (lowest := features._replace(layer=0)) in stored
    }
    pairs |= {f"model/{a.model}/{b.model}": [[a], [b]] for a, b in combinations(mapped_sets, 2)}
    spread = spread_of(list(next(iter(stored.values())).fold_shares), is_cross_validated)
    _write_channels(Channels(cohort, group), scores, mapped_sets, pairs, spread, folder, intervals)


def _means(cohort: Cohort, folders: Sequence[Path], layer: int) -> _Means:
    tables, values, shares, folds = [], [], [], []
    for subject, folder in enumerate(folders):
        score = load_layer(folder, layer)
        tables.append(cohort.means(subject, np.array([score["fold_r"], score["fold_accuracy"]])))
        values.append(cohort.means(subject, r_by_passage(score)))
        shares.append(score["passage_shares"].T)
        folds.append(score["folds"])
    fold_shares = np.nan_to_num(by_fold(shares, folds)).transpose(1, 2, 0)
    return _Means(by_fold(tables, folds), np.stack(values, axis=1), fold_shares)


def _measures(
    stored: Mapping[FeatureSet, _Means],
    region: int,
    fold_groups: np.ndarray,
    is_cross_validated: bool,
) -> Iterator[tuple[str, Measured]]:
    """Of the subjects who have the region."""
    first = next(iter(stored.values()))
    if not (has_region := np.isfinite(first.r[region, :, 0])).any():
        return
    r, accuracy = (
        {name: means.by_fold[region, at, has_region] for name, means in stored.items()}
        for at in (0, 1)
    )
    values = {name: means.r[region, has_region] for name, means in stored.items()}
    shares, groups = first.fold_shares[has_region], fold_groups[has_region]
    yield (
        "r",
        Measured(r, values, spread_of(list(shares), is_cross_validated), shares, groups, True),
    )
    yield "accuracy", Measured.over_folds(accuracy, groups, is_cross_validated)


def _write_channels(
    channels: Channels,
    scores: _Scores,
    mapped_sets: Sequence[FeatureSet],
    pairs: _Pairs,
    spread: Spread,
    folder: Path,
    intervals: Path,
) -> None:
    def r(sets: Sequence[FeatureSet]) -> Iterator[np.ndarray]:
        for folders in zip(*(scores[features.variant] for features in sets), strict=True):
            layers = map(load_layer, folders, (features.layer for features in sets))
            yield np.asarray(sum(map(r_by_passage, layers))) / len(sets)

    for mapped_set in mapped_sets:
        place = layer_folder(intervals, mapped_set)
        write_intervals(channels, place, "r", list(r([mapped_set])), spread, as_correlation)
    folder.mkdir(parents=True, exist_ok=True)
    for name, (first, second) in pairs.items():
        differences = list(map(np.subtract, r(first), r(second)))
        write_intervals(channels, folder / name, "difference", differences, spread)
