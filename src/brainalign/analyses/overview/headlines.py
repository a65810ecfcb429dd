"""The sentences that open the report: the best model, what it beats, and what backs that."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from brainalign.core.feature_set import FEATURES
from brainalign.core.spelling import counted
from brainalign.report.wording import interval_text, layer_text, voxel_set


@dataclass(frozen=True)
class Headlines:
    tables: Mapping[str, pd.DataFrame]  # the rows of the region that the findings are about
    chosen: pd.DataFrame  # each model's feature set in the figures, which no score has chosen
    q: float

    @cached_property
    def ranking(self) -> pd.DataFrame:
        """With a single fold nothing is held out from the choice, so the highest r stands in."""
        learned = self.tables["group"].query("attention == 'learned'").dropna(subset="r")
        highest = learned.loc[learned.groupby("model", sort=False)["r"].idxmax()]
        highest = highest.assign(
            held_out=highest["r"], low=float("nan"), high=float("nan"), is_picked=True
        )
        highest["n_candidates"] = highest["model"].map(learned["model"].value_counts())
        held_out = self.tables["best_layers"].query("measure == 'r'")
        held_out = held_out.assign(attention="learned", is_picked=False)
        rows = pd.concat([held_out, highest] if len(held_out) else [highest])
        rows = rows.drop_duplicates("model").astype({"layer": int})
        return rows.sort_values("held_out", ascending=False, kind="stable")

    @property
    def best(self) -> pd.Series:
        return self.ranking.iloc[0]

    @property
    def shown(self) -> pd.Series:
        return self.chosen[self.chosen["model"] == self.best["model"]].iloc[0]

    def best_model(self) -> Iterator[str]:
        best, group, n_models = self.best, self.tables["group"], len(self.ranking)
        has_choice = best["n_candidates"] > 1
        who = best["model"] if has_choice else self._name(best)
        rank = f" By this measure it is the best of {n_models} models." * (n_models > 1)
        yield (
            f"Over {voxel_set(group)}, {who} reaches a mean r of {best['held_out']:.3f}"
            f"{interval_text(best['low'], best['high'], 3)} on held-out data.{rank}"
        )
        if has_choice and best["is_picked"]:
            yield f"That is {self._name(best)}, which was picked for this r, so the r is too high."
        elif has_choice:
            yield (
                "Its layer and context were chosen on other data. The commonest choice was "
                f"{self._name(best)}, whose own r is {self._r(best):.3f}."
            )
        if (group["attention"] == "uniform").any():
            yield "Layers with uniform attention are not counted."
        if pd.isna(best["low"]):
            yield "There are too few folds for an interval."

    def backing(self) -> str:
        tested = self.tables.get("time_shift_group")
        if tested is None or not len(tested := tested[tested["model"] == self.best["model"]]):
            return "No calibrated test of this r was run."
        if len(same := tested[_is_same(tested, self.best)]):
            row = same.iloc[0]
            verdict = "backs" if row["q"] <= self.q else "does not back"
            numbers = f"p = {row['p']:.2g}, q = {row['q']:.2g}"
            return f"The calibrated time-shift test {verdict} it ({numbers})."
        return (
            "That choice was not tested. The calibrated time-shift test backs "
            f"{(tested['q'] <= self.q).sum()} of the model's "
            f"{counted(len(tested), 'other tested layer')}."
        )

    def against_next_model(self) -> Iterator[str]:
        r = self.ranking[:2].set_index("model")["held_out"]
        rows = self.tables["contrasts"].query("contrast == 'model' and measure == 'r'")
        for _, row in rows[rows["model"].isin(r.index) & rows["model_b"].isin(r.index)].iterrows():
            yield f"The model {self._comparison(row, r.to_dict())}"

    def against_embedding(self, embedded: Collection[str]) -> Iterator[str]:
        """embedded: the models whose layer 0 is a word embedding."""
        shown = self.shown
        rows = self.tables["contrasts"].query("contrast == 'layer' and measure == 'r'")
        rows = rows[_is_same(rows, shown) & (rows["layer_b"].astype(str) == "0")]
        lowest = "the word embedding" if shown["model"] in embedded else "layer 0"
        for _, row in rows.iterrows():
            sides = {self._name(shown): self._r(shown), lowest: self._r({**shown, "layer": 0})}
            text = self._comparison(row, sides)
            yield text[0].upper() + text[1:]

    def beyond_controls(self) -> Iterator[str]:
        for row in self._nearest_to_best(self.tables.get("controls_group")):
            beyond = f"Beyond its controls ({row['controls']}), {self._name(row)}"
            interval = interval_text(row["unique_low"], row["unique_high"], 4)
            if row["unique_low"] > 0:
                yield f"{beyond} adds an R² of {row['unique']:.4f}{interval}, which is above 0."
            else:
                change = f"R² changes by {row['unique']:+.4f}{interval}"
                yield f"{beyond} is not shown to add anything: {change}."

    def share_of_ceiling(self, has_repeats: bool) -> Iterator[str]:
        rows = self.tables.get("ceiling_group")
        start = "In the channels and runs whose repeats agree, the" if has_repeats else "The"
        for row in self._nearest_to_best(None if rows is None else rows.dropna(subset="ratio")):
            yield (
                f"{start} noise ceiling is r = {row['ceiling']:.3f}, and {self._name(row)} reaches "
                f"{row['ratio']:.0%} of it. This share has no interval, and is not tested."
            )

    def _nearest_to_best(self, rows: pd.DataFrame | None) -> list[pd.Series]:
        """The best layer's row, or else one of its model, or else the first."""
        if rows is None or not len(rows):
            return []
        nearness = 1 * (rows["model"] == self.best["model"]) + _is_same(rows, self.best)
        return [rows.iloc[int(nearness.argmax())]]

    def _comparison(self, row: pd.Series, sides: Mapping[str, float]) -> str:
        """From a contrast's row, and the r of its two sides under their names."""
        (better, high_r), (worse, low_r) = sorted(sides.items(), key=lambda own: -own[1])
        sign = 1 if row["difference"] >= 0 else -1
        low, high = sorted([sign * row["low"], sign * row["high"]])
        difference = abs(row["difference"])
        digits = 3 if difference >= 0.001 else 4
        size = f"{worse} (r = {high_r:.{digits}f} against {low_r:.{digits}f})."
        gap = f"The difference is {difference:.{digits}f}{interval_text(low, high, digits)}"
        if pd.isna(low):
            return f"{better} scores above {size} There are too few folds to test this."
        if low <= 0:
            return f"{better} scores above {size} {gap}, so it may be chance."
        if row["q"] <= self.q:
            return f"{better} predicts better than {size} {gap}, and a paired test backs it."
        return (
            f"{better} scores above {size} {gap}. Among so many comparisons, that may still be "
            f"chance (q = {row['q']:.2g})."
        )

    def _name(self, row: Any) -> str:
        group = self.tables["group"]
        has_layers = group["layer"][group["model"] == row["model"]].any()
        return layer_text(row) if has_layers else str(row["model"])

    def _r(self, features: Any) -> float:
        group = self.tables["group"]
        return float(group["r"][_is_same(group, features)].iloc[0])


def _is_same(rows: pd.DataFrame, features: Any) -> pd.Series:
    return rows[FEATURES].astype(str).eq([str(features[key]) for key in FEATURES]).all(axis=1)
