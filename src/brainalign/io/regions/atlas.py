"""Regions from images, on whatever grid they are."""

import re
from collections.abc import Collection
from pathlib import Path
from unicodedata import normalize
from xml.etree import ElementTree

import numpy as np
from scipy import ndimage

from brainalign.core.errors import InputError
from brainalign.core.volume import OUTSIDE, Volume
from brainalign.io.delimited import find_header, read_lines, read_number, rows_under


def resampled(source: Volume, target: Volume) -> np.ndarray:
    """The source's channel at each voxel of the target's grid, by nearest neighbour."""
    is_alike = np.array_equal(source.millimetres, target.millimetres)
    if is_alike and source.channels.shape == target.channels.shape:
        return source.channels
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
    names = max(map(_tidied, listings), key=lambda listing: len(listing.keys() & numbers))
    if unnamed := [number for number in numbers if number not in names]:
        raise InputError(
            f"{path} has no name for the label {unnamed[0]}. "
            "Give a table with the columns index and name, and a row for each label."
        )
    return names


def _tidied(listing: dict[str, str]) -> dict[str, str]:
    """A spreadsheet may write 7.0 for 7. A name should equal the one typed in the config."""
    return {
        re.sub(r"[.,]0+$", "", number): " ".join(normalize("NFC", name).split())
        for number, name in listing.items()
        if name
    }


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
    """Without a header the number is first or, as in AAL's lists, last."""
    lines = read_lines(path)
    if header := find_header(lines, lambda names: {"index", "name"} <= set(names)):
        return [{row["index"]: row["name"] for _, row in rows_under(header, lines, path)}]
    rows = [row for row in map(_number_and_name, lines) if row]
    if len({name for _, name, _ in rows}) < len(rows):
        raise InputError(f"{path} seems to repeat a name. Give it the header index, name.")
    return [{first: name for first, name, _ in rows}, {last: name for _, name, last in rows}]


def _number_and_name(line: str) -> tuple[str, str, str] | None:
    """The first cell, the name, and the last cell. Colours may stand before or after the name."""
    if line.lstrip().startswith("#"):
        return None
    has_separators = re.search("[\t,;]", re.sub('"[^"]*"', "", line))
    cells = re.findall(r'"[^"]*"|[^\t,;]+' if has_separators else r'"[^"]*"|\S+', line)
    cells = [cell.strip().strip('"') for cell in cells if cell.strip()]
    texts = [cell for cell in cells[1:] if read_number(cell) is None]
    return (cells[0], texts[0] if has_separators else " ".join(texts), cells[-1]) if texts else None
