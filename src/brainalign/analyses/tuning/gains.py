"""The gain in held-out r over the untuned layer and over each control."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.tuning.arguments import Compared
from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.io.npz import load_layer
from brainalign.io.tsv import write_tsv
from brainalign.models.tuned import SEARCH
from brainalign.stats.intervals import estimate
from brainalign.study.arguments import Group
from brainalign.study.by_passage import r_by_passage, spread_of
from brainalign.study.cohort import Cohort


def write_gains(
    *,
    group: Group,
    compared: Sequence[Compared],
    scores: Mapping[ModelVariant, Sequence[Path]],
    table: Path,
    means: Path,
    searches: Path,
) -> None:
    cohort, by_subject, by_group, epochs = Cohort(group), [], [], []
    for model in compared:
        gains = _Gains(cohort, model, scores)
        was_tuned_on = np.isin(group.subjects, model.subjects) & (model.tuning.target != "text")
        for at, side in enumerate(was_tuned_on):
            labels = {"target": model.tuning.target, "was_tuned_on": side}
            by_subject.append(cohort.rows(model.features, at, **labels, **gains.of([at])))
        for side in np.unique(was_tuned_on):
            members = np.flatnonzero(was_tuned_on == side).tolist()
            labels = {
                "target": model.tuning.target,
                "was_tuned_on": side,
                "n_subjects": len(members),
            }
            by_group.append(cohort.rows(model.features, None, **labels, **gains.of(members)))
        facts = json.loads((model.adapters / SEARCH).read_text())
        labels = {"model": model.features.model, "target": model.tuning.target}
        ending = {"n_channels": facts["n_channels"], "dataset": group.dataset}
        epochs += [labels | epoch | ending for epoch in facts["epochs"]]
    write_tsv(pd.concat(by_subject), table, unrounded=["p"])
    write_tsv(pd.concat(by_group), means, unrounded=["p"])
    write_tsv(pd.DataFrame(epochs), searches, unrounded=["learning_rate"])


class _Gains:
    def __init__(
        self, cohort: Cohort, model: Compared, scores: Mapping[ModelVariant, Sequence[Path]]
    ) -> None:
        def stored(features: FeatureSet) -> Iterator[dict[str, np.ndarray]]:
            return (load_layer(folder, features.layer) for folder in scores[features.variant])

        def r(features: FeatureSet) -> np.ndarray:
            """(regions, subjects, 1 + passages)"""
            means = [cohort.means(at, r_by_passage(s)) for at, s in enumerate(stored(features))]
            return np.stack(means, axis=1)

        self._tuned, self._untuned = r(model.features), r(model.untuned)
        self._controls = {
            target: r(model.features._replace(model=name))
            for target, name in model.controls.items()
        }
        self._shares = [score["passage_shares"] for score in stored(model.features)]

    def of(self, members: list[int]) -> dict[str, np.ndarray]:
        """The columns for the mean of these subjects, with a row for each region."""
        spread = spread_of([self._shares[at] for at in members], is_cross_validated=False)
        gain = estimate((self._tuned - self._untuned)[:, members], spread)
        untuned = estimate(self._untuned[:, members], spread).mean
        columns = {"r": untuned + gain.mean, "r_untuned": untuned}
        columns |= dict(zip(("gain", "low", "high", "p"), gain, strict=True))
        for target, control in self._controls.items():
            found = estimate((self._tuned - control)[:, members], spread)
            names = (f"over_{target}{suffix}" for suffix in ("", "_low", "_high"))
            columns |= dict(zip(names, found[:3], strict=True))
        return columns
