"""Average each pair's shared accuracy over regions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.regions.stored import Regions
from brainalign.report.tsv import write_tsv
from brainalign.score.shared import MEASURES, each_shared_accuracy


def run(
    *,
    scores: Sequence[Path],
    regions: Path,
    table: Path,
    subjects: Sequence[str],
    pairs: Mapping[str, Sequence[dict[str, Any]]],
    dataset: str,
) -> None:
    rows = []
    for subject, pair, values in each_shared_accuracy(scores, subjects, pairs):
        found = Regions.load(regions, subject)
        measures = pd.DataFrame({name: values[name] for name in MEASURES})
        names = dict(zip(("first", "second"), map(_described, pairs[pair]), strict=True))
        for region, mask in found.masks.items():
            own = measures.iloc[mask]
            counts = {"n_channels": np.isfinite(own["shared"]).sum(), **names}
            labels = {"subject": subject, "pair": pair, "region": region}
            origin = {"dataset": dataset, "region_source": found.source_of(region)}
            rows.append({**labels, **own.mean(), **counts, **origin})
    write_tsv(pd.DataFrame(rows), table)


def _described(features: Mapping[str, Any]) -> str:
    return "{model}, {attention}, layer {layer}, context {context}".format(**features)
