"""The scores of every point of the curves, by region."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.feature_set import ModelVariant, usual_layer
from brainalign.io.npz import load_layer, stored_layers
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group
from brainalign.study.cohort import Cohort
from brainalign.study.means import group_means
from brainalign.study.stored_fits import load_placement


def gather_curves(
    *,
    group: Group,
    alignments: Sequence[Path],
    layers: Mapping[ModelVariant, Sequence[int]],
    scores: Mapping[ModelVariant, Sequence[Mapping[int, Path]]],
    table: Path,
    means: Path,
) -> None:
    """scores: each subject's, by the number of training runs. No layers are the middle one."""
    cohort, rows = Cohort(group), []
    for subject, alignment in enumerate(alignments):
        placement = load_placement(alignment)[0]
        for variant, points in ((variant, every[subject]) for variant, every in scores.items()):
            for count, folder in points.items():
                folding = replace(placement.folding, n_training_runs=count)
                sizes = {
                    "n_runs": count,
                    "n_samples": len(replace(placement, folding=folding).splits[0].train),
                }
                for layer in layers[variant] or [usual_layer(stored_layers(folder))]:
                    stored = load_layer(folder, layer)
                    r, accuracy = cohort.means(
                        subject, np.array([stored["r"], stored["accuracy"]])
                    ).T
                    rows.append(
                        cohort.rows(variant.at(layer), subject, **sizes, r=r, accuracy=accuracy)
                    )
    write_tsv(by_subject := pd.concat(rows), table)
    by_count = by_subject.groupby("n_runs")
    write_tsv(
        pd.concat(
            group_means(scored, ["r", "accuracy"], 2).assign(n_runs=n) for n, scored in by_count
        ),
        means,
    )
