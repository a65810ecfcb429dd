"""The loss in r when a property is taken out of a layer, beside that for random features."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from brainalign.core.feature_set import FeatureSet
from brainalign.core.spelling import listed
from brainalign.models.residual import Residual
from brainalign.study.arguments import Group
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.task import Needs, Task, call

if TYPE_CHECKING:
    from brainalign.report.page import Page

_TITLES = {
    "r_whole": "r of the whole",
    "r": "r of the residual",
    "loss": "Loss",
    "random_loss": "Loss for random features",
    "excess": "Excess loss",
    "excess_low": "From",
    "excess_high": "To",
}


class Removal(NamedTuple):
    whole: FeatureSet
    without: str
    scores: Sequence[Sequence[Path]]  # by subject, of the whole, the residual and the random sets


def plan(planner: EncodingPlan) -> None:
    study, removals = planner.study, {}
    for name, model in study.models.items():
        if isinstance(model.settings, Residual):
            (variant,) = model.variants
            whole, *removed = planner.designs.sources(variant.at(0))
            seed, draws = model.settings.seed, range(model.settings.random_sets)
            controls = (planner.designs.at_random(variant, seed, number) for number in draws)
            variants = whole.variant, variant, *controls
            scores = list(planner.of_subjects(planner.scores, variants).values())
            names = listed(dict.fromkeys(features.model for features in removed))
            removals[name] = Removal(whole, names, scores)
    if removals:
        work = call(
            f"{__name__}:write_losses",
            group=planner.group,
            removals=removals,
            is_cross_validated=planner.is_cross_validated,
        )
        writes = {"table": study.table("residuals"), "means": study.table("residuals_group")}
        study.add(Task("residuals", work, writes, needs=Needs(700)))
        study.report_parts.append(call(f"{__name__}:present", means=writes["means"]))


def write_losses(
    *,
    group: Group,
    removals: Mapping[str, Removal],
    is_cross_validated: bool,
    table: Path,
    means: Path,
) -> None:
    import numpy as np
    import pandas as pd
    from scipy import stats

    from brainalign.io.tsv import write_tsv
    from brainalign.stats.intervals import LEVEL, estimate
    from brainalign.study.by_passage import difference_columns, r_by_region, stored_spread
    from brainalign.study.cohort import Cohort

    cohort, by_subject, by_group = Cohort(group), list[pd.DataFrame](), list[pd.DataFrame]()
    for name, (whole, without, scores) in removals.items():
        layers = ((folders, 0 if at else whole.layer) for at, folders in enumerate(scores))
        every = np.array([r_by_region(cohort, *stored) for stored in layers])
        spread = stored_spread(scores[1], 0, is_cross_validated)
        labels = {"model": name, "of": whole.model, "layer": whole.layer, "without": without}
        for subject in (*range(len(group.subjects)), None):
            members = slice(None) if subject is None else slice(subject, subject + 1)
            entire, residual, *draws = every[:, :, members]
            random, n = np.mean(draws, axis=0), len(draws)
            among = spread.among(members)
            columns = {"r_whole": estimate(entire, among).mean, "r": estimate(residual, among).mean}
            columns |= difference_columns("loss", entire - residual, among)
            columns |= difference_columns("random_loss", entire - random, among)
            excess = estimate(random - residual, among)
            # The property is itself one draw, and draws differ by what they fit by chance.
            spread_of_draws = estimate(np.array(draws), among).mean.std(axis=0, ddof=1)
            by_chance = stats.t.ppf((1 + LEVEL) / 2, n - 1) * spread_of_draws * np.sqrt(1 + 1 / n)
            margin = np.hypot(excess.high - excess.mean, by_chance)
            columns["excess"] = excess.mean
            columns |= {"excess_low": excess.mean - margin, "excess_high": excess.mean + margin}
            rows = cohort.rows(None, subject, **labels, **columns)
            (by_group if subject is None else by_subject).append(rows)
    write_tsv(pd.concat(by_subject), table)
    write_tsv(pd.concat(by_group), means)


def present(page: "Page", *, means: Path) -> None:
    from brainalign.io.tsv import read_tsv
    from brainalign.report.page import Rank
    from brainalign.report.wording import interval_text, over

    group = read_tsv(means)
    for row in page.main_rows(group):
        interval = interval_text(row["excess_low"], row["excess_high"], 3)
        verdict = (
            "Random features cost less"
            if row["excess_low"] > 0
            else "It is not shown that random features cost less"
        )
        finding = (
            f"{over(row)}, taking {row['without']} out of {row['of']} changes r from "
            f"{row['r_whole']:.3f} to {row['r']:.3f}. {verdict}: the excess loss is "
            f"{row['excess']:.3f}{interval}."
        )
        page.conclude(Rank.OWN_QUESTION, finding)
    columns = {"region": ("Region", "{}")} | {k: (title, "{:.3f}") for k, title in _TITLES.items()}
    note = "The excess is the loss beyond that from taking out as many random features."
    page.show_table("Residuals", group.assign(name=group["model"]), columns, note, means)
    page.describe(
        "evidence",
        "Each residual's loss in r was compared with that from regressing out as many random "
        "columns, which were the removed ones with random Fourier phases. The interval of the "
        "excess also allowed for how several such sets differed.",
    )
