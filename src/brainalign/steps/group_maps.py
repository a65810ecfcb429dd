"""Write the mean over subjects of one model and context, where they share a space."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brainalign.prepare.layout import Layout
from brainalign.regions.space import CommonSpace
from brainalign.regions.stored import Regions
from brainalign.report.maps import write_layer_maps, write_map
from brainalign.significance.fdp import fdp_threshold
from brainalign.storage import layer_file, load_arrays, stored_layers

_APART = (
    "The subjects are not known to share a space, so there are no group maps. "
    "If they do, set dataset.space to MNI, or to shared for a template of your own."
)

log = logging.getLogger(__name__)


def run(
    *,
    scores: Sequence[Path],
    layouts: Sequence[Path],
    regions: Path,
    maps: Path,
    subjects: Sequence[str],
    q: float,
    dataset: str,
) -> None:
    spaces = [Regions.load(regions, subject).space for subject in subjects]
    common = CommonSpace.of([Layout.load(path) for path in layouts], spaces)
    maps.mkdir(parents=True, exist_ok=True)
    if common is None:
        log.warning(_APART)
        (maps / "README.txt").write_text(_APART + "\n")
        return
    for layer in stored_layers(scores[0]):
        own = [load_arrays(layer_file(folder, layer)) for folder in scores]
        (accuracy, counts), (r, _) = (
            common.mean([s[key] for s in own]) for key in ("accuracy", "r")
        )
        significant = fdp_threshold(accuracy, q)[1]
        write_layer_maps(
            accuracy, r, significant, common.layout, maps / f"layer-{layer}", dataset, q
        )
    write_map(
        np.asarray(counts), 0, common.layout, maps / "n_subjects", dataset, "subjects in the mean"
    )
