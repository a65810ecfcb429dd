"""Paired differences between feature sets, and each model's best one, for one region."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
import scipy

from brainalign.core.feature_set import BEST, FeatureSet, context_order
from brainalign.stats.intervals import (
    Spread,
    as_correlation,
    held_out_choices,
    interval_columns,
    of_folds,
    within,
)


class Contrast(NamedTuple):
    name: str
    first: FeatureSet
    second: FeatureSet  # which is subtracted


Tables = Mapping[FeatureSet, np.ndarray]  # (subjects, folds) of one region and measure


def repeated_embeddings(tables: Tables) -> list[FeatureSet]:
    """A word embedding scores the same at each later context. An imported layer 0 may not."""
    firsts = {
        features.model: tables[features]
        for features in reversed(list(tables))
        if features.layer == 0
    }
    return [
        features
        for features, values in tables.items()
        if features.layer == 0
        and values is not firsts[features.model]
        and np.allclose(values, firsts[features.model], rtol=0, atol=1e-3, equal_nan=True)
    ]


def usual_contrasts(
    sets: Sequence[FeatureSet], repeats: Sequence[FeatureSet] = ()
) -> Iterator[Contrast]:
    """Layers and contexts against the first and the previous, and uniform against learned."""
    learned = [features for features in sets if features.attention == "learned"]
    contextual = [features for features in learned if features not in repeats]
    for name, fixed, among in (("layer", "context", learned), ("context", "layer", contextual)):
        series: dict[Any, list[FeatureSet]] = {}
        for current in sorted(among, key=lambda features: context_order(getattr(features, name))):
            series.setdefault((current.model, getattr(current, fixed)), []).append(current)
        for steps in series.values():
            for previous, current in pairwise(steps):
                for baseline in dict.fromkeys([steps[0], previous]):
                    yield Contrast(name, current, baseline)
    for current in sets:
        if current.attention == "uniform":
            yield Contrast("attention", current, current._replace(attention="learned"))


class Measured(NamedTuple):
    """One region's r or accuracy."""

    by_fold: Tables
    values: Tables  # (subjects, 1 + passages), as `estimate` takes them
    spread: Spread
    fold_shares: np.ndarray  # (subjects, folds, passages)
    fold_groups: np.ndarray  # (subjects,), as `held_out_choices` takes them
    is_r: bool

    @classmethod
    def over_folds(
        cls, by_fold: Tables, fold_groups: np.ndarray, is_cross_validated: bool
    ) -> "Measured":
        """For accuracy. A trial compares two passages, so only whole folds are apart."""
        values, spread = of_folds(np.array(list(by_fold.values())), is_cross_validated)
        if len(set(fold_groups)) > 1:  # What a passage does to all subjects would go unseen.
            spread = spread._replace(is_known=False)
        shares = spread.shares[:, None] * np.eye(spread.shares.shape[1])
        return cls(
            by_fold, dict(zip(by_fold, values, strict=True)), spread, shares, fold_groups, False
        )


def best_layers(
    measured: Measured, candidates: Sequence[FeatureSet]
) -> Iterator[tuple[FeatureSet, np.ndarray, dict[str, Any]]]:
    """For each model, the held-out scores of the layer and context that the rest chose."""
    learned = (features for features in candidates if features.attention == "learned")
    for model, members in groupby(learned, lambda features: features.model):
        sets = list(members)
        by_fold = np.array([measured.by_fold[features] for features in sets])
        choices = held_out_choices(by_fold, measured.fold_groups)
        is_chosen = choices >= 0
        if not is_chosen.any(axis=1).all():
            continue
        scores = np.where(is_chosen, np.take_along_axis(by_fold, choices[None], 0)[0], np.nan)
        # A passage deviates as the candidates do that were chosen for the folds that hold it.
        deviations = np.array([measured.values[features][:, 1:] for features in sets])
        deviations = deviations[choices, np.arange(len(choices))[:, None]]
        weights = measured.fold_shares * is_chosen[..., None]
        mixed = (weights * deviations).sum(axis=1) / np.maximum(weights.sum(axis=1), 1e-12)
        values = np.column_stack([np.nanmean(scores, axis=1), mixed])
        found = interval_columns(
            values, measured.spread, as_correlation if measured.is_r else within(0, 1)
        )
        found = {name: value.item() for name, value in found.items() if name != "p"}
        ((usual, count),) = Counter(choices[is_chosen].tolist()).most_common(1)
        row = {"model": model, "layer": sets[usual].layer, "context": sets[usual].context}
        row |= {"share_chosen": count / is_chosen.sum(), "held_out": found.pop("mean")}
        row |= {name: found.pop(name) for name in ("low", "high")}
        row |= {
            "highest": np.nanmean(by_fold, axis=2).mean(axis=1).max(),
            "n_candidates": len(sets),
        }
        yield FeatureSet(model, "learned", BEST, BEST), values, row | found


def between_models(best: Sequence[FeatureSet]) -> list[Contrast]:
    return [Contrast("model", *pair) for pair in combinations(best, 2)]


def contrast_rows(contrasts: Sequence[Contrast], measured: Measured) -> dict[str, np.ndarray]:
    """q is over the contrasts of one name."""
    columns = ["contrast", *FeatureSet._fields, *(f"{field}_b" for field in FeatureSet._fields)]
    cells = np.array([[name, *a, *b] for name, a, b in contrasts], object).reshape(-1, len(columns))
    values, widest = measured.values, 1 + measured.is_r
    differences = np.array([values[a] - values[b] for _, a, b in contrasts])
    differences = differences.reshape(len(contrasts), *next(iter(values.values())).shape)
    found = interval_columns(differences, measured.spread, within(-widest, widest))
    main = {"difference": found.pop("mean"), **{k: found.pop(k) for k in ("low", "high", "p")}}
    q = np.full(len(cells), np.nan)
    for name in set(cells[:, 0]):
        if (is_tested := (cells[:, 0] == name) & ~np.isnan(main["p"])).any():
            q[is_tested] = scipy.stats.false_discovery_control(main["p"][is_tested])
    return dict(zip(columns, cells.T, strict=True)) | main | {"q": q} | found
