"""Which subjects can be averaged channel by channel."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from brainalign.core.geometry import Cifti, Geometry, Surface
from brainalign.core.volume import OUTSIDE, Volume
from brainalign.io.regions.atlas import resampled

# Any other name may be a subject's own, as T1w and ACPC are.
_TEMPLATE = re.compile(r"(MNI|ICBM|Tal|fsaverage|fs_?LR|OASIS|NKI|PNC|UNC|dhcp|shared).*", re.I)
_MNI_CODE = 4
_FSLR_VERTICES = ({32492}, {59292})  # in a hemisphere of the meshes called 32k and 59k


def space_name(geometry: Geometry, declared: str | None, shares_geometry: bool) -> str:
    """Empty for a subject's own space. Equal grids alone do not make one space."""
    if declared:
        return declared if _TEMPLATE.fullmatch(declared) else ""
    if isinstance(geometry, Volume) and geometry.image.header["sform_code"] == _MNI_CODE:
        return "MNI"
    if isinstance(geometry, Cifti) and set(geometry.axis.nvertices.values()) in _FSLR_VERTICES:
        return "fsLR"
    return "that of the shared mask, labels or mesh" if shares_geometry else ""


def is_mni(space: str) -> bool:
    return bool(re.match("MNI(?!Infant|Pediatric)", space, re.I))


@dataclass(frozen=True)
class CommonSpace:
    geometry: Geometry
    channels: list[np.ndarray]  # for each subject, the own channel at each common one, or OUTSIDE

    @classmethod
    def of(cls, subjects: Sequence[Geometry], spaces: Sequence[str]) -> "CommonSpace | None":
        """On the first subject's grid. None if the subjects are not known to share a space."""
        first = subjects[0]
        if len(subjects) > 1 and (len(set(spaces)) > 1 or not spaces[0]):
            return None
        if volumes := [geometry for geometry in subjects if isinstance(geometry, Volume)]:
            return cls._of_volumes(volumes)
        if isinstance(first, Cifti):
            found = [columns for columns in map(first.columns_in, subjects) if columns is not None]
            return cls(first, found) if len(found) == len(subjects) else None
        sizes = [
            geometry.n_vertices if isinstance(geometry, Surface) else [] for geometry in subjects
        ]
        is_alike = all(size == sizes[0] for size in sizes)
        return cls(first, [np.arange(sum(sizes[0]))] * len(subjects)) if is_alike else None

    @classmethod
    def _of_volumes(cls, volumes: Sequence[Volume]) -> "CommonSpace":
        grids = [resampled(volume, volumes[0]) for volume in volumes]
        if all(np.array_equal(grid, grids[0]) for grid in grids):
            return cls(volumes[0], [np.arange(volumes[0].n_channels)] * len(volumes))
        union = Volume.of_mask(volumes[0].image, np.any(np.array(grids) != OUTSIDE, axis=0))
        return cls(union, [grid[union.inside] for grid in grids])

    def mean(self, values: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the number of subjects in it. It is NaN where under half have a value."""
        stacked = np.array(
            [
                np.append(of_subject, np.nan)[at]
                for of_subject, at in zip(values, self.channels, strict=True)
            ]
        )
        counts = np.isfinite(stacked).sum(axis=0)
        divisor = np.where(2 * counts >= len(values), counts, np.nan)
        return np.nansum(stacked, axis=0) / divisor, counts
