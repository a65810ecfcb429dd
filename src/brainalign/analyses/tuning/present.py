"""The figure of the gains, and the tuning's part of the report."""

import json
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from brainalign.analyses.tuning.arguments import Compared
from brainalign.core.spelling import counted, listed
from brainalign.io.tsv import read_tsv
from brainalign.models.tuned import SEARCH
from brainalign.report.canvas import new_panels, write_figure
from brainalign.report.page import Page, Rank
from brainalign.report.selection import rows_of_region
from brainalign.report.style import PALETTE, REFERENCE_STYLE, legend_beside, without_frame
from brainalign.report.wording import dataset_title, interval_text, voxel_set

_MOST_SUBJECTS = 12  # in the figure
_TARGETS = {
    "recordings": "the recordings",
    "shifted": "recordings that were rotated in time",
    "text": "the text alone",
}
_COLUMNS = {
    "subject": ("Subject", "{}"),
    "tuned_on": ("Tuned on", "{}"),
    "r": ("r", "{:.3f}"),
    "gain": ("Gain", "{:+.3f}"),
    "low": ("95% from", "{:+.3f}"),
    "high": ("to", "{:+.3f}"),
    "over_shifted": ("Over shifted", "{:+.3f}"),
    "over_text": ("Over text", "{:+.3f}"),
}
_LANGUAGE_COLUMNS = {
    "test": ("Test", "{}"),
    "untuned": ("Untuned", "{:.3f}"),
    "change": ("Change", "{:+.3f}"),
    "low": ("95% from", "{:+.3f}"),
    "high": ("to", "{:+.3f}"),
    "gain": ("Conditions that gain", "{:.0f}"),
    "loss": ("Conditions that lose", "{:.0f}"),
}
_LORA = "Hu, E. J., et al. (2022). LoRA: Low-rank adaptation of large language models. ICLR."


def draw(*, table: Path, language: Path | None, voxels: str, files: Sequence[Path]) -> None:
    rows = rows_of_region(read_tsv(table).assign(n_subjects=1), voxels).drop(columns="n_subjects")
    drawn = rows[rows["subject"].isin(rows["subject"].unique()[:_MOST_SUBJECTS])]
    measure = f"Gain in r over {voxel_set(rows)}; open circles were tuned on"
    panels = [(drawn.assign(change=drawn["gain"], label=drawn["subject"]), measure)]
    if language:
        tests = _totals(read_tsv(language))
        is_perplexity = tests["test"].str.endswith("perplexity")
        scale = np.where(is_perplexity, 100 / tests["untuned"], 100)
        tests[["change", "low", "high"]] *= scale[:, None]
        tests = tests.assign(label=tests["test"], was_tuned_on=False)
        panels += [
            (tests[is_perplexity], "Change in percent; lower is better"),
            (tests[~is_perplexity], "Change in accuracy, in percentage points"),
        ]
    panels = [panel for panel in panels if len(panel[0])]
    heights = [0.55 + 0.11 * len(values) + 0.1 * values["label"].nunique() for values, _ in panels]
    figure, grid = new_panels(
        0.5 + sum(heights), len(panels), height_ratios=np.subtract(heights, 0.45)
    )
    models = list(rows["model"].unique())
    for axes, (values, measure) in zip(grid[:, 0], panels, strict=True):
        _draw_intervals(axes, values, models)
        axes.set_xlabel(measure)
    legend_beside(grid[0, 0])
    more = f"\nThe first {_MOST_SUBJECTS} subjects; the table has all" * (len(drawn) < len(rows))
    title = dataset_title(rows["dataset"].iloc[0])
    figure.suptitle(f"{title}: tuned against untuned, with 95% intervals{more}")
    write_figure(figure, rows, files)


def _draw_intervals(axes: Axes, rows: pd.DataFrame, models: Sequence[str]) -> None:
    labels = list(rows["label"].unique())
    for number, model in enumerate(models):
        of_model, colour = rows[rows["model"] == model], PALETTE[number % len(PALETTE)]
        places = of_model["label"].map(labels.index) + 0.8 * ((number + 0.5) / len(models) - 0.5)
        axes.hlines(places, of_model["low"], of_model["high"], colour)
        faces = np.where(of_model["was_tuned_on"], "white", colour)
        axes.scatter(of_model["change"], places, 14, faces, edgecolors=colour, zorder=3)
        axes.plot([], [], "o-", markersize=3.5, color=colour, label=model)
    axes.axvline(0, **REFERENCE_STYLE)
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    without_frame(axes)


def present(
    page: Page,
    *,
    table: Path,
    means: Path,
    compared: Sequence[Compared],
    language: Path | None,
    figure: Sequence[Path],
) -> None:
    groups = page.main_rows(read_tsv(means))
    tests = _totals(read_tsv(language)) if language else pd.DataFrame({"model": []})
    controls = {name for model in compared for name in model.controls.values()}
    for model in compared:
        name = model.features.model
        # Those who had no part in it come first, since they show whether the gain transfers.
        sentences = [_gain(row, model) for row in groups if row["model"] == name]
        if name not in controls and sentences:
            page.headline(Rank.OWN_QUESTION, sentences[0])
        changes = list(_changes(tests[tests["model"] == name]))
        page.findings += [*sentences, *[f"For {name}, {listed(changes)}."] * bool(changes)]
        facts = json.loads((model.adapters / SEARCH).read_text())
        page.describe("tuning", _method(model, facts), cites=[_LORA])
        page.seeds.append(f"models.{name}.seed {model.tuning.seed}")
        page.software.append(("Tuning", facts["provenance"]))
    if any(model.tuning.target != "text" for model in compared):
        page.describe(
            "tuning",
            "The loss on recordings was the negative mean r of a ridge regression, which was "
            "fitted anew before each epoch, and never to the samples that it predicted. The test "
            "runs had no part in the tuning or in any of its choices.",
        )
    rows = pd.DataFrame(page.main_rows(every := read_tsv(table)), columns=every.columns)
    rows = rows.assign(name=rows["model"], tuned_on=np.where(rows["was_tuned_on"], "yes", "no"))
    columns = {name: column for name, column in _COLUMNS.items() if name in rows}
    note = "Each gain is in r on the test runs, over the same layer of the untuned network."
    page.show_table("Tuning", rows, columns, note, table, True, page.other_regions(every))
    if language:
        note = "Lower perplexity and higher accuracy are better."
        rows = tests.assign(name=tests["model"])
        page.show_table("Language after tuning", rows, _LANGUAGE_COLUMNS, note, language)
    page.show_figure(
        figure,
        "What tuning changes. A gain that is due to the brain holds for subjects who were not "
        "tuned on, and is larger than that of the controls.",
        is_main=True,
    )


def _totals(rows: pd.DataFrame) -> pd.DataFrame:
    """Each test's first row, which is over all its items, and how many conditions have changed."""
    is_total = ~rows.duplicated(["model", "test"])
    verdicts = {name: (rows["verdict"] == name) & ~is_total for name in ("gain", "loss")}
    counts = rows.assign(**verdicts).groupby(["model", "test"])[list(verdicts)].transform("sum")
    return rows.join(counts[~rows["test"].str.endswith("perplexity")])[is_total].copy()


def _gain(row: Mapping[str, Any], model: Compared) -> str:
    who = counted(row["n_subjects"], "subject")
    if model.tuning.target != "text":
        who += " whose recordings were " + ("used" if row["was_tuned_on"] else "not used")
    rivals = [target for target in model.controls if not row[f"over_{target}_low"] > 0]
    verdict = "so no gain is shown"
    if row["low"] > 0 and model.controls:
        beaten = "and not clearly more than" if rivals else "and more than"
        verdict = (
            f"{beaten} tuning on {' or on '.join(_TARGETS[t] for t in rivals or model.controls)}"
        )
    return (
        f"In {who}, tuning {model.untuned.model} on {_TARGETS[model.tuning.target]} "
        f"({model.features.model}) changes r from {row['r_untuned']:.3f} "
        f"by {row['gain']:+.3f}{interval_text(row['low'], row['high'], 3)}"
        + (f", {verdict}." if model.controls or not row["low"] > 0 else ".")
    )


def _changes(tests: pd.DataFrame) -> Iterator[str]:
    for row in tests.to_dict("records"):
        verdict = f"a {row['verdict']}" if isinstance(row["verdict"], str) else "no clear change"
        if row["test"].endswith("perplexity"):
            yield f"{row['test']} goes from {row['untuned']:.1f} to {row['tuned']:.1f} ({verdict})"
        elif row["n"]:
            yield (
                f"accuracy on {row['test']} goes from {row['untuned']:.1%} to {row['tuned']:.1%} "
                f"({verdict})"
            )


def _method(model: Compared, facts: Mapping[str, Any]) -> str:
    (chosen,) = (epoch for epoch in facts["epochs"] if epoch["is_chosen"])
    tuning, what = model.tuning, _TARGETS[model.tuning.target]
    if tuning.target != "text":
        what += f", in {counted(facts['n_channels'], 'channel')} of {listed(model.subjects)}"
        what += f", with the language-model loss at a weight of {tuning.text_weight:g}" * bool(
            tuning.text_weight
        )
    choice = "All training runs were used."
    if tuning.validation:
        is_worse = chosen["validation"] <= facts["epochs"][0]["validation"]
        choice = (
            f"This setting and epoch {chosen['epoch']} did best on the {facts['held_out']:.0%} "
            "of the training samples that were held out"
            f"{', but no better than the untuned network' * is_worse}."
        )
    return (
        f"For {model.features.model}, the first {counted(model.features.layer, 'block')} of "
        f"{model.untuned.model} got adapters of rank {chosen['rank']} (Hu et al., 2022), which "
        f"were trained on {what}, for {counted(tuning.epochs, 'epoch')} of Adam at a peak learning "
        f"rate of {chosen['learning_rate']:g}. {choice}"
    )
