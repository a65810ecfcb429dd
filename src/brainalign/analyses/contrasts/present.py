"""The best layer and the contrasts in the report."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.core.spelling import counted
from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page, Rank
from brainalign.report.wording import features_text, interval_text
from brainalign.stats.intervals import OVER_SUBJECTS, quoted_interval

_CONTRAST_COLUMNS = {
    "second": ("Against", "{}"),
    "contrast": ("Contrast", "{}"),
    "difference": ("Difference", "{:+.3f}"),
    "low": ("95% from", "{:+.3f}"),
    "high": ("to", "{:+.3f}"),
    "q": ("q", "{:.2g}"),
}


_UNSEEN = 0.00005  # a difference that would be printed as 0
_CONTRAST_NOTE = "A difference above 0 favours the first."
_FEWER = (
    " Of the contrasts within a model, it has only those of the layer or context in the figures."
)


def present(
    page: Page, *, table: Path, best: Path, named: Sequence[str], is_cross_validated: bool
) -> None:
    """named: the contrasts that the config asks for."""
    rows, contrasts = page.main_rows(read_tsv(best)), read_tsv(table)
    page.findings += (
        _best_layer(row, page) for row in rows if row["measure"] == "r" and row["n_candidates"] > 1
    )
    for row in page.main_rows(contrasts[contrasts["contrast"].isin(named)].query("measure == 'r'")):
        finding = comparison(row, page.name_of(row), page.name_of(row, "_b"), page.q)
        page.conclude(Rank.OWN_QUESTION, f"In the contrast {row['contrast']}, {finding}")
    listed_rows = _displayed_contrasts(contrasts, page.chosen, page.voxels)
    note = page.sections["interval_note"] = _interval_note(page.n_subjects)
    in_r = contrasts[contrasts["measure"] == "r"]
    omitted = page.other_regions(in_r) + _FEWER * (len(listed_rows) < len(page.main_rows(in_r)))
    note = f"{_CONTRAST_NOTE} {note}"
    page.show_table("Contrasts in r", listed_rows, _CONTRAST_COLUMNS, note, table, omitted=omitted)
    doubled = ", doubled because each passage is also trained on" * is_cross_validated
    crossed = " Subjects were a second, crossed random effect."
    page.describe(
        "evidence",
        f"Intervals came from the variance over passages of the held-out stimulus{doubled}."
        + crossed * (quoted_interval(page.n_subjects) == OVER_SUBJECTS),
    )


def comparison(row: Mapping[str, Any], first: str, second: str, q: float) -> str:
    """A contrast's row as a sentence without its capital, the higher side first."""
    sign = 1 if row["difference"] >= 0 else -1
    (higher, lower), (low, high) = (
        (first, second)[::sign],
        sorted([sign * row["low"], sign * row["high"]]),
    )
    if abs(row["difference"]) < _UNSEEN:
        return f"{first} scores the same as {second}."
    digits = 3 if abs(row["difference"]) >= 0.001 else 4
    size = f"{abs(row['difference']):.{digits}f} in r{interval_text(low, high, digits)}"
    if pd.isna(low):
        return f"{higher} scores above {lower} by {size}, but the data are too short for a test."
    if low > 0 and row["q"] <= q:
        return f"{higher} predicts better than {lower}, by {size}."
    among = f" among so many comparisons (q = {row['q']:.2g})" * bool(low > 0)
    return f"{higher} scores above {lower} by {size}, which may be chance{among}."


def _interval_note(n_subjects: int) -> str:
    if quoted_interval(n_subjects) == OVER_SUBJECTS:
        return "The intervals allow for other subjects and for other passages of the stimulus."
    who = f"these {counted(n_subjects, 'subject')}" if n_subjects > 1 else "this subject"
    return f"The intervals allow for other passages of the stimulus, and hold for {who} alone."


def _best_layer(row: Mapping[str, Any], page: Page) -> str:
    others = "subjects and folds" if row["n_subjects"] > 1 else "folds"
    usual = page.name_of({**row, "attention": "learned"})
    return (
        f"The best layer of {row['model']}, chosen on other {others} than those that score it, has "
        f"r = {row['held_out']:.3f}{interval_text(row['low'], row['high'], 3)}. "
        f"In {row['share_chosen']:.0%} of the choices it was {usual}."
    )


def _displayed_contrasts(
    contrasts: pd.DataFrame, chosen: pd.DataFrame, voxels: str
) -> pd.DataFrame:
    """The user's, those between models, and those of the layers and contexts shown."""
    displayed = {(row.model, str(row.layer), row.context) for row in chosen.itertuples()}
    contexts = {(model, context) for model, _, context in displayed}
    rows = [
        row | {"name": features_text(row), "second": features_text(row, "_b")}
        for row in contrasts[contrasts["region"] == voxels].to_dict("records")
        if row["measure"] == "r"
        and (
            row["contrast"] not in ("layer", "context", "attention")
            or (row["model"], str(row["layer"]), row["context"]) in displayed
            or (row["contrast"] == "attention" and (row["model"], row["context"]) in contexts)
        )
    ]
    return pd.DataFrame(rows[::-1])
