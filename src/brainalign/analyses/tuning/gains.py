"""The gain in held-out r over the untuned layer and over each control."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.tuning.arguments import Compared
from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.io.tsv import write_tsv
from brainalign.models.tuned import SEARCH
from brainalign.stats.intervals import estimate
from brainalign.study.arguments import Group
from brainalign.study.by_passage import difference_columns, r_by_region, stored_spread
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
        def r(features: FeatureSet) -> np.ndarray:
            return r_by_region(cohort, scores[features.variant], features.layer)

        self._tuned, self._untuned = r(model.features), r(model.untuned)
        self._controls = {
            target: r(model.features._replace(model=name))
            for target, name in model.controls.items()
        }
        self._spread = stored_spread(scores[model.features.variant], model.features.layer, False)

    def of(self, members: list[int]) -> dict[str, np.ndarray]:
        """The columns for the mean of these subjects, with a row for each region."""
        spread = self._spread.among(members)
        gain = estimate((self._tuned - self._untuned)[:, members], spread)
        untuned = estimate(self._untuned[:, members], spread).mean
        columns = {"r": untuned + gain.mean, "r_untuned": untuned}
        columns |= dict(zip(("gain", "low", "high", "p"), gain, strict=True))
        for target, control in self._controls.items():
            lead = (self._tuned - control)[:, members]
            columns |= difference_columns(f"over_{target}", lead, spread)
        return columns
