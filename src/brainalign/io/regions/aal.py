"""The paper's groups of regions. Its masks are not published, so AAL labels approximate them."""

import logging
import re
from collections.abc import Sequence
from pathlib import Path
from tarfile import TarError
from urllib.parse import urlsplit
from zipfile import BadZipFile

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.regions import Members
from brainalign.io.formats.suffixes import is_format
from brainalign.io.regions.sources import NILEARN

GROUPS = {
    "1a": "Frontal_Inf_(Oper|Tri|Orb)",
    "1b": "Temporal_(Mid|Sup)",
    "2a": "Frontal_(Mid|Sup)",
    "2b": "SupraMarginal|Angular",
    "2c": "Precuneus",
    "2d": "Frontal_Sup_Medial",
    "2e": "Frontal_Med_Orb",
}
PAPER_REGIONS = [*GROUPS, "group_1", "group_2"]

_POSTERIOR_MM = -40  # Behind this y, the superior temporal gyrus counts to 2b.


def has_aal_names(names: Sequence[str]) -> bool:
    return any(_fits("|".join(GROUPS.values()), name) for name in set(names))


def paper_groups(names: Sequence[str], positions: np.ndarray | None) -> Members:
    """From each channel's AAL name and, where it is known, its place in MNI space."""
    known, codes = np.unique(names, return_inverse=True)

    def inside(pattern: str) -> np.ndarray:
        return np.array([_fits(pattern, name) for name in known])[codes]

    marks = {group: inside(pattern) for group, pattern in GROUPS.items()}
    if positions is not None:
        is_posterior = inside("Temporal_Sup") & (positions[:, 1] < _POSTERIOR_MM)
        marks["1b"] &= ~is_posterior
        marks["2b"] |= is_posterior
    for number in "12":
        marks[f"group_{number}"] = np.any([marks[g] for g in GROUPS if g[0] == number], axis=0)
    return {group: np.flatnonzero(is_member) for group, is_member in marks.items()}


def fetch_atlas(source: str) -> Path:
    """The image, which is kept with its names beside it. source: `nilearn`, or an archive's URL."""
    try:
        return _from_nilearn() if source == NILEARN else _from_mirror(source)
    except (OSError, EOFError, ValueError, TarError, BadZipFile) as error:
        raise InputError(
            f"regions.aal: the atlas cannot be fetched from {source} ({error}). Its makers' site "
            "often fails its certificate check. Set regions.aal to a local image with its names "
            "beside it, such as /usr/share/mricron/templates/aal.nii.gz of Debian's package "
            "mricron-data, or to the address of a mirror of aal_for_SPM12.tar.gz."
        ) from error


def _from_nilearn() -> Path:
    from nilearn.datasets import fetch_atlas_aal

    return Path(fetch_atlas_aal(version="SPM12", verbose=0).maps)


def _from_mirror(url: str) -> Path:
    """nilearn's fetcher has an argument `url`, but fails whenever it is given."""
    import pooch

    pooch.get_logger().setLevel(logging.WARNING)
    unpack = pooch.Unzip() if is_format(urlsplit(url).path, (".zip",)) else pooch.Untar()
    files = pooch.retrieve(url, None, path=pooch.os_cache("brainalign") / "aal", processor=unpack)
    for image in sorted(map(Path, files)):
        if image.name in ("AAL.nii", "ROI_MNI_V4.nii", "aal.nii", "aal.nii.gz"):
            return image
    raise ValueError("the archive holds no AAL.nii")


def _fits(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(f"({pattern})(_2)?_[LR]", name))  # Later atlases add the 2.
