"""A value per channel as an image: NIfTI, GIFTI or CIFTI, as the recording was."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from brainalign.core.geometry import Geometry


def write_layer_maps(
    accuracy: np.ndarray,
    r: np.ndarray,
    significant: np.ndarray,
    geometry: Geometry,
    stem: Path,
    dataset: str,
    q: float,
) -> None:
    maps = {
        "accuracy": (accuracy, np.nan, "accuracy"),
        "r": (r, np.nan, "Pearson r"),
        "fdr": (np.where(significant, accuracy, 0), 0, f"accuracy at q <= {q:g}"),
    }
    for name, (values, outside, content) in maps.items():
        write_map(values, outside, geometry, Path(f"{stem}_{name}"), dataset, content)


def best_layers(r: Mapping[int, np.ndarray]) -> np.ndarray:
    """For each channel, the layer of the highest r. NaN where it is not scored."""
    values = np.array(list(r.values()))
    best = np.array(list(r))[np.nan_to_num(values, nan=-1).argmax(axis=0)]
    return np.where(np.isnan(values[0]), np.nan, best)


def write_best_layer(
    r: Mapping[int, np.ndarray], geometry: Geometry, folder: Path, dataset: str
) -> None:
    """Where there is a choice."""
    if len(r) > 1:
        write_map(
            best_layers(r), np.nan, geometry, folder / "best_layer", dataset, "best layer by r"
        )


def write_map(
    values: np.ndarray, outside: float, geometry: Geometry, stem: Path, dataset: str, content: str
) -> None:
    stem.parent.mkdir(parents=True, exist_ok=True)
    geometry.write_map(values, outside, str(stem), f"brainalign, dataset {dataset}: {content}")
