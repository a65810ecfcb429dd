"""The sentences that open the report: the best model, what it beats, and what backs that.

One family-wise test guards them all. A model that does not pass it is not said to beat anything,
so a study of noise seldom opens with a finding, however many layers it has.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from brainalign.analyses.ceiling.present import ceiling_text
from brainalign.analyses.contrasts.present import comparison
from brainalign.analyses.controls.present import controls_text, gain_text
from brainalign.core.feature_set import FEATURES
from brainalign.report.page import Page
from brainalign.report.wording import interval_text, voxel_set


@dataclass(frozen=True)
class Headlines:
    tables: Mapping[str, pd.DataFrame]  # the rows of the region that the findings are about
    page: Page

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """With a single fold nothing is held out from the choice, so the highest r stands in."""
        learned = self.tables["group"].query("attention == 'learned'").dropna(subset="r")
        highest = learned.loc[learned.groupby("model", sort=False)["r"].idxmax()]
        highest = highest.assign(
            held_out=highest["r"], low=highest["r_low"], high=highest["r_high"], is_picked=True
        )
        highest["n_candidates"] = highest["model"].map(learned["model"].value_counts())
        held_out = self.tables["best_layers"].query("measure == 'r'")
        held_out = held_out.assign(attention="learned", is_picked=False)
        rows = pd.concat([held_out, highest] if len(held_out) else [highest])
        rows = rows.drop_duplicates("model").astype({"layer": int})
        return rows.sort_values("held_out", ascending=False, kind="stable")

    @cached_property
    def best(self) -> pd.Series:
        """Of the models that have controls, if any has. The others are controls themselves."""
        controlled = self.tables.get("controls_group", self.ranking)["model"]
        return self.ranking.iloc[int(self.ranking["model"].isin(controlled).argmax())]

    @property
    def shown(self) -> pd.Series:
        chosen = self.page.chosen
        return chosen[chosen["model"] == self.best["model"]].iloc[0]

    @cached_property
    def test(self) -> pd.Series | None:
        tested = self.tables.get("time_shift_group")
        if tested is None or not len(same := tested[_is_same(tested, self.best)]):
            return None
        return same.iloc[0]

    @property
    def is_refuted(self) -> bool:
        return self.test is not None and not self.test["p_familywise"] <= self.page.q

    @cached_property
    def control(self) -> pd.Series | None:
        return self._nearest_to_best(self.tables.get("controls_group"))

    def first_finding(self) -> str:
        best, has_choice = self.best, self.best["n_candidates"] > 1
        who = f"the best layer of {best['model']}" if has_choice else self.page.name_of(best)
        start = (
            f"Over {voxel_set(self.tables['group'])}, {who} predicts held-out data at "
            f"r = {best['held_out']:.3f}{interval_text(best['low'], best['high'], 3)}"
        )
        if (control := self.control) is None:
            return f"{start}, {self._backing()}."
        if self.is_refuted:
            rivals = controls_text(control)
            return f"{start}, {self._backing()}, so it is not shown to add anything to {rivals}."
        name = self.page.name_of(control) if has_choice else "it"
        return f"{start}, {self._backing()}, and {name} {gain_text(control, self.page.q)}."

    def choice_of_layer(self) -> Iterator[str]:
        best, name = self.best, self.page.name_of(self.best)
        if best["n_candidates"] == 1 or self.is_refuted:
            return
        if best["is_picked"]:
            yield f"That layer is {name}, and its r runs high, since it was picked for that r."
        else:
            group = self.tables["group"]
            yield (
                f"That layer was chosen on other data than those that score it, and was most often "
                f"{name}, whose own r is {group['r'][_is_same(group, best)].iloc[0]:.3f}."
            )

    def against_next_model(self) -> Iterator[str]:
        others = self.ranking[self.ranking["model"] != self.best["model"]]
        pair = {self.best["model"], *others["model"][:1]}
        rows = self.tables["contrasts"].query("contrast == 'model' and measure == 'r'")
        for _, row in rows[rows["model"].isin(pair) & rows["model_b"].isin(pair)].iterrows():
            sides = (f"the model {row[key]}" for key in ("model", "model_b"))
            yield from self._comparison(row, *sides)

    def against_embedding(self, embedded: Collection[str]) -> Iterator[str]:
        """embedded: the models whose layer 0 is a word embedding."""
        rows = self.tables["contrasts"].query("contrast == 'layer' and measure == 'r'")
        rows = rows[_is_same(rows, self.shown) & (rows["layer_b"].astype(str) == "0")]
        lowest = "the word embedding" if self.shown["model"] in embedded else "layer 0"
        for _, row in rows.iterrows():
            yield from self._comparison(row, self.page.name_of(self.shown), lowest)

    def share_of_ceiling(self, has_repeats: bool) -> Iterator[str]:
        if (row := self._nearest_to_best(self.tables.get("ceiling_group"))) is not None:
            yield ceiling_text(row, self.page.name_of(row), has_repeats)

    def _backing(self) -> str:
        if self.test is None:
            return "which was not tested"
        count = len(self.tables["time_shift_group"])
        among = f", allowing for the choice among {count} feature sets" * (count > 1)
        verdict = "does not pass" if self.is_refuted else "passes"
        return f"which {verdict} the time-shift test (p = {self.test['p_familywise']:.2g}{among})"

    def _comparison(self, row: pd.Series, first: str, second: str) -> Iterator[str]:
        if not self.is_refuted:
            text = comparison(row, first, second, self.page.q)
            yield text[0].upper() + text[1:]

    def _nearest_to_best(self, rows: pd.DataFrame | None) -> pd.Series | None:
        """The best layer's row, or else one of its model."""
        if rows is None or not len(rows := rows[rows["model"] == self.best["model"]]):
            return None
        return rows.iloc[int(_is_same(rows, self.best).argmax())]


def _is_same(rows: pd.DataFrame, features: Any) -> pd.Series:
    return rows[FEATURES].astype(str).eq([str(features[key]) for key in FEATURES]).all(axis=1)
