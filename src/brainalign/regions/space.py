"""Which subjects can be averaged channel by channel."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from brainalign.prepare.geometry import OUTSIDE, Volume
from brainalign.prepare.layout import Layout
from brainalign.regions.atlas import resampled

# Any other name may be a subject's own, as T1w and ACPC are.
_TEMPLATE = re.compile(r"(MNI|ICBM|Tal|fsaverage|fs_?LR|OASIS|NKI|PNC|UNC|dhcp|shared).*", re.I)
_MNI_CODE = 4


def space_name(layout: Layout, declared: str | None, shares_geometry: bool) -> str:
    """Empty for a subject's own space. Equal grids alone do not make one space."""
    if declared:
        return declared if _TEMPLATE.fullmatch(declared) else ""
    if layout.volume and layout.volume.image.header["sform_code"] == _MNI_CODE:
        return "MNI"
    return "that of the shared mask, labels or mesh" if shares_geometry else ""


def is_mni(space: str) -> bool:
    return bool(re.match("MNI(?!Infant|Pediatric)", space, re.I))


@dataclass(frozen=True)
class CommonSpace:
    layout: Layout
    channels: list[np.ndarray]  # for each subject, the own channel at each common one, or OUTSIDE

    @classmethod
    def of(cls, layouts: Sequence[Layout], spaces: Sequence[str]) -> "CommonSpace | None":
        """On the first subject's grid. None if the subjects are not known to share a space."""
        first = layouts[0]
        if len(layouts) > 1 and (len(set(spaces)) > 1 or not spaces[0]):
            return None
        volumes = [layout.volume for layout in layouts if layout.volume]
        if not volumes:
            is_alike = all(layout.n_vertices == first.n_vertices for layout in layouts)
            return (
                cls(first, [np.arange(sum(first.n_vertices))] * len(layouts)) if is_alike else None
            )
        grids = [resampled(volume, volumes[0]) for volume in volumes]
        if all(np.array_equal(grid, grids[0]) for grid in grids):
            return cls(first, [np.arange(volumes[0].n_channels)] * len(layouts))
        union = Volume.of_mask(volumes[0].image, np.any(np.array(grids) != OUTSIDE, axis=0))
        return cls(replace(first, voxels=union.channels), [grid[union.inside] for grid in grids])

    def mean(self, values: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """The mean and the number of subjects in it. It is NaN where under half have a value."""
        stacked = np.array(
            [np.append(own, np.nan)[at] for own, at in zip(values, self.channels, strict=True)]
        )
        counts = np.isfinite(stacked).sum(axis=0)
        divisor = np.where(2 * counts >= len(values), counts, np.nan)
        return np.nansum(stacked, axis=0) / divisor, counts
