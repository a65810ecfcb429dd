"""The best layer and the contrasts in the report."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.io.tsv import read_tsv
from brainalign.report.page import Page
from brainalign.report.wording import features_text, interval_text

_CONTRAST_COLUMNS = {
    "second": ("Against", "{}"),
    "contrast": ("Contrast", "{}"),
    "difference": ("Difference", "{:+.3f}"),
    "low": ("95% from", "{:+.3f}"),
    "high": ("to", "{:+.3f}"),
    "q": ("q", "{:.2g}"),
}


_CONTRAST_NOTE = (
    "A difference above 0 favours the first. The intervals allow for other subjects "
    "and for other passages of the stimulus."
)

_OVERLAP = (
    "Nadeau, C., & Bengio, Y. (2003). Inference for the generalization error. Machine Learning, "
    "52, 239-281."
)


def present(page: Page, *, table: Path, best: Path) -> None:
    rows = page.main_rows(read_tsv(best))
    page.findings += (
        _best_layer(row) for row in rows if row["measure"] == "r" and row["n_candidates"] > 1
    )
    shown = _shown_contrasts(read_tsv(table), page.chosen, page.voxels)
    page.show_table("Contrasts in r", shown, _CONTRAST_COLUMNS, _CONTRAST_NOTE, table)
    page.describe(
        "evidence",
        "Intervals treat subjects and folds as crossed random effects, with the folds' variance "
        "corrected for their overlapping training sets (Nadeau and Bengio, 2003).",
        cites=[_OVERLAP],
    )


def _best_layer(row: Mapping[str, Any]) -> str:
    others = "subjects and folds" if row["n_subjects"] > 1 else "folds"
    usual = features_text({**row, "attention": "learned"})
    return (
        f"Chosen on other {others} than those that score it, {row['model']}'s best layer by r has "
        f"r = {row['held_out']:.3f}{interval_text(row['low'], row['high'], 3)}. "
        f"{row['share_chosen']:.0%} of the choices fall on {usual}."
    )


def _shown_contrasts(contrasts: pd.DataFrame, chosen: pd.DataFrame, voxels: str) -> pd.DataFrame:
    """The user's, those between models, and those of the layers and contexts shown."""
    shown = {(own.model, str(own.layer), own.context) for own in chosen.itertuples()}
    contexts = {(model, context) for model, _, context in shown}
    rows = [
        row | {"name": features_text(row), "second": features_text(row, "_b")}
        for row in contrasts[contrasts["region"] == voxels].to_dict("records")
        if row["measure"] == "r"
        and (
            row["contrast"] not in ("layer", "context", "attention")
            or (row["model"], str(row["layer"]), row["context"]) in shown
            or (row["contrast"] == "attention" and (row["model"], row["context"]) in contexts)
        )
    ]
    return pd.DataFrame(rows[::-1])
