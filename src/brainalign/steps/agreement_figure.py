"""Draw each layer's change in brain fit against that in agreement, and write the table."""

from collections.abc import Sequence
from pathlib import Path

from brainalign.report.attention import brain_and_agreement_changes
from brainalign.report.figures import brain_and_agreement
from brainalign.report.style import save_figure
from brainalign.report.tsv import read_tsv, write_tsv


def run(*, brain: Path, agreement: Path, images: Sequence[Path], table: Path) -> None:
    changes = brain_and_agreement_changes(read_tsv(brain), read_tsv(agreement))
    save_figure(brain_and_agreement(changes), *images)
    write_tsv(changes, table)
