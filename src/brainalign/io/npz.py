"""Stored arrays: NumPy archives without pickle, stamped with a format version."""

import os
import zipfile
from collections.abc import Collection
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.errors import InputError

FORMAT_VERSION = 1
EMBEDDED_TEXT = "text.json"  # beside a model's layers: the stories and passages of their rows


def save_arrays(path: Path, **arrays: Any) -> None:
    """Those that are None are left out. The file is renamed into place, so it is never half."""
    path.parent.mkdir(parents=True, exist_ok=True)
    given = {name: values for name, values in arrays.items() if values is not None}
    unfinished = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        with unfinished.open("wb") as file:
            np.savez(file, format_version=FORMAT_VERSION, **given)
        unfinished.replace(path)
    finally:
        unfinished.unlink(missing_ok=True)


def load_arrays(path: Path, without: Collection[str] = ()) -> dict[str, np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as archive:
            arrays = {name: archive[name] for name in archive.files if name not in without}
    except (zipfile.BadZipFile, EOFError, ValueError) as error:
        raise InputError(
            f"{path} is damaged ({error}). Run the study again, which computes it anew."
        ) from error
    version = arrays.pop("format_version", None)
    if version != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}. "
            "Upgrade brainalign, or delete the file to compute it again."
        )
    return arrays


def layer_file(folder: Path, layer: int) -> Path:
    return folder / f"layer-{layer}.npz"


def stored_layers(folder: Path) -> list[int]:
    return sorted(int(path.stem.removeprefix("layer-")) for path in folder.glob("layer-*.npz"))


def fold_file(folder: Path, layer: int, fold: int) -> Path:
    return folder / f"layer-{layer}_fold-{fold}.npz"


def folds_of_layer(folder: Path, layer: int, key: str) -> list[int]:
    """`key` names the layer in the config. A network's depth is not known when that is read."""
    if not (
        folds := [fold for stored_layer, fold in stored_folds(folder) if stored_layer == layer]
    ):
        raise InputError(f"{key}: its model has no layer {layer}. Choose another.")
    return folds


def stored_folds(folder: Path) -> list[tuple[int, int]]:
    """The (layer, fold) of every file in the folder."""
    names = (path.stem.removeprefix("layer-").split("_fold-") for path in folder.glob("layer-*"))
    return sorted((int(layer), int(fold)) for layer, fold in names)


def layers_and_folds(folder: Path) -> tuple[list[int], list[int]]:
    """Of a folder in which every layer has the same folds."""
    layers, folds = zip(*stored_folds(folder), strict=True)
    return sorted(set(layers)), sorted(set(folds))


def load_layer(folder: Path, layer: int) -> dict[str, np.ndarray]:
    return load_arrays(layer_file(folder, layer))
