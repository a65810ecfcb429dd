"""Gather what models of one kind say of the text: its perplexity, or its unknown words."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.report.tsv import write_tsv


def run(
    *, embeddings: Sequence[Path], table: Path, labels: Sequence[dict[str, Any]], dataset: str
) -> None:
    rows = [
        label | json.loads((folder / "summary.json").read_text())
        for label, folder in zip(labels, embeddings, strict=True)
    ]
    write_tsv(pd.DataFrame(rows).assign(dataset=dataset), table)
