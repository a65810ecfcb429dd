"""Find each subject's space, and the channels of each region."""

import logging
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.delimited import read_lines
from brainalign.errors import InputError
from brainalign.prepare.geometry import OUTSIDE, Volume, read_labels, read_mask
from brainalign.prepare.layout import Layout
from brainalign.prepare.recording import kept_channels
from brainalign.regions.aal import PAPER_REGIONS, fetch_atlas, has_aal_names, paper_groups
from brainalign.regions.atlas import label_of_channels, read_names
from brainalign.regions.space import is_mni, space_name
from brainalign.regions.stored import EVERY_CHANNEL, Members, Regions, by_name
from brainalign.report.tsv import write_tsv
from brainalign.spelling import counted

log = logging.getLogger(__name__)


def run(
    *,
    recordings: Sequence[Path],
    layouts: Sequence[Path],
    folder: Path,
    table: Path,
    sources: Mapping[str, Mapping[str, Any]],
    channels: list[str] | None,
    space: str | None,
    shares_geometry: bool,
    dataset: str,
) -> None:
    """sources: for each subject, the files that the section `regions` names."""
    rows = []
    for subject, recording, path in zip(sources, recordings, layouts, strict=True):
        layout, is_kept = Layout.load(path), kept_channels(recording)
        own_space = space_name(layout, space, shares_geometry)
        names = _channel_names(sources[subject]["channels"], len(is_kept)) or channels
        names = names or layout.regions
        members = _members(subject, layout, own_space, names, sources[subject])
        uses_aal = sources[subject]["aal"] or has_aal_names(names)
        Regions(members, own_space, PAPER_REGIONS if uses_aal else []).save(folder, subject)
        for name, own in {EVERY_CHANNEL: np.arange(len(is_kept)), **members}.items():
            rows.append([subject, name, len(own), is_kept[own].sum(), own_space, dataset])
    columns = ["subject", "region", "n_channels", "n_scored", "space", "dataset"]
    sizes = pd.DataFrame(rows, columns=columns)
    write_tsv(sizes, table)
    if len(empty := sizes[sizes["n_scored"] == 0]):
        log.warning(
            "Regions without a scored channel in %s: %s. See %s.",
            *(
                counted(empty["subject"].nunique(), "subject"),
                ", ".join(empty["region"].unique()[:20]),
                table,
            ),
        )


def _channel_names(path: str | None, n_channels: int) -> list[str] | None:
    if path is None:
        return None
    names = [line.strip() for line in read_lines(Path(path))]
    if len(names) < n_channels or any(names[n_channels:]):
        raise InputError(
            f"regions.channels: {path} has not one line for each of the {n_channels} channels. "
            "Leave a channel's line empty for no region, and give no header."
        )
    return names[:n_channels]


def _members(
    subject: str, layout: Layout, space: str, names: list[str], sources: Mapping[str, Any]
) -> Members:
    brain = layout.volume
    parts = [by_name(names)]
    if brain is None and (sources["aal"] or sources["labels"] or sources["masks"]):
        raise InputError("regions: images need channels in a volume. Use regions.channels.")
    if brain and sources["aal"]:
        parts.append(paper_groups(_aal_names(subject, brain, space, sources), brain.positions))
    elif has_aal_names(names):
        parts.append(paper_groups(names, brain.positions if brain and is_mni(space) else None))
    if brain and sources["labels"]:
        atlas, listed = _atlas(sources["labels"], sources["names"], "regions.labels")
        found = by_name(np.array([*listed, ""])[label_of_channels(atlas, brain)].tolist())
        parts.append({name: found.get(name, np.array([], int)) for name in listed})
    for name, path in sources["masks"].items() if brain else []:
        mask = read_mask(path, key=f"regions.masks.{name}", may_be_empty=True)
        parts.append({name: np.flatnonzero(label_of_channels(mask, brain or mask) != OUTSIDE)})
    members: Members = {}
    for part in parts:
        for name in part.keys() & {EVERY_CHANNEL, *members}:
            raise InputError(f"regions: the name {name} is taken by another region. Rename one.")
        members |= part
    return members


def _aal_names(subject: str, brain: Volume, space: str, sources: Mapping[str, Any]) -> list[str]:
    if not is_mni(space):
        raise InputError(
            f"regions.aal: the data of {subject} is not known to be in MNI space. "
            "If it is, set dataset.space to MNI; else give regions in the subject's own space."
        )
    image = fetch_atlas() if sources["aal"] == "nilearn" else Path(sources["aal"])
    listing = sources["aal_names"] or str(image.with_suffix(".xml"))
    atlas, listed = _atlas(str(image), listing, "regions.aal")
    if not has_aal_names(listed):
        raise InputError(f"regions.aal: {listing} holds no names of AAL, such as Angular_L.")
    names: list[str] = np.array([*listed, ""])[label_of_channels(atlas, brain)].tolist()
    return names


@cache
def _atlas(image: str, listing: str | None, key: str) -> tuple[Volume, list[str]]:
    atlas, numbers = read_labels(image, key)
    names = read_names(Path(listing), numbers) if listing else {}
    return atlas, [names.get(number, number) for number in numbers]
