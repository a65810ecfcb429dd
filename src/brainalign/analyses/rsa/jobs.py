"""Comparing the geometry of every layer with that of each region, and of every other layer."""

import json
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.analyses.rsa.compute import Geometries
from brainalign.analyses.rsa.settings import Rsa
from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.core.progress import with_progress
from brainalign.core.scaling import zscore, zscore_runs
from brainalign.core.timeline import run_labels
from brainalign.encoding.places import PlaceEffect
from brainalign.encoding.projection import sample_features
from brainalign.encoding.settings import Reduction
from brainalign.io.stored_inputs import load_features, load_recording
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group
from brainalign.study.cohort import Cohort
from brainalign.study.means import group_means
from brainalign.study.stored_fits import load_placement

log = logging.getLogger(__name__)


def compare_geometries(
    *,
    group: Group,
    layers: Mapping[ModelVariant, tuple[Path, Path]],
    alignments: Sequence[Path],
    settings: Rsa,
    reduction: Reduction,
    table: Path,
    means: Path,
    between: Path,
) -> None:
    """layers: each condition's embeddings, and the file that lists its layers."""
    sets = [
        (variant.at(layer), folder)
        for variant, (folder, selection) in layers.items()
        for layer in json.loads(selection.read_text())
    ]
    cohort, rows = Cohort(group), {}
    for alignment in dict.fromkeys(alignments):
        placement, stories = load_placement(alignment)
        runs = np.array(run_labels(placement.timeline.kept_runs))
        found = Geometries(
            len(sets), len(runs), settings.items, settings.distance, settings.gap, "rsa.gap"
        )
        for compared, folder in with_progress(sets, "layers"):
            features = load_features(folder, compared.layer, stories)
            found.add(zscore_runs(sample_features(features, placement, reduction), runs))
        for subject in (n for n, path in enumerate(alignments) if path == alignment):
            brain, masks = load_recording(group.recordings[subject]), cohort.regions[subject].masks
            rho = found.with_regions(brain, [masks.get(n, slice(0)) for n in cohort.region_names])
            columns = {
                "n_channels": cohort.counts(subject, brain.is_kept),
                "n_pairs": found.n_pairs,
            }
            rows[subject] = pd.concat(
                cohort.rows(features, subject, rho=values, **columns)
                for (features, _), values in zip(sets, rho.T, strict=True)
            )
    by_subject = pd.concat(rows[subject] for subject in sorted(rows))
    write_tsv(by_subject, table)
    write_tsv(group_means(by_subject, ["rho"]), means)
    if (
        by_subject["rho"].isna()[by_subject["n_channels"] > 0].any()
        and settings.distance == "correlation"
    ):
        log.warning(
            "rsa.distance: a correlation needs three channels or features, so some rows of %s are "
            "empty. Choose euclidean to fill them.",
            table,
        )
    rows_between = _between_layers(sets, settings, reduction.standardise)
    write_tsv(rows_between.assign(dataset=group.dataset), between)


def _between_layers(
    sets: Sequence[tuple[FeatureSet, Path]], settings: Rsa, standardise: bool
) -> pd.DataFrame:
    """Over words rather than samples, so that no recording's timing has a say."""
    n_words = len(load_features(sets[0][1], sets[0][0].layer).vectors)
    found = Geometries(
        len(sets), n_words, settings.items, settings.distance, settings.word_gap, "rsa.word_gap"
    )
    for compared, folder in with_progress(sets, "layers"):
        features = load_features(folder, compared.layer)
        vectors = features.vectors.astype(np.float64)
        if standardise and features.places is not None:
            PlaceEffect.of(vectors, features.places).remove(vectors, features.places)
        found.add(zscore(vectors))
    first = pd.DataFrame([features for features, _ in sets])
    return first.merge(first.add_suffix("_b"), how="cross").assign(
        rho=found.with_each_other().ravel()
    )
