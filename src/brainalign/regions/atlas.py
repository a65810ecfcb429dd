"""Regions from images, on whatever grid they are."""

import re
from collections.abc import Collection
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy import ndimage

from brainalign.delimited import find_header, read_lines, rows_under
from brainalign.errors import InputError
from brainalign.prepare.geometry import OUTSIDE, Volume


def resampled(source: Volume, target: Volume) -> np.ndarray:
    """The source's channel at each voxel of the target's grid, by nearest neighbour."""
    to_source = np.linalg.inv(source.millimetres) @ target.millimetres
    return np.asarray(
        ndimage.affine_transform(
            source.channels,
            to_source,
            output_shape=target.channels.shape,
            order=0,
            mode="grid-constant",
            cval=OUTSIDE,
        )
    )


def label_of_channels(atlas: Volume, brain: Volume) -> np.ndarray:
    """For each channel the atlas's label, from 0, that holds over half of it; or OUTSIDE."""
    channels, labels = brain.channels[brain.inside], resampled(atlas, brain)[brain.inside]
    (channel, label), counts = np.unique([channels, labels], axis=1, return_counts=True)
    is_most = 2 * counts > np.bincount(channels)[channel]
    found = np.full(brain.n_channels, OUTSIDE)
    found[channel[is_most]] = label[is_most]
    return found


def read_names(path: Path, numbers: Collection[str]) -> dict[str, str]:
    """The name of each of an image's label `numbers`."""
    listings = [_from_xml(path)] if path.suffix.lower() == ".xml" else _from_text(path)
    names = max(listings, key=lambda listing: len(listing.keys() & numbers))
    if unnamed := [number for number in numbers if number not in names]:
        raise InputError(
            f"{path} has no name for the label {unnamed[0]}. "
            "Give a table with the columns index and name, and a row for each label."
        )
    return names


def _from_xml(path: Path) -> dict[str, str]:
    """As AAL's. FSL's count from 0 where its images count from 1, and so are not taken."""
    try:
        labels = ElementTree.parse(path).iter("label")
    except ElementTree.ParseError as error:
        raise InputError(f"{path} is no valid XML ({error}). Copy it again.") from error
    return {
        each.findtext("index", "").strip(): each.findtext("name", "").strip() for each in labels
    }


def _from_text(path: Path) -> list[dict[str, str]]:
    """Without a header the name is second, and the number first or, as in AAL's lists, last."""
    lines = read_lines(path)
    if header := find_header(lines, lambda names: {"index", "name"} <= set(names)):
        return [{row["index"]: row["name"] for _, row in rows_under(header, lines, path)}]
    rows = (
        re.split(r" *[\t,;] *" if re.search("[\t,;]", line) else " +", line.strip())
        for line in lines
    )
    listed = [row for row in rows if len(row) > 1]
    return [{row[column]: row[1] for row in listed} for column in (0, -1)]
