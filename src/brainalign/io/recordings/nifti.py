"""4-D NIfTI images, read a few volumes at a time."""

import logging
import math
from collections.abc import Iterator
from pathlib import Path

import nibabel as nib
import numpy as np

from brainalign.core.blocks import split
from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit, check_matrix_limits
from brainalign.core.volume import Volume
from brainalign.io.checks import Checks
from brainalign.io.recordings.masks import reading_image

_VALUES_PER_BLOCK = 10_000_000
_SECONDS_PER_UNIT = {"sec": 1.0, "msec": 1e-3, "usec": 1e-6}

log = logging.getLogger(__name__)


def read_run(
    path: Path,
    volume: Volume,
    volume_name: str,
    tr: float | None,
    smoothing: float | None,
    checks: Checks,
) -> tuple[np.ndarray, np.ndarray]:
    """(samples, channels), and an image of each voxel's root mean square."""
    image = _open(path)
    volume.check_grid(image, path, volume_name)
    check_matrix_limits(path, image.shape[3], volume.n_channels)
    step, unit = image.header.get_zooms()[3], image.header.get_xyzt_units()[1]
    check_tr(float(step), _SECONDS_PER_UNIT.get(unit, 1), path, tr, checks)
    squares = np.zeros(image.shape[:3])
    values = np.empty((image.shape[3], volume.n_channels), np.float32)
    for samples, volumes in _blocks(image, path):
        values[samples] = volume.extract(_smooth(volumes, volume, smoothing))
        squares += np.einsum("...t,...t", volumes, volumes)
    return values, np.sqrt(squares / len(values), dtype=np.float32)


def check_tr(step: float, unit: float, path: Path, tr: float | None, checks: Checks) -> None:
    """step: the header's. unit: the seconds in the unit that the header names."""
    if tr is None or step == 1 or not 0 < step < math.inf:  # Programs write these for no TR.
        return
    # Headers often name the wrong unit, or none. No TR is a thousand times another.
    readings = [step * unit, step * unit / 1000, step * unit * 1000]
    if not any(math.isclose(seconds, tr, rel_tol=1e-3) for seconds in readings):
        checks.fail(
            "tr",
            f"The header of {path} gives a TR of {readings[0]:g} s, but the study has {tr:g} s.",
            "Correct dataset.tr, or in BIDS the sidecar. If it is the header that is wrong",
        )


def compute_mask(path: Path, are_betas: bool = False) -> Volume:
    """The voxels that vary, less the dim ones around the head if there are such."""
    image = _open(path)
    total, varies, first = np.zeros(image.shape[:3]), np.zeros(image.shape[:3], bool), None
    for _, volumes in _blocks(image, path):
        first = volumes[..., :1].copy() if first is None else first
        total += volumes.sum(axis=3, dtype=np.float64)
        varies |= (volumes != first).any(axis=3)
    inside = varies & np.isfinite(total)
    if inside.any() and not are_betas and _has_background(total[inside]):
        from nilearn.masking import compute_epi_mask

        mean = nib.Nifti1Image(np.where(inside, total / image.shape[3], 0), image.affine)
        inside &= compute_epi_mask(mean, opening=1, exclude_zeros=True).get_fdata() > 0
    if not inside.any():
        raise InputError(f"No brain is found in {path}. Give dataset.mask.")
    log.info(
        "Without dataset.mask, a mask is computed from each subject's first run. "
        "The target check writes it out, to look at."
    )
    return Volume.of_mask(image, inside)


def smooth_matrix(values: np.ndarray, volume: Volume, smoothing: float) -> np.ndarray:
    """Smooth (samples, voxels) in the volume, taking what is outside the mask as zero."""
    smoothed = np.empty(values.shape, np.float32)
    for samples in split(len(values), _block_length(volume.channels.shape)):
        volumes = volume.fill(values[samples].T, 0)
        smoothed[samples] = volume.extract(_smooth(volumes, volume, smoothing))
    return smoothed


def _open(path: Path) -> nib.Nifti1Pair:
    with reading_image(path):
        # Kept open, a compressed file is unpacked once rather than once per block.
        image = nib.load(path, keep_file_open=True, mmap=False)
    if not isinstance(image, nib.Nifti1Pair) or len(image.shape) != 4:
        raise InputError(f"{path} is not a 4-D NIfTI image. Give a run's volumes in one file.")
    check_limit(path, math.prod(image.shape[:3]), "voxels in one volume")
    return image


def _blocks(image: nib.Nifti1Pair, path: Path) -> Iterator[tuple[slice, np.ndarray]]:
    for samples in split(image.shape[3], _block_length(image.shape[:3])):
        with reading_image(path):
            volumes = np.asarray(image.dataobj[..., samples], np.float32)
        yield samples, volumes


def _block_length(shape: tuple[int, ...]) -> int:
    return max(1, _VALUES_PER_BLOCK // math.prod(shape))


def _smooth(volumes: np.ndarray, volume: Volume, fwhm: float | None) -> np.ndarray:
    if not fwhm:
        return volumes
    from nilearn.image import smooth_img

    smoothed = smooth_img(nib.Nifti1Image(volumes, volume.millimetres), fwhm).dataobj
    return np.where(np.isfinite(volumes), smoothed, np.nan)  # nilearn makes NaN zero.


def _has_background(means: np.ndarray) -> bool:
    """Centred or already masked images have none, and a threshold would cut into the brain."""
    dimmest, dim, bright = np.percentile(means, [1, 20, 98])
    return bool(bright > 0 and dimmest > -0.1 * bright and dim < 0.2 * bright)
