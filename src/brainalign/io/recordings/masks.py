"""Masks and atlases as 3-D NIfTI images."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit
from brainalign.core.volume import OUTSIDE, Volume, in_space_of


def read_mask(
    *paths: str | Path, order: str = "numpy", key: str = "dataset.mask", may_be_empty: bool = False
) -> Volume:
    """The voxels that are in every one of the masks."""
    image, values = _read_3d(key, paths[0])
    if key.startswith("regions") and _fades_out(values):
        raise InputError(
            f"{key}: {paths[0]} holds values that fade to 0, as a map of probabilities does, and "
            "all of them would count. Threshold it, and save it with 1 in the region."
        )
    mask = Volume.of_mask(image, values != 0, order)
    for path in paths[1:]:
        other, values = _read_3d(key, path)
        mask.check_grid(other, path, f"The mask {paths[0]}")
        mask = Volume.of_mask(image, mask.inside & (values != 0), order)
    if not (mask.n_channels or may_be_empty):
        raise InputError(f"{key}: {' and '.join(map(str, paths))} leave no voxel.")
    return mask


def read_labels(path: str | Path, key: str = "dataset.labels") -> tuple[Volume, list[str]]:
    """A channel for each non-zero label, in ascending order as in nilearn, and the labels."""
    image, values = _read_3d(key, path)
    labels = values.round()
    if not np.allclose(values, labels, atol=1e-3) or not labels.any():
        raise InputError(f"{key}: {path} must hold a whole number for each parcel.")
    channels = np.full(labels.shape, OUTSIDE, np.int32)
    numbers, channels[labels != 0] = np.unique(labels[labels != 0], return_inverse=True)
    return Volume(in_space_of(image, channels), channels), [str(int(n)) for n in numbers]


@contextmanager
def reading_image(name: str | Path) -> Iterator[None]:
    """nibabel reads lazily, so a damaged file may fail at any access."""
    try:
        yield
    except (OSError, EOFError, ValueError, zlib.error, ImageFileError, HeaderDataError) as error:
        raise InputError(
            f"{name} cannot be read ({error}). It may be cut short, or not be a NIfTI image."
        ) from error


def _fades_out(values: np.ndarray) -> bool:
    """A map that was thresholded keeps its distance from 0, and labels are whole numbers."""
    sizes = np.abs(values[values != 0], dtype=float)
    return bool((sizes != sizes.round()).any() and sizes.min() < sizes.max() / 50)


def _read_3d(key: str, path: str | Path) -> tuple[nib.Nifti1Pair, np.ndarray]:
    with reading_image(f"{key}: {path}"):
        image = nib.load(path)
        if (
            not isinstance(image, nib.Nifti1Pair)
            or len(image.shape) < 3
            or max(image.shape[3:], default=1) > 1
        ):
            raise InputError(f"{key}: {path} is not a 3-D NIfTI image. Give one.")
        check_limit(path, int(np.prod(image.shape)), "voxels in one volume")
        return image, np.nan_to_num(np.asarray(image.dataobj)).reshape(image.shape[:3])
