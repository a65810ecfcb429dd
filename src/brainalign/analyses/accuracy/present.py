"""The scores in the report: the first findings, the figures and the data's quality."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.analyses.accuracy.comparison import Choice, choose
from brainalign.analyses.accuracy.displayed import StoredScores
from brainalign.analyses.accuracy.facts import Facts
from brainalign.analyses.accuracy.methods import describe_atlas, describe_methods
from brainalign.core.feature_set import FEATURES
from brainalign.core.regions import FROM_AAL
from brainalign.io.provenance import PROVENANCE
from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page, Rank
from brainalign.report.selection import rows_of_region
from brainalign.report.sensors import as_picked, patients_apart, peak_findings
from brainalign.report.wording import place_text, voxel_set
from brainalign.study.settings import Config

_OPEN_SENSOR_FIGURES = 2
_CAPTIONS = {
    "word_vs_context": "Where the word embedding alone predicts the recordings, where the "
    "representation with context does, and where both do (the paper's Figure 2).",
    "explained_by_region": "The percentage of each region's channels that the word embedding, "
    "context or both explain, found in each subject and then averaged (the paper's Figure 3).",
    "regions": "Accuracy in each region, for the representations that are compared and for every "
    "layer.",
    "layer_by_context": "Accuracy and correlation by layer, with a line for each context.",
    "accuracy_by_context": "Accuracy as the context grows, with a line for each layer (the paper's "
    "Figure 4).",
    "change_from_layer_1": "Each layer's accuracy less that of layer 1 at the same context, taken "
    "in each subject (the paper's Figure 5).",
}
_QUALITY = {
    "subject": "Subject",
    "n_samples": "Samples",
    "n_runs": "Runs",
    "n_folds": "Folds scored",
    "n_channels": "Channels scored",
    "n_constant": "Left out: constant",
    "n_nan": "Left out: NaN",
    "n_words": "Words",
    "n_words_uncovered": "Not covered",
    "n_words_interpolated": "Interpolated",
}


def present(
    page: Page,
    *,
    tables: Mapping[str, Path],
    sensor_figures: Sequence[Sequence[Path]],
    figures: Mapping[str, Sequence[Path]],
    scores: StoredScores,
    embeddings: Sequence[Path],
    config: Config,
    facts: Facts,
) -> None:
    read = {name: read_tsv(path) for name, path in tables.items()}
    figure_keys = config.figures
    q = config.significance.q
    choices = choose(read["group"], figure_keys.layer, figure_keys.context)
    page.voxels = figure_keys.voxels
    page.chosen = pd.DataFrame(
        [(c.model, "learned", c.layer, c.context) for c in choices], columns=FEATURES
    )
    is_too_narrow = read["scores"]["n_channels"].max() < 1 / q

    page.q, page.n_subjects = (
        q,
        int(rows_of_region(read["group"], figure_keys.voxels)["n_subjects"].max()),
    )
    page.layered = set(read["group"].query("layer > 0")["model"])
    is_blind = is_too_narrow and config.significance.rule == "paper"
    test = "" if is_blind else config.significance.test_name
    page.findings += _findings(page, read["group"], read["scores"], choices, test)
    if sensor_figures:
        learned = read["sensors"].query("attention == 'learned'")
        learned = patients_apart(learned) if facts.is_implanted else learned
        peaks = peak_findings(learned, "model", "accuracy", "accuracy")
        page.findings[:0] = peaks
        page.headline(Rank.DESCRIPTION, as_picked(max(peaks, key=peaks.__getitem__)))
    for at, files in enumerate(sensor_figures):
        fold = "The sensors of further models" * (at >= _OPEN_SENSOR_FIGURES)
        page.show_figure(files, "Accuracy by location and time.", fold=fold)
    for name, files in figures.items():
        rows = read_tsv(files[-1])
        if len(rows) and not (name == "layer_by_context" and rows["model"].is_unique):
            page.show_figure(files, _CAPTIONS[name])
    page.sections |= _quality(read)

    describe_methods(page, config, facts, read["quality"], is_too_narrow)
    if (read["group"]["region_source"] == FROM_AAL).any():
        describe_atlas(page)
    page.seeds.append(f"scoring.seed {config.scoring.seed}")
    for stage, folders in {"Embedding": embeddings, "Ridge": chain(*scores.values())}.items():
        page.software += [(stage, (folder / PROVENANCE).read_text()) for folder in folders]


def _findings(
    page: Page, group: pd.DataFrame, scores: pd.DataFrame, choices: Sequence[Choice], test: str
) -> Iterator[str]:
    learned = rows_of_region(group, page.voxels).query("attention == 'learned'")
    whole = rows_of_region(scores, page.voxels).query("attention == 'learned' and n_channels > 0")
    for choice in choices:
        rows = learned[learned["model"] == choice.model]
        best = rows.loc[rows["accuracy"].idxmax()]
        sentence = f"Over {voxel_set(rows)}, {choice.model} "
        if len(rows) > 1:
            sentence += f"has its highest accuracy {place_text(best)}, with {_score(best)}."
        else:
            sentence += f"has {_score(best)}."
        if choice.has_embedding and best["layer"] > 0:
            sentence += f" Its word embedding has {_score(rows[rows['layer'] == 0].iloc[0])}."
        same = (whole["model"] == choice.model) & (whole["layer"] == choice.layer)
        at_context = whole[same & (whole["context"] == choice.context)]
        yield sentence + (
            _significant(at_context, page.name_of(at_context.iloc[0]), test) if test else ""
        )


def _score(row: Any) -> str:
    error = "" if pd.isna(row["accuracy_sem"]) else f" ± {row['accuracy_sem']:.3f}"
    return f"an accuracy of {row['accuracy']:.3f}{error} and r = {row['r']:.3f}"


def _significant(rows: pd.DataFrame, name: str, test: str) -> str:
    if not (n_with_any := (rows["n_significant"] > 0).sum()):
        return f" For {name}, no channel passes {test}."
    share = (rows["n_significant"] / rows["n_channels"]).mean()
    text = f" For {name}, {share:.1%} of the channels pass {test}"
    if len(rows) == 1:
        return f"{text}."
    who = (
        "every subject has"
        if n_with_any == len(rows)
        else f"{n_with_any} of the {len(rows)} subjects {'has' if n_with_any == 1 else 'have'}"
    )
    return f"{text}, and {who} some."


def _quality(read: Mapping[str, pd.DataFrame]) -> dict[str, Any]:
    counts = read["quality"][list(_QUALITY)].astype(str).to_numpy().tolist()
    by_model = read["penalties"].groupby("model", sort=False)[["at_lowest", "at_highest"]]
    shares = [
        [str(name), *(f"{x:.1%}" for x in shares)]
        for name, shares in by_model.agg(["mean", "max"]).iterrows()
    ]
    empty = read["regions"].query("n_scored == 0").groupby("region", sort=False)["subject"]
    return {
        "quality": [list(_QUALITY.values()), *counts],
        "penalties": [
            ["Model", "At the lowest: mean", "most", "At the highest: mean", "most"],
            *shares,
        ],
        "empty_regions": [f"{region} ({', '.join(subjects)})" for region, subjects in empty],
    }
