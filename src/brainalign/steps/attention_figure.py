"""Draw what uniform attention changes in the brain fit, and write the table behind it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brainalign.report.attention import brain_changes, describe_alteration
from brainalign.report.figures import attention_change
from brainalign.report.style import save_figure
from brainalign.report.tsv import read_tsv, write_tsv


def run(
    *, scores: Path, images: Sequence[Path], table: Path, uniform: dict[str, Any], voxels: str
) -> None:
    changes = brain_changes(read_tsv(scores), voxels)
    changes["alteration"] = [describe_alteration(**uniform[model]) for model in changes["model"]]
    save_figure(attention_change(changes), *images)
    write_tsv(changes, table)
