"""Draw what uniform attention changes in the brain fit, and write the table behind it."""

from pathlib import Path
from typing import Any

from brainalign.report.attention import brain_changes, describe_alteration
from brainalign.report.figures import attention_change, save_figure
from brainalign.report.tsv import read_tsv, write_tsv


def run(*, scores: Path, png: Path, pdf: Path, table: Path, uniform: dict[str, Any]) -> None:
    changes = brain_changes(read_tsv(scores))
    changes["alteration"] = [describe_alteration(**uniform[model]) for model in changes["model"]]
    save_figure(attention_change(changes), png, pdf)
    write_tsv(changes, table)
