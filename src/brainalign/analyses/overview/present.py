"""The opening of the report: its findings, the models' ranking, and what the study lacks."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from brainalign.analyses.overview.depth import MOST_BANDS
from brainalign.analyses.overview.headlines import Headlines
from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page, Rank

_COLUMNS = {
    "layer": ("Layer", "{}"),
    "context": ("Context", "{}"),
    "held_out": ("r", "{:.3f}"),
    "low": ("95% from", "{:.3f}"),
    "high": ("to", "{:.3f}"),
}
_HELD_OUT = "They were chosen on other data than those that score them. The commonest is named."
_AS_GIVEN = "Each model has one layer and context, so none was chosen."
_PICKED = "They were picked for having the highest r, so that r is too high."
_CAPTION = "Every model's r by the depth of its layers."
_BANDS = " Bands show the standard error over subjects."
_ON_REPEATS = " The ceiling is that of the channels whose repeats agree, but each r is of all."


def present(
    page: Page,
    *,
    tables: Mapping[str, Path],
    figure: Sequence[Path] | None,
    q: float,
    controls: Sequence[str],
    embedded: Sequence[str],
    has_repeats: bool,
    tests_lags: bool,
) -> None:
    """controls: those to suggest. embedded: the models whose layer 0 is a word embedding."""
    read = {name: read_tsv(path) for name, path in tables.items()}
    read = {name: own[own["region"] == page.voxels] for name, own in read.items()}
    found = Headlines(read, page.chosen, q)
    backing = found.backing()
    if tests_lags and "time_shift_group" not in read:
        backing = "This mean over all lags is not tested, but each electrode is."
    for rank, texts in [
        (Rank.BEST, [" ".join([*found.best_model(), backing])]),
        (Rank.CONTROL, found.beyond_controls()),
        (Rank.COMPARISON, [*found.against_next_model(), *found.against_embedding(embedded)]),
        (Rank.DESCRIPTION, found.share_of_ceiling(has_repeats)),
    ]:
        for text in texts:
            page.headline(rank, text)
    if len(ranking := found.ranking) > 1:
        is_picked = found.best["is_picked"]
        note = f"Each model at its best layer and context. {_PICKED if is_picked else _HELD_OUT}"
        note = note if ranking["n_candidates"].max() > 1 else _AS_GIVEN
        rows, file = ranking.assign(name=ranking["model"]), "group" if is_picked else "best_layers"
        page.show_table("Models", rows, _COLUMNS, note, tables[file], is_main=True)
    is_tested = tests_lags or "time_shift_group" in read
    _advise(page, found.shown, is_tested, [] if "controls_group" in read else controls)
    if figure:
        bands = _BANDS * bool(read["group"]["n_subjects"].max() > 1 and len(ranking) <= MOST_BANDS)
        page.show_figure(figure, _CAPTION + bands + _ON_REPEATS * has_repeats, is_main=True)


def _advise(page: Page, shown: Any, is_tested: bool, controls: Sequence[str]) -> None:
    context = shown["context"]
    named = {"model": shown["model"], "layer": int(shown["layer"])}
    named["context"] = context if context == "full" else int(context)
    lines, missing = dict[str, Any](), []
    if not is_tested:
        lines["significance"] = {"time_shift": [named]}
        missing.append("No calibrated test of the fit was run, so a score may be chance.")
    if controls:
        lines["controls"] = {"features": list(controls), "for": [dict(named)]}
        missing.append("No control was run, so the words' timing or length may explain a score.")
    if lines:
        page.sections["advice"] = {
            "text": " ".join([*missing, "Merge these lines into the config, and run it again."]),
            "lines": yaml.safe_dump(lines, sort_keys=False, default_flow_style=None),
        }
