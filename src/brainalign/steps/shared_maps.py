"""Write one subject's maps of a pair's shared and joint accuracy."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.prepare.layout import Layout
from brainalign.report.maps import write_map
from brainalign.score.shared import shared_accuracy


def run(
    *,
    scores: Sequence[Path],
    layout: Path,
    maps: Path,
    sets: Sequence[dict[str, Any]],
    dataset: str,
) -> None:
    brain, values = Layout.load(layout), shared_accuracy(scores, sets)
    for name, measure in [("shared", "shared"), ("joint", "accuracy_joint")]:
        write_map(values[measure], np.nan, brain, maps / name, dataset, f"{name} accuracy")
