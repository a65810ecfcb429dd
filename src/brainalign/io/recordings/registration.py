"""Whether a subject's runs show the head in the same place. Nothing is registered."""

from collections.abc import Sequence

import numpy as np
from scipy import fft, ndimage

from brainalign.io.checks import ALL_CHECKS, Checks

_FEWEST_VOXELS = 50  # With fewer, two images can be alike by chance.
_OWN_SPACE = (
    "fMRIPrep leaves a run whose name has no space in its own scanner space. Run it with "
    "--output-spaces T1w or a template, and set dataset.space to that."
)


def check_registration(
    images: Sequence[np.ndarray],
    files: Sequence[str],
    is_scanner_space: bool,
    checks: Checks = ALL_CHECKS,
) -> None:
    """images: how bright each voxel is in each run."""
    first, *others = [np.nan_to_num(image, posinf=0) for image in images] or [np.empty(0)]
    remedy = _OWN_SPACE if is_scanner_space else "Register the runs to each other."
    for image, file in zip(others, files[1:], strict=True):
        if min(map(np.count_nonzero, (first, image))) < _FEWEST_VOXELS:
            continue
        distance = _shift(first, image) or (_motion(first, image) if is_scanner_space else 0)
        if distance:
            checks.fail(
                "registration",
                f"The runs are not aligned: the head in {file} lies about {distance:.0f} voxel(s) "
                f"from that in {files[0]}, so a channel would mix different places.",
                f"{remedy} If they are aligned after all",
            )


def _motion(first: np.ndarray, other: np.ndarray) -> float:
    """In voxels: how far a turn or small shift moves the head's outer parts, if it clearly does.

    The images' difference is regressed on their gradients, as in a realignment's first step.
    """
    if min(first.shape) < 3:
        return 0
    a, b = (ndimage.gaussian_filter(image / image.mean(), 1.5) for image in (first, other))
    mean = (a + b) / 2
    is_head = mean > mean.mean()
    if is_head.sum() < _FEWEST_VOXELS:
        return 0
    voxels = np.argwhere(is_head)
    places = np.column_stack([np.ones(len(voxels)), voxels - voxels.mean(axis=0)])
    gain = mean[is_head, None] * places  # The coil's sensitivity differs between sessions.
    columns = np.hstack([gain, *(slope[is_head, None] * places for slope in np.gradient(mean))])
    difference = (b - a)[is_head]
    weights = np.linalg.lstsq(columns, difference)[0]
    left_by_gain = difference - gain @ np.linalg.lstsq(gain, difference)[0]
    is_clear = (difference - columns @ weights).var() < left_by_gain.var() / 4
    distance = np.percentile(np.linalg.norm(places @ weights[4:].reshape(3, 4).T, axis=1), 90)
    return float(distance) if is_clear and distance > 0.75 else 0


def _shift(a: np.ndarray, b: np.ndarray) -> float:
    """In voxels: the shift that makes them clearly more alike than they are, or else 0."""
    if not a.std() * b.std():
        return 0
    spectra = [fft.rfftn((image - image.mean()) / image.std()) for image in (a, b)]
    r = fft.irfftn(spectra[0] * spectra[1].conj(), a.shape) / a.size
    if r.max() < 0.8 or 1 - r.flat[0] < 1.5 * (1 - r.max()) + 0.005:
        return 0
    shift = np.array(np.unravel_index(r.argmax(), r.shape))
    return float(np.linalg.norm(np.minimum(shift, a.shape - shift)))
