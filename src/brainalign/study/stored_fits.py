"""Placements, designs and fits as stored arrays."""

import json
from collections.abc import Mapping
from dataclasses import asdict, fields
from itertools import count, takewhile
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.encoding.circle import Circle
from brainalign.encoding.decomposition import Decomposition, FoldAxes
from brainalign.encoding.design import Design
from brainalign.encoding.encoder import FittedEncoder, Sampling, Scaling
from brainalign.encoding.fits import Fit
from brainalign.encoding.placement import Placement
from brainalign.encoding.projection import Projection
from brainalign.io.npz import fold_file, load_arrays, save_arrays


def save_placement(path: Path, placement: Placement, **more: Any) -> None:
    arrays = {each.name: getattr(placement, each.name) for each in fields(placement)}
    arrays |= {
        "timeline": placement.timeline.to_json(),
        "folding": json.dumps(asdict(placement.folding)),
    }
    runs = placement.timeline.runs
    sizes = {"n_samples": sum(runs), "most_run_samples": max(runs)}  # for a job's memory
    save_arrays(path, **arrays, is_covered=placement.is_covered, **sizes, **more)


def load_placement(path: Path) -> tuple[Placement, list[str]]:
    """Also the stories that its words are, in their order."""
    stored = load_arrays(path)
    placement = Placement(
        Timeline.from_json(stored["timeline"]),
        stored["onsets"],
        stored["samples"],
        stored["positions"],
        stored["delays"].tolist(),
        Folding(**json.loads(str(stored["folding"]))),
        stored["folds"].tolist(),
        stored["moments"].tolist() if "moments" in stored else None,
        *map(stored.get, ("first_words", "word_folds", "passages")),
    )
    return placement, stored["stories"].tolist()


def load_passages(path: Path) -> np.ndarray:
    return load_arrays(path)["passages"]


def save_design(folder: Path, layer: int, fold: int, design: Design, **more: Any) -> None:
    save_arrays(fold_file(folder, layer, fold), **vars(design), **more)


def load_design(folder: Path, layer: int, fold: int) -> Design:
    stored: dict[str, Any] = load_arrays(
        fold_file(folder, layer, fold), without=["controls", "n_candidates", "choice"]
    )
    return Design(**{name: array if array.ndim else array.item() for name, array in stored.items()})


def load_components(folder: Path, layer: int, fold: int) -> int:
    return int(load_arrays(fold_file(folder, layer, fold), without=["train", "test"])["components"])


def load_choice(folder: Path, fold: int) -> tuple[int, str]:
    """The layer and the context that `choose_designs` took."""
    layer, context = load_arrays(fold_file(folder, 0, fold), without=["train", "test"])["choice"]
    return int(layer), str(context)


def load_fit(folder: Path, layer: int, fold: int) -> Fit:
    return Fit(**load_arrays(fold_file(folder, layer, fold)))


def save_decomposition(folder: Path, layer: int, fold: int, found: Decomposition) -> None:
    """Of a long design."""
    inner = {
        f"{name}_{number}": values
        for number, axes in enumerate(found.folds)
        for name, values in vars(axes).items()
    }
    save_arrays(fold_file(folder, layer, fold), singular=found.singular, axes=found.axes, **inner)


def load_decomposition(folder: Path, layer: int, fold: int) -> Decomposition | None:
    if not (path := fold_file(folder, layer, fold)).exists():
        return None
    stored = load_arrays(path)
    inner = [
        FoldAxes(*(stored[f"{each.name}_{number}"] for each in fields(FoldAxes)))
        for number in range(sum(name.startswith("basis_") for name in stored))
    ]
    return Decomposition(stored["singular"], stored["axes"], inner)


def encoder_arrays(encoder: FittedEncoder) -> tuple[dict[str, Any], dict[str, Any]]:
    """Its arrays, and its sampling for JSON. Exported models hold these, so the names must stay."""
    arrays = {"weights": encoder.weights, "penalties": encoder.penalties}
    for at, projection in enumerate(encoder.projections):
        arrays |= {f"part_{at}_{name}": values for name, values in vars(projection).items()}
    for at, scaling in enumerate(encoder.scalings):
        arrays |= {f"scaling_{at}_{name}": values for name, values in scaling._asdict().items()}
    return arrays, asdict(encoder.sampling)


def encoder_of(stored: Mapping[str, np.ndarray], sampling: Mapping[str, Any]) -> FittedEncoder:
    projections, scalings = [], []
    for at in takewhile(lambda at: f"part_{at}_is_summed" in stored, count()):
        keys = {entry.name: f"part_{at}_{entry.name}" for entry in fields(Projection)}
        projections.append(
            Projection(**{n: stored[key] for n, key in keys.items() if key in stored})
        )
        if f"scaling_{at}_mean" in stored:
            scalings.append(Scaling(*(stored[f"scaling_{at}_{name}"] for name in Scaling._fields)))
    weights, penalties = stored["weights"], stored["penalties"]
    return FittedEncoder(projections, Sampling(**sampling), weights, penalties, scalings)


def load_circle(shared: Path | None, alignment: Path, is_refitted: bool) -> Circle:
    """shared: the subject's, where the study has several timelines."""
    if shared is None:
        return Circle.of(load_placement(alignment)[0], is_refitted)
    arrays = load_arrays(shared)
    return Circle(arrays["places"], *(arrays[name].item() for name in Circle._fields[1:]))
