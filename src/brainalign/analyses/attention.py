"""What uniform attention changes in the brain fit: the paper's Figure 6, and its finding."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from brainalign.models.huggingface import HuggingFace
from brainalign.study.task import call

if TYPE_CHECKING:
    from brainalign.report.page import Page
    from brainalign.study.encoding_plan import EncodingPlan

FIGURE = "uniform_attention"


def plan(planner: "EncodingPlan") -> None:
    """The altered layers are scored as any others are."""
    study = planner.study
    alterations = {
        name: str(model.settings.uniform)
        for name, model in study.models.items()
        if isinstance(model.settings, HuggingFace) and model.altered
    }
    if alterations:
        scores, voxels = study.table("scores"), study.config.figures.voxels
        work = call(f"{__name__}:draw", scores=scores, alterations=alterations, voxels=voxels)
        study.report_parts.append(call(f"{__name__}:present", figure=study.figure(FIGURE, work)))


def draw(
    *, scores: Path, alterations: Mapping[str, str], voxels: str, files: Sequence[Path]
) -> None:
    """Uniform minus learned attention, taken in each subject."""
    from brainalign.io.tsv import read_tsv
    from brainalign.report.canvas import write_figure
    from brainalign.report.figures import attention_change
    from brainalign.report.selection import rows_of_region
    from brainalign.study.means import paired_changes

    rows = rows_of_region(read_tsv(scores), voxels)
    uniform, learned = (rows[rows["attention"] == kind] for kind in ("uniform", "learned"))
    changes = paired_changes(uniform, learned, ["subject", "model", "layer", "context"])
    changes["alteration"] = changes["model"].map(alterations)
    write_figure(attention_change(changes), changes, files)


def present(page: "Page", *, figure: Sequence[Path]) -> None:
    from brainalign.io.tsv import read_tsv
    from brainalign.report.wording import place_text, voxel_set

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
