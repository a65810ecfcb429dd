"""The table and the maps of shared accuracy."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.feature_set import FeatureSet
from brainalign.io.maps import write_map
from brainalign.io.npz import load_layer
from brainalign.io.stored_inputs import load_layout, load_regions
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group

PairScores = Sequence[tuple[FeatureSet, Path]]  # of the first set, the second, and both together
PairResults = Sequence[tuple[str, str, PairScores]]  # with the subject and the pair's name


def shared_accuracy(
    first: np.ndarray, second: np.ndarray, joint: np.ndarray
) -> dict[str, np.ndarray]:
    """From the accuracies of two sets and of both together. Chance is 0.5."""
    accuracies = {"accuracy_first": first, "accuracy_second": second, "accuracy_joint": joint}
    return {"shared": first + second - joint, **accuracies}


def stored_shared(scores: PairScores) -> dict[str, np.ndarray]:
    return shared_accuracy(
        *(load_layer(folder, features.layer)["accuracy"] for features, folder in scores)
    )


def gather_shared(*, results: PairResults, group: Group, table: Path) -> None:
    rows = []
    for subject, pair, scores in results:
        regions = load_regions(group.regions, subject)
        measures = pd.DataFrame(stored_shared(scores))
        described = "{0.model}, {0.attention}, layer {0.layer}, context {0.context}"
        names = {"first": described.format(scores[0][0]), "second": described.format(scores[1][0])}
        for region, mask in regions.masks.items():
            in_region = measures.iloc[mask]
            counts = {"n_channels": np.isfinite(in_region["shared"]).sum(), **names}
            labels = {"subject": subject, "pair": pair, "region": region}
            origin = {"dataset": group.dataset, "region_source": regions.source_of(region)}
            rows.append({**labels, **in_region.mean(), **counts, **origin})
    write_tsv(pd.DataFrame(rows), table)


def write_shared_maps(*, scores: PairScores, layout: Path, dataset: str, maps: Path) -> None:
    geometry, values = load_layout(layout).geometry, stored_shared(scores)
    for name, measure in [("shared", "shared"), ("joint", "accuracy_joint")]:
        write_map(values[measure], np.nan, geometry, maps / name, dataset, f"{name} accuracy")
