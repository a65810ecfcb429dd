"""A model's designs beside those of its controls. Each band has its own components."""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from brainalign.analyses.controls.settings import N_PREVIOUS
from brainalign.core.errors import naming
from brainalign.core.feature_set import usual_layer
from brainalign.core.features import Features
from brainalign.core.split import Split
from brainalign.encoding.design import Design, NoVariation, fold_design
from brainalign.encoding.placement import Placement
from brainalign.encoding.settings import Reduction
from brainalign.io.npz import folds_of_layer, layer_file, load_arrays, stored_folds
from brainalign.io.stored_inputs import load_features
from brainalign.study.stored_fits import load_components, load_design, load_placement, save_design


def with_controls(
    design: Design,
    controls: Mapping[str, Features],
    placement: Placement,
    split: Split,
    reduction: Reduction,
    counts: Mapping[str, int | None] | None = None,
    of_previous: Collection[str] = (),
    may_be_constant: bool = False,
) -> Design:
    """A control has as many components as the model, unless `counts` gives it its own.

    of_previous: the controls that are taken from the words before those that the model has.
    may_be_constant: whether one that does not vary, as the rate of timed reading, is left out.
    """
    earlier = [max(placement.delays) + back for back in range(1, N_PREVIOUS + 1)]
    usual = design.components or None if reduction.components == "auto" else reduction.components
    parts = []
    for name, features in controls.items():
        of_control = replace(reduction, components=(counts or {}).get(name, usual))
        placed = replace(placement, delays=earlier) if name in of_previous else placement
        with naming(f"controls, {name}"), suppress(*[NoVariation] * may_be_constant):
            parts.append(fold_design(features, placed, split, of_control, rescale_test=False))
    return replace(
        design.beside(*parts), widths=np.array([band.train.shape[1] for band in (design, *parts)])
    )


def add_controls(
    *,
    designs: Path,
    bands: Mapping[str, tuple[Path, int | None]],
    counts: Mapping[str, int | Path | None],
    alignment: Path,
    layers: Sequence[int],
    reduction: Reduction,
    of_previous: Sequence[str],
    may_be_constant: bool,
    scores: Sequence[Path],
    banded: Path,
) -> None:
    """Without `layers`, the middle one. bands: embeddings, and a layer or else the model's.

    counts: the components of controls that are models, or the designs in which they were chosen.
    scores: each subject's, if the layer with the highest r is to be controlled too.
    """
    placement, stories = load_placement(alignment)
    stored = list(dict(stored_folds(designs)))
    # For each layer, the number that it was picked from
    n_candidates = {_highest(scores, stored): len(stored)} if scores else {}
    n_candidates |= dict.fromkeys(layers or [usual_layer(stored)], 1)
    for layer, count in n_candidates.items():
        folds_of_layer(designs, layer, "controls.for")
        controls = {
            name: load_features(folder, layer if fixed_layer is None else fixed_layer, stories)
            for name, (folder, fixed_layer) in bands.items()
            if (name, layer) != ("embedding", 0)
        }
        for split in placement.fits:
            alone = load_design(designs, layer, split.number)
            band_counts = {
                name: (load_components(given, bands[name][1] or 0, split.number) or None)
                if isinstance(given, Path)
                else given
                for name, given in counts.items()
            }
            design = with_controls(
                alone,
                controls,
                placement,
                split,
                reduction,
                band_counts,
                of_previous,
                may_be_constant,
            )
            save_design(
                banded,
                layer,
                split.number,
                design,
                controls=", ".join(controls),
                n_candidates=count,
            )


def _highest(scores: Sequence[Path], layers: Sequence[int]) -> int:
    def mean_r(layer: int) -> float:
        files = (layer_file(folder, layer) for folder in scores)
        by_subject = (load_arrays(file, without=["passage_r"])["r"] for file in files)
        return float(sum(map(np.nanmean, by_subject)))

    return max(layers, key=mean_r)
