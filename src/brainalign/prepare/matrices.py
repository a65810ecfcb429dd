"""Reading a samples x channels matrix."""

from pathlib import Path

import numpy as np

from brainalign.errors import InputError


def read_matrix(path: Path) -> np.ndarray:
    """Read .npy, or numbers separated by white space."""
    try:
        if path.suffix.lower() == ".npy":
            return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))
        return np.loadtxt(path, ndmin=2, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(
            f"{path} cannot be read as samples x channels ({error}). "
            "It may be cut short or hold more than numbers: save it again with numpy.save."
        ) from error
