"""The paper's Figure 6, and its finding."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from brainalign.io.tsv import read_tsv
from brainalign.report.canvas import write_figure
from brainalign.report.figures import attention_change
from brainalign.report.page import Page
from brainalign.report.selection import rows_of_region
from brainalign.report.wording import place_text, voxel_set
from brainalign.study.means import paired_changes


def attention_changes(scores: pd.DataFrame) -> pd.DataFrame:
    """scores: the rows of one region."""
    uniform, learned = (scores[scores["attention"] == kind] for kind in ("uniform", "learned"))
    return paired_changes(uniform, learned, ["subject", "model", "layer", "context"])


def draw(
    *, scores: Path, alterations: Mapping[str, str], voxels: str, files: Sequence[Path]
) -> None:
    changes = attention_changes(rows_of_region(read_tsv(scores), voxels))
    changes["alteration"] = changes["model"].map(alterations)
    write_figure(attention_change(changes), changes, files)


def present(page: Page, *, figure: Sequence[Path]) -> None:
    for model, rows in read_tsv(figure[-1]).groupby("model", sort=False):
        ends = rows.loc[rows["accuracy_change"].agg(["idxmin", "idxmax"]).unique()]
        texts = [f"{row['accuracy_change']:+.3f} {place_text(row)}" for _, row in ends.iterrows()]
        change = f"between {texts[0]} and {texts[1]}" if texts[1:] else texts[0]
        page.findings.append(
            f"Over {voxel_set(rows)}, uniform attention changes {model}'s accuracy by {change}."
        )
    caption = (
        "What uniform attention in a layer changes in that layer's fit (the paper's Figure 6)."
    )
    page.show_figure(figure, caption)
