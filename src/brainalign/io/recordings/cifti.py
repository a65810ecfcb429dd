"""CIFTI's dense and parcel series, and its atlases."""

from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

import nibabel as nib
import numpy as np
from nibabel.cifti2 import cifti2_axes as axes
from nibabel.cifti2.cifti2 import Cifti2HeaderError

from brainalign.core.errors import InputError
from brainalign.core.geometry import Cifti
from brainalign.core.limits import check_matrix_limits
from brainalign.io.checks import ALL_CHECKS, Checks
from brainalign.io.recordings.masks import reading_image
from brainalign.io.recordings.nifti import check_tr


def read_cifti(
    path: Path, tr: float | None, checks: Checks = ALL_CHECKS
) -> tuple[np.ndarray, Cifti, list[str]]:
    """(samples, channels), their places, and each one's parcel or brain structure."""
    image, series, places = _open(path)
    if not isinstance(series, axes.SeriesAxis) and (tr or not isinstance(series, axes.ScalarAxis)):
        raise InputError(f"{path} holds no time series. Give a .dtseries.nii or .ptseries.nii.")
    check_matrix_limits(path, len(series), len(places))
    if tr and series.unit == "SECOND":
        check_tr(series.step, 1, path, tr, checks)
    names = [str(name) for name in places.name]
    if isinstance(places, axes.BrainModelAxis):
        names = [name.removeprefix("CIFTI_STRUCTURE_").lower() for name in names]
    return _values(image, path), Cifti.of_axis(places), names


def read_dense_labels(path: Path, brain: Cifti) -> tuple[list[str], list[str]]:
    """The name of each channel's label, if it has one, and all the names that the atlas uses."""
    image, maps, places = _open(path)
    is_dense = all(isinstance(axis, axes.BrainModelAxis) for axis in (places, brain.axis))
    if not (is_dense and isinstance(maps, axes.LabelAxis) and len(maps) == 1):
        raise InputError(f"regions.labels: {path} must hold one map of labels, for a dense series.")
    sizes = brain.axis.nvertices
    has_other_grid = places.volume_mask.any() and brain.axis.volume_mask.any()
    if has_other_grid:
        has_other_grid = not np.allclose(places.affine, brain.axis.affine, atol=1e-2)
    if has_other_grid or any(sizes.get(name, n) != n for name, n in places.nvertices.items()):
        raise InputError(
            f"regions.labels: {path} is on another mesh or grid than the recordings. "
            "Resample it, as wb_command -cifti-resample does."
        )
    table = {number: name for number, (name, _) in maps.label[0].items()} | {0: ""}
    numbers = np.nan_to_num(_values(image, path)[0]).round().astype(int).tolist()
    names = dict(zip(_identities(places), (table.get(n, str(n)) for n in numbers), strict=True))
    used = dict.fromkeys(table.get(number, str(number)) for number in sorted({*numbers} - {0}))
    return [names.get(place, "") for place in _identities(brain.axis)], list(used)


def _identities(places: Any) -> list[tuple[Any, ...]]:
    """An atlas may hold the medial wall, or lack the subcortex. A voxel needs no structure."""
    rows = zip(places.name, places.vertex.tolist(), places.voxel.tolist(), strict=True)
    return [(name, vertex) if vertex >= 0 else tuple(voxel) for name, vertex, voxel in rows]


def _open(path: Path) -> tuple[Any, Any, Any]:
    """The image, its other axis, and that of its places."""
    with reading_image(path):
        try:
            image = nib.load(path, mmap=False)
            if isinstance(image, nib.Cifti2Image) and image.ndim == 2:
                first, second = map(image.header.get_axis, (0, 1))
                for other, places in ((first, second), (second, first)):
                    if isinstance(places, axes.BrainModelAxis | axes.ParcelsAxis):
                        return image, other, places
        except (ExpatError, Cifti2HeaderError) as error:
            raise ValueError(error) from error
    raise InputError(f"{path} is no CIFTI-2 file of vertices, voxels or parcels. Convert it.")


def _values(image: Any, path: Path) -> np.ndarray:
    """With a column for each place."""
    with reading_image(path):
        values = np.asarray(image.dataobj, np.float32)
    is_turned = image.header.get_index_map(1).indices_map_to_data_type.endswith(
        ("SERIES", "LABELS", "SCALARS")
    )
    return values.T if is_turned else values
