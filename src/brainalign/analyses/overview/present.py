"""The opening of the report: its findings, the models' ranking, and what the study lacks."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from brainalign.analyses.overview.depth import MOST_BANDS
from brainalign.analyses.overview.headlines import Headlines
from brainalign.core.feature_set import FEATURES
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
_ON_CEILING = " The ceiling is of the channels that have one, but each r is of all."


def present(
    page: Page,
    *,
    tables: Mapping[str, Path],
    figure: Sequence[Path] | None,
    lacks_controls: bool,
    embedded: Sequence[str],
    has_repeats: bool,
    tests_lags: bool,
) -> None:
    """embedded: the models whose layer 0 is a word embedding."""
    read = {name: read_tsv(path) for name, path in tables.items()}
    omitted = page.other_regions(read["group"])
    read = {name: table[table["region"] == page.voxels] for name, table in read.items()}
    found = Headlines(read, page)
    # It takes the place of the controls' own sentence on that feature set.
    about = None if found.control is None else ("controls", *found.control[FEATURES])
    page.headline(Rank.BEST, found.first_finding(), about)
    if found.test is not None and len(read["time_shift_group"]) == 1:  # It has said as much.
        page.ranked.pop(("time_shift", *found.test[FEATURES]), None)
    for rank, texts in [
        (Rank.CHOICE, found.choice_of_layer()),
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
        page.show_table("Models", rows, _COLUMNS, note, tables[file], is_main=True, omitted=omitted)
    is_tested = tests_lags or "time_shift_group" in read
    _advise(page, is_tested, lacks_controls)
    if figure:
        bands = _BANDS * bool(read["group"]["n_subjects"].max() > 1 and len(ranking) <= MOST_BANDS)
        has_ceiling = "ceiling_group" in read and bool(read["ceiling_group"]["ceiling"].count())
        page.show_figure(figure, _CAPTION + bands + _ON_CEILING * has_ceiling, is_main=True)


def _advise(page: Page, is_tested: bool, lacks_controls: bool) -> None:
    untested = (
        "Under significance.rule: paper, no calibrated test is run, so a score may be chance."
    )
    uncontrolled = (
        "The config switches the controls off, so the words' timing or length may explain a score."
    )
    if missing := [untested] * (not is_tested) + [uncontrolled] * lacks_controls:
        page.sections["advice"] = " ".join(missing)
