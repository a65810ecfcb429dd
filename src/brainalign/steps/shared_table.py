"""Average each pair's shared accuracy over regions."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.blocks import split
from brainalign.regions.stored import Regions
from brainalign.report.tsv import write_tsv
from brainalign.score.shared import MEASURES, shared_accuracy


def run(
    *,
    scores: Sequence[Path],
    regions: Path,
    table: Path,
    subjects: Sequence[str],
    pairs: Mapping[str, Sequence[dict[str, Any]]],
    dataset: str,
) -> None:
    triples = (scores[part] for part in split(len(scores), 3))
    rows = []
    for subject in subjects:
        found = Regions.load(regions, subject)
        for pair, sets in pairs.items():
            values = shared_accuracy(next(triples), sets)
            measures = pd.DataFrame({name: values[name] for name in MEASURES})
            names = dict(zip(("first", "second"), map(_described, sets), strict=True))
            for region, mask in found.masks.items():
                own = measures.iloc[mask]
                counts = {"n_channels": np.isfinite(own["shared"]).sum(), **names}
                labels = {"subject": subject, "pair": pair, "region": region}
                origin = {"dataset": dataset, "region_source": found.source_of(region)}
                rows.append({**labels, **own.mean(), **counts, **origin})
    write_tsv(pd.DataFrame(rows), table)


def _described(features: Mapping[str, Any]) -> str:
    return "{model}, {attention}, layer {layer}, context {context}".format(**features)
