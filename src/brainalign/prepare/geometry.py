"""Where channels lie in a volume: a voxel each, or a parcel each."""

import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine
from nibabel.filebasedimages import ImageFileError
from nibabel.spatialimages import HeaderDataError
from scipy import sparse

from brainalign.errors import InputError
from brainalign.limits import check_limit

OUTSIDE = -1

_MILLIMETRES_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


@dataclass(frozen=True)
class Volume:
    image: nib.Nifti1Image  # for its space
    channels: np.ndarray  # 3-D: each voxel's channel, or OUTSIDE

    @classmethod
    def of_mask(cls, image: nib.Nifti1Pair, inside: np.ndarray, order: str = "numpy") -> "Volume":
        """Channel i is voxel i of `volume[inside]` in NumPy, or of `volume(inside)` in MATLAB."""
        channels = np.full(inside.shape, OUTSIDE, np.int32)
        view, marks = (channels, inside) if order == "numpy" else (channels.T, inside.T)
        view[marks] = np.arange(inside.sum())
        return cls(_in_space_of(image, channels), channels)

    @cached_property
    def inside(self) -> np.ndarray:
        return np.asarray(self.channels != OUTSIDE)

    @cached_property
    def n_channels(self) -> int:
        return int(self.channels.max()) + 1

    @property
    def millimetres(self) -> np.ndarray:
        """The affine, to millimetres whatever the image's unit."""
        scale = _MILLIMETRES_PER_UNIT.get(self.image.header.get_xyzt_units()[0], 1.0)
        return np.asarray(np.diag([scale, scale, scale, 1]) @ self.image.affine)

    @property
    def positions(self) -> np.ndarray:
        """(channels, 3), in millimetres: a voxel's place, or a parcel's centre."""
        return np.asarray(self._means @ apply_affine(self.millimetres, np.argwhere(self.inside)))

    def extract(self, volumes: np.ndarray) -> np.ndarray:
        """From (x, y, z, samples) to (samples, channels)."""
        return np.asarray((self._means @ volumes[self.inside]).T)

    def fill(self, values: np.ndarray, outside: float) -> np.ndarray:
        """From (channels, ...) to (x, y, z, ...)."""
        volumes = np.full(self.channels.shape + values.shape[1:], outside, np.float32)
        volumes[self.inside] = values[self.channels[self.inside]]
        return volumes

    def to_image(self, values: np.ndarray, outside: float, description: str) -> nib.Nifti1Image:
        image = _in_space_of(self.image, self.fill(values, outside))
        image.header["descrip"] = description
        return image

    def check_grid(self, image: nib.Nifti1Pair, path: str | Path, own_name: str) -> None:
        if image.shape[:3] != self.channels.shape:
            fault = f"the shape {self.channels.shape}, but {path} has {image.shape[:3]}"
        elif not np.allclose(image.affine, self.image.affine, atol=1e-2):
            fault = f"another affine than {path}"
        else:
            return
        raise InputError(
            f"{own_name} has {fault}. Resample them to one grid, as nilearn's resample_to_img does."
        )

    @cached_property
    def _means(self) -> sparse.csr_array:
        """(channels, voxels inside)."""
        owners = self.channels[self.inside]
        return sparse.csr_array((1 / np.bincount(owners)[owners], (owners, np.arange(len(owners)))))


def read_mask(
    *paths: str | Path, order: str = "numpy", key: str = "dataset.mask", may_be_empty: bool = False
) -> Volume:
    """The voxels that are in every one of the masks."""
    image, values = _read_3d(key, paths[0])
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
    numbers = np.unique(labels[labels != 0])
    channels = np.where(labels != 0, np.searchsorted(numbers, labels), OUTSIDE).astype(np.int32)
    return Volume(_in_space_of(image, channels), channels), [str(int(n)) for n in numbers]


def space_of(shape: Sequence[int], affine: np.ndarray, code: str = "aligned") -> nib.Nifti1Image:
    image = nib.Nifti1Image(np.zeros(shape, np.uint8), affine)
    image.set_sform(affine, code)
    image.header.set_xyzt_units("mm")
    return image


@contextmanager
def reading_image(name: str | Path) -> Iterator[None]:
    """nibabel reads lazily, so a damaged file may fail at any access."""
    try:
        yield
    except (OSError, EOFError, ValueError, zlib.error, ImageFileError, HeaderDataError) as error:
        raise InputError(
            f"{name} cannot be read ({error}). It may be cut short, or not be a NIfTI image."
        ) from error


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


def _in_space_of(image: nib.Nifti1Pair, values: np.ndarray) -> nib.Nifti1Image:
    """Only the space is taken over: another image's data type and display range would not suit."""
    new = nib.Nifti1Image(values, image.affine)
    new.set_sform(*image.get_sform(coded=True))
    new.set_qform(*image.get_qform(coded=True))
    new.header.set_xyzt_units(image.header.get_xyzt_units()[0])
    return new
