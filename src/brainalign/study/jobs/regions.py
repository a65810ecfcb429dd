"""Finding each subject's space, and the channels of each region."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.errors import InputError
from brainalign.core.layout import Layout
from brainalign.core.regions import EVERY_CHANNEL, Regions
from brainalign.core.spelling import composed, counted
from brainalign.io.regions.aal import PAPER_REGIONS, has_aal_names
from brainalign.io.regions.members import find_members, read_channel_regions
from brainalign.io.regions.sources import RegionFiles
from brainalign.io.regions.space import space_name
from brainalign.io.stored_inputs import load_layout, load_without_data, save_regions
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Prepared

log = logging.getLogger(__name__)


def find_regions(
    *,
    group: Prepared,
    sources: Sequence[RegionFiles],
    channels: list[str] | None,
    space: str | None,
    shares_geometry: bool,
    folder: Path,
    table: Path,
) -> None:
    rows, spellings, first = [], dict[str, str](), load_layout(group.layouts[0])
    for n, (subject, files) in enumerate(zip(group.subjects, sources, strict=True)):
        layout = load_layout(group.layouts[n])
        is_kept = load_without_data(group.recordings[n]).is_kept
        subject_space = space_name(layout.geometry, space, shares_geometry)
        given = composed(read_channel_regions(files.channels, len(is_kept)) or channels or [])
        named = _in_order_of(layout.header, given) if layout.regions else []
        names = named or given or _spelt_alike(layout.regions, spellings)
        is_listed = given and not named and files.channels == sources[0].channels
        is_by_column = subject_space and not (first.regions and layout.regions)
        if is_listed or is_by_column or shares_geometry:
            _refuse_other_order(first, layout, f"{group.subjects[0]} and {subject}")
        members = find_members(subject, layout.geometry, subject_space, names, files)
        from_aal = PAPER_REGIONS if files.aal or has_aal_names(names) else []
        save_regions(folder, subject, Regions(members, subject_space, from_aal))
        for name, selected in {EVERY_CHANNEL: np.arange(len(is_kept)), **members}.items():
            rows.append(
                [
                    subject,
                    name,
                    len(selected),
                    is_kept[selected].sum(),
                    subject_space,
                    group.dataset,
                ]
            )
    columns = ["subject", "region", "n_channels", "n_scored", "space", "dataset"]
    sizes = pd.DataFrame(rows, columns=columns)
    write_tsv(sizes, table)
    if len(empty := sizes[sizes["n_scored"] == 0]):
        subjects = counted(empty["subject"].nunique(), "subject")
        shown = ", ".join(empty["region"].unique()[:20])
        log.warning("Regions without a scored channel in %s: %s. See %s.", subjects, shown, table)


def _in_order_of(header: list[str], names: list[str]) -> list[str]:
    """Empty unless they are the header's names."""
    spellings, columns = {name.lower(): name for name in names}, list(map(str.lower, header))
    is_same = len(names) == len(header) and sorted(spellings) == sorted(columns)
    return [spellings[name] for name in columns] if is_same else []


def _refuse_other_order(first: Layout, second: Layout, subjects: str) -> None:
    if _in_order_of(first.header, second.header) not in ([], second.header):
        raise InputError(
            f"The files of {subjects} have their columns in different orders, but a list of "
            "channels, an image or a shared space takes them by position. Give them one order."
        )


def _spelt_alike(names: list[str], spellings: dict[str, str]) -> list[str]:
    """In the letter case of the first subject that has them, unless the case tells two apart."""
    if len({name.lower() for name in names}) < len(set(names)):
        return names
    return [spellings.setdefault(name.lower(), name) for name in names]
