"""The channels of each region, from all that the section `regions` names."""

from functools import cache
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.geometry import Cifti, Geometry
from brainalign.core.regions import EVERY_CHANNEL, Members, by_name
from brainalign.core.volume import OUTSIDE, Volume
from brainalign.io.delimited import read_lines
from brainalign.io.formats.suffixes import is_format
from brainalign.io.recordings.cifti import read_dense_labels
from brainalign.io.recordings.masks import read_labels, read_mask
from brainalign.io.regions.aal import fetch_atlas, has_aal_names, paper_groups
from brainalign.io.regions.atlas import label_of_channels, read_names
from brainalign.io.regions.sources import RegionFiles, names_beside
from brainalign.io.regions.space import is_mni


def read_channel_regions(path: str | None, n_channels: int) -> list[str] | None:
    if path is None:
        return None
    names = [line.strip() for line in read_lines(Path(path))]
    if len(names) < n_channels or any(names[n_channels:]):
        raise InputError(
            f"regions.channels: {path} has not one line for each of the {n_channels} channels. "
            "Leave a channel's line empty for no region, and give no header."
        )
    return names[:n_channels]


def find_members(
    subject: str, geometry: Geometry, space: str, names: list[str], sources: RegionFiles
) -> Members:
    """names: each channel's region, if any."""
    brain = geometry if isinstance(geometry, Volume) else None
    parts = [by_name(names)]
    is_dense = isinstance(geometry, Cifti) and is_format(sources.labels or "", (".dlabel.nii",))
    if brain is None and (sources.aal or sources.masks or (sources.labels and not is_dense)):
        raise InputError(
            "regions: images need channels in a volume. Use regions.channels, or for CIFTI a "
            ".dlabel.nii in regions.labels."
        )
    if isinstance(geometry, Cifti) and sources.labels:
        labels, listed = read_dense_labels(Path(sources.labels), geometry)
        # An atlas may name the subcortex as the series does.
        parts = [{name: channels for name, channels in parts[0].items() if name not in listed}]
        parts.append(dict.fromkeys(listed, np.array([], int)) | by_name(labels))
    if brain and sources.aal:
        parts.append(paper_groups(_aal_names(subject, brain, space, sources), brain.positions))
    elif has_aal_names(names):
        parts.append(paper_groups(names, brain.positions if brain and is_mni(space) else None))
    if brain and sources.labels:
        atlas, listed = _atlas(sources.labels, sources.names, "regions.labels")
        found = by_name(_name_of_channels(atlas, listed, brain))
        parts.append({name: found.get(name, np.array([], int)) for name in listed})
    for name, path in sources.masks.items() if brain else []:
        mask = read_mask(path, key=f"regions.masks.{name}", may_be_empty=True)
        parts.append({name: np.flatnonzero(label_of_channels(mask, brain or mask) != OUTSIDE)})
    members: Members = {}
    for part in parts:
        for name in part.keys() & {EVERY_CHANNEL, *members}:
            raise InputError(f"regions: the name {name} is taken by another region. Rename one.")
        members |= part
    return members


def _aal_names(subject: str, brain: Volume, space: str, sources: RegionFiles) -> list[str]:
    if not is_mni(space):
        raise InputError(
            f"regions.aal: the data of {subject} is not known to be in MNI space. "
            "If it is, set dataset.space to MNI; else give regions in the subject's own space."
        )
    image = str(fetch_atlas(sources.remote_aal) if sources.remote_aal else sources.aal)
    listing = sources.aal_names or names_beside(image)
    atlas, listed = _atlas(image, listing, "regions.aal")
    if not has_aal_names(listed):
        raise InputError(f"regions.aal: {listing} holds no names of AAL, such as Angular_L.")
    return _name_of_channels(atlas, listed, brain)


def _name_of_channels(atlas: Volume, listed: list[str], brain: Volume) -> list[str]:
    names = [*listed, ""]  # The last is that of OUTSIDE.
    return [names[label] for label in label_of_channels(atlas, brain)]


@cache
def _atlas(image: str, listing: str | None, key: str) -> tuple[Volume, list[str]]:
    atlas, numbers = read_labels(image, key)
    names = read_names(Path(listing), numbers) if listing else {}
    return atlas, [names.get(number, number) for number in numbers]
