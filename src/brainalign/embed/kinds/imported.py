"""Features computed elsewhere: a .npy file for each layer and context."""

import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from brainalign.embed.text import Features, Text
from brainalign.errors import InputError
from brainalign.formats.arrays import read_array

log = logging.getLogger(__name__)


def embed(text: Text, *, files: Mapping[str, str], numbering: str) -> Features:
    if numbering != "plain":
        log.warning(
            "Files are read as the paper's code writes them for %s. Their first rows differ from "
            "those computed here: see docs/models.md.",
            numbering,
        )
    layers = {int(layer): _read(Path(path), len(text.words)) for layer, path in files.items()}
    if numbering == "elmo":
        layers = {layer: _forward_half(layers[layer], files[str(layer)]) for layer in layers}
    return Features(layers)


def _read(path: Path, n_words: int) -> np.ndarray:
    values = read_array(path)
    if not np.isfinite(values).all():
        raise InputError(f"{path} holds NaN or infinity. Give every word a vector of numbers.")
    if values.shape[:1] != (n_words,) or values.squeeze().ndim > 2 or not values.size:
        raise InputError(
            f"{path} has the shape {values.shape}, but there are {n_words} words. "
            "Give words x dimensions, with a row for each row of tables/words.tsv."
        )
    return values.reshape(n_words, -1).astype(np.float32)


def _forward_half(values: np.ndarray, path: str) -> np.ndarray:
    if values.shape[1] != 1024:
        raise InputError(
            f"{path} has {values.shape[1]} columns, but the paper's ELMo files have 512 for each "
            "direction. Set numbering: plain to take the files as they are."
        )
    return values[:, :512]
