"""Where channels lie in a volume: a voxel each, or a parcel each."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar
from weakref import WeakValueDictionary

import nibabel as nib
import numpy as np
from isal import igzip
from nibabel.affines import apply_affine
from scipy import sparse

from brainalign.core.errors import InputError
from brainalign.core.geometry import Geometry

OUTSIDE = -1

_MILLIMETRES_PER_UNIT = {"meter": 1000.0, "micron": 0.001}
_BY_HEADER: "WeakValueDictionary[bytes, Volume]" = WeakValueDictionary()


@dataclass(frozen=True)
class Volume(Geometry):
    image: nib.Nifti1Image  # for its space
    channels: np.ndarray  # 3-D: each voxel's channel, or OUTSIDE

    has_maps: ClassVar[bool] = True

    @classmethod
    def of_arrays(cls, voxels: np.ndarray, nifti_header: np.ndarray) -> "Volume":
        """Subjects in one space share a volume, and so its memory and its look-up tables."""
        header = nib.Nifti1Header(block := nifti_header.tobytes())
        known = _BY_HEADER.get(block)
        if known is None or not np.array_equal(known.channels, voxels):
            image = nib.Nifti1Image(voxels, header.get_best_affine(), header)
            known = _BY_HEADER[block] = cls(image, voxels)
        return known

    @classmethod
    def of_mask(cls, image: nib.Nifti1Pair, inside: np.ndarray, order: str = "numpy") -> "Volume":
        """Channel i is voxel i of `volume[inside]` in NumPy, or of `volume(inside)` in MATLAB."""
        channels = np.full(inside.shape, OUTSIDE, np.int32)
        view, marks = (channels, inside) if order == "numpy" else (channels.T, inside.T)
        view[marks] = np.arange(inside.sum())
        return cls(in_space_of(image, channels), channels)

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
        last = np.full((1, *values.shape[1:]), outside)  # which OUTSIDE, as an index, takes
        padded = np.concatenate([values, last], dtype=np.float32)
        return np.asarray(padded.T.take(self._as_stored, axis=-1).T)

    def to_image(self, values: np.ndarray, outside: float, description: str) -> nib.Nifti1Image:
        image = in_space_of(self.image, self.fill(values, outside))
        image.header["descrip"] = description
        return image

    def write_map(self, values: np.ndarray, outside: float, stem: str, description: str) -> None:
        # A study writes thousands, and zlib would take most of its time.
        with igzip.IGzipFile(f"{stem}.nii.gz", "wb", 1, mtime=0) as file:  # type: ignore[no-untyped-call]
            self.to_image(values, outside, description).to_stream(file)

    def write_series(self, values: np.ndarray, tr: float, stem: str, description: str) -> None:
        image = self.to_image(values.T, np.nan, description)
        image.header.set_zooms((*image.header.get_zooms()[:3], tr))
        image.header.set_xyzt_units(image.header.get_xyzt_units()[0], "sec")
        image.to_filename(f"{stem}.nii.gz")

    def arrays(self) -> dict[str, Any]:
        header = np.frombuffer(self.image.header.binaryblock, np.uint8)
        return {"voxels": self.channels, "nifti_header": header}

    def check_grid(self, image: nib.Nifti1Pair, path: str | Path, volume_name: str) -> None:
        if image.shape[:3] != self.channels.shape:
            fault = f"the shape {self.channels.shape}, but {path} has {image.shape[:3]}"
        elif not np.allclose(image.affine, self.image.affine, atol=1e-2):
            fault = f"another affine than {path}"
        else:
            return
        raise InputError(
            f"{volume_name} has {fault}. Resample them to one grid, as nilearn's resample_to_img "
            "does. Runs in their own scanner space are not aligned, and must be registered first."
        )

    @cached_property
    def _as_stored(self) -> np.ndarray:
        """`channels` in the order of a NIfTI file, which then needs no transposition."""
        return np.ascontiguousarray(self.channels.T, np.intp)

    @cached_property
    def _means(self) -> sparse.csr_array:
        """(channels, voxels inside)."""
        owners = self.channels[self.inside]
        return sparse.csr_array((1 / np.bincount(owners)[owners], (owners, np.arange(len(owners)))))


def space_of(shape: Sequence[int], affine: np.ndarray, code: str = "aligned") -> nib.Nifti1Image:
    image = nib.Nifti1Image(np.zeros(shape, np.uint8), affine)
    image.set_sform(affine, code)
    image.header.set_xyzt_units("mm")
    return image


def in_space_of(image: nib.Nifti1Pair, values: np.ndarray) -> nib.Nifti1Image:
    """Only the space is taken over: another image's data type and display range would not suit."""
    new = nib.Nifti1Image(values, image.affine)
    new.set_sform(*image.get_sform(coded=True))
    new.set_qform(*image.get_qform(coded=True))
    new.header.set_xyzt_units(image.header.get_xyzt_units()[0])
    return new
