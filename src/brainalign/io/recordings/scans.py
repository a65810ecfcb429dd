"""One subject's fMRI files, of any format, as a samples x channels matrix per run."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.geometry import Cifti, Geometry, Surface
from brainalign.core.spelling import composed
from brainalign.core.volume import Volume
from brainalign.io.checks import ALL_CHECKS, Checks
from brainalign.io.formats.arrays import read_matrix
from brainalign.io.formats.suffixes import CIFTI, GIFTI, NIFTI, is_format
from brainalign.io.formats.text_matrix import numbers_the_columns
from brainalign.io.recordings.cifti import read_cifti
from brainalign.io.recordings.harry_potter import read_array_mask, read_meta
from brainalign.io.recordings.masks import read_labels, read_mask
from brainalign.io.recordings.neighbourhoods import read_pairs
from brainalign.io.recordings.nifti import compute_mask, read_run, smooth_matrix
from brainalign.io.recordings.registration import check_registration
from brainalign.io.recordings.surface import Mesh, read_gifti, read_mesh

Companions = Mapping[str, Sequence[str]]  # the further files, by their key in the config

_MOST_NAMED_CHANNELS = 2000  # Beyond the finest parcellations, a header names voxels, not regions.


@dataclass
class Scans:
    matrices: list[np.ndarray] = field(default_factory=list)
    shapes: list[str] = field(default_factory=list)
    regions: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)  # of the first run's table
    volume: Volume | None = None
    volume_name: str = ""
    is_parcellated: bool = False
    mesh: Mesh | None = None
    n_vertices: list[int] = field(default_factory=list)
    structures: list[str] = field(default_factory=list)
    cifti: Cifti | None = None

    @property
    def positions(self) -> np.ndarray | None:
        return self.volume.positions if self.volume and not self.is_parcellated else None

    def geometry(self, hemispheres: Sequence[str]) -> Geometry:
        if self.n_vertices:
            return Surface(list(hemispheres), self.n_vertices, self.structures)
        return self.volume or self.cifti or Geometry()

    def neighbours(self, companions: Companions, n_channels: int) -> np.ndarray | None:
        """As in `Recording`."""
        if files := companions.get("neighbourhoods"):
            return read_pairs(Path(files[0]), n_channels)
        return np.array(self.mesh.two_rings().nonzero(), np.int32) if self.mesh else None


def read_scans(
    runs: Sequence[Sequence[str]],
    companions: Companions,
    *,
    tr: float | None,
    trim: Sequence[int] = (0, 0),
    variable: str | None = None,
    mask_order: str = "numpy",
    smoothing: float | None = None,
    is_scanner_space: bool = False,
    checks: Checks = ALL_CHECKS,
    keep: Callable[[np.ndarray], np.ndarray] = np.asarray,
) -> Scans:
    """runs: the file of each run, or its hemispheres' files. keep: may move a matrix to disk.

    tr: None for betas, which are no series in time.
    """
    scans = _with_geometry(Path(runs[0][0]), companions, mask_order, tr is None)
    heads = {}
    for files in runs:
        if is_format(files[0], CIFTI):
            values = _read_cifti(files[0], scans, tr, checks)
            shape = values.shape
        elif is_format(files[0], NIFTI) and scans.volume:
            values, heads[files[0]] = read_run(
                Path(files[0]), scans.volume, scans.volume_name, tr, smoothing, checks
            )
            shape = (*scans.volume.channels.shape, len(values))
        else:
            values = _read_channels(files, scans, companions, variable, trim)
            shape = values.shape
            values = _smoothed(values, scans, smoothing) if smoothing else values
        if scans.matrices and values.shape[1] != scans.matrices[0].shape[1]:
            raise InputError(
                f"{files[0]} has {values.shape[1]} channels, but {runs[0][0]} has "
                f"{scans.matrices[0].shape[1]}. Check that neither is transposed."
            )
        scans.matrices.append(keep(values))
        scans.shapes.append(" x ".join(map(str, shape)))
    check_registration(list(heads.values()), list(heads), is_scanner_space, checks)
    return scans


def read_stacked_repeats(file: str, name: str, shape: Sequence[int]) -> Iterator[np.ndarray]:
    """Those in an HDF5 array of (repeats, samples, channels), if the file has it."""
    import h5py

    with h5py.File(file, "r") as content:
        if name not in content:
            return
        if content[name].shape[1:] != tuple(shape):
            raise InputError(
                f"{name} in {file} has the shape {content[name].shape}, but each repeat must have "
                f"that of the recording, {tuple(shape)}."
            )
        yield from content[name]


def _with_geometry(first: Path, companions: Companions, mask_order: str, are_betas: bool) -> Scans:
    if labels := companions.get("labels"):
        volume, numbers = read_labels(labels[0])
        name = f"dataset.labels: {labels[0]}"
        return Scans(regions=numbers, volume=volume, volume_name=name, is_parcellated=True)
    if masks := companions.get("mask"):
        if affines := companions.get("affine"):
            volume = read_array_mask(Path(masks[0]), Path(affines[0]))
        else:
            volume = read_mask(*masks, order=mask_order)
        return Scans(volume=volume, volume_name=f"dataset.mask: {masks[0]}")
    if companions.get("meta"):
        volume, regions = read_meta(first)
        return Scans(regions=regions, volume=volume, volume_name="Its meta")
    if is_format(first, NIFTI) and not is_format(first, CIFTI):
        return Scans(volume=compute_mask(first, are_betas), volume_name=str(first))
    return Scans()


def _read_cifti(file: str, scans: Scans, tr: float | None, checks: Checks) -> np.ndarray:
    values, places, names = read_cifti(Path(file), tr, checks)
    if "all" in names:
        raise InputError(f"{file}: the region all is every channel. Rename that parcel.")
    if scans.cifti is None:
        scans.cifti, scans.regions = places, composed(names)
        return values
    if (columns := scans.cifti.columns_in(places)) is None:
        raise InputError(
            f"{file} has other vertices, voxels or parcels than the first run. Give the same."
        )
    return values if places == scans.cifti else values[:, columns]


def _read_channels(
    files: Sequence[str],
    scans: Scans,
    companions: Companions,
    variable: str | None,
    trim: Sequence[int],
) -> np.ndarray:
    """Read one run, and note in `scans` what it says of the channels."""
    if is_format(files[0], GIFTI):
        parts, structures = zip(*(read_gifti(Path(file)) for file in files), strict=True)
        scans.n_vertices, scans.structures = [part.shape[1] for part in parts], list(structures)
    else:
        matrices = (read_matrix(Path(file), variable, trim) for file in files)
        parts, headers = zip(*matrices, strict=True)
        if len(files) == 1:
            parts = (_in_first_runs_order(parts[0], headers[0], files[0], scans),)
    if len({len(part) for part in parts}) > 1:
        raise InputError(f"{' and '.join(files)} differ in their number of samples.")
    if companions.get("mesh") and not scans.mesh:
        scans.mesh = read_mesh(companions["mesh"], [part.shape[1] for part in parts])
    values = np.asarray(parts[0]) if len(parts) == 1 else np.hstack(parts)
    if scans.volume and scans.volume.n_channels != values.shape[1]:
        count, unit = scans.volume.n_channels, "labels" if scans.is_parcellated else "voxels"
        remedy = "Give the image that the recording was extracted with."
        if count == len(values):
            remedy = "The matrix is transposed: save it as samples x channels."
        raise InputError(
            f"{scans.volume_name} has {count} {unit}, but {files[0]} has {values.shape[1]} "
            f"columns. {remedy}"
        )
    return values


def _in_first_runs_order(
    values: np.ndarray, names: list[str] | None, file: str, scans: Scans
) -> np.ndarray:
    """By the names in its header, which become the regions."""
    if not names:
        return values
    names = composed(names)
    if "all" in names:
        raise InputError(f"{file}: the region all is every channel. Rename that column.")
    if not scans.matrices:
        # Columns that are named for an atlas's labels take its order.
        is_of_atlas = scans.is_parcellated and sorted(names) == sorted(scans.regions)
        scans.header = scans.regions if is_of_atlas else names
        if len(names) <= _MOST_NAMED_CHANNELS and not numbers_the_columns(scans.header):
            scans.regions = scans.header
    lowered, first = ([name.lower() for name in each] for each in (names, scans.header))
    if lowered == first or not first:
        return values
    columns = {name: at for at, name in enumerate(lowered)}
    if sorted(columns) != sorted(first) or len(columns) < len(lowered):
        if numbers_the_columns(lowered) or numbers_the_columns(first):
            return values
        raise InputError(f"{file} has another header than the first run. Give the same columns.")
    return values[:, [columns[name] for name in first]]


def _smoothed(values: np.ndarray, scans: Scans, fwhm: float) -> np.ndarray:
    if scans.mesh:
        return scans.mesh.smooth(values, fwhm)
    if scans.volume and not scans.is_parcellated:
        return smooth_matrix(values, scans.volume, fwhm)
    raise InputError("dataset.smoothing needs voxels with a mask, or vertices with a mesh.")
