"""Where channels lie in a volume."""

from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.affines import apply_affine
from nibabel.filebasedimages import ImageFileError

from brainalign.errors import InputError

_MILLIMETRES_PER_UNIT = {"meter": 1000.0, "micron": 0.001}


@dataclass(frozen=True)
class Mask:
    """Channel i is voxel i of `volume[inside]`, the order that NumPy and nilearn use."""

    image: nib.Nifti1Image
    inside: np.ndarray

    @property
    def positions(self) -> np.ndarray:
        """(channels, 3), in millimetres."""
        scale = _MILLIMETRES_PER_UNIT.get(self.image.header.get_xyzt_units()[0], 1.0)
        return np.asarray(apply_affine(self.image.affine, np.argwhere(self.inside)) * scale)

    def to_image(self, values: np.ndarray, outside: float, description: str) -> nib.Nifti1Image:
        volume = np.full(self.inside.shape, outside, np.float32)
        volume[self.inside] = values
        image = nib.Nifti1Image(volume, self.image.affine)
        # Only the space is taken over: a mask's data type and display range do not suit a map.
        image.set_sform(*self.image.get_sform(coded=True))
        image.set_qform(*self.image.get_qform(coded=True))
        image.header.set_xyzt_units(self.image.header.get_xyzt_units()[0])
        image.header["descrip"] = description
        return image


def read_mask(path: Path) -> Mask:
    try:
        image = nib.squeeze_image(nib.load(path))
        values = np.asarray(image.dataobj)
    except (OSError, EOFError, ValueError, ImageFileError) as error:
        raise InputError(
            f"dataset.mask: {path} cannot be read ({error}). Give a NIfTI image."
        ) from error
    if not isinstance(image, nib.Nifti1Pair) or values.ndim != 3:
        raise InputError(
            f"dataset.mask: {path} is a {type(image).__name__} of shape {values.shape}. "
            "Give a 3-D NIfTI image."
        )
    return Mask(nib.Nifti1Image.from_image(image), np.nan_to_num(values) != 0)
