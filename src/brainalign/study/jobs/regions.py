"""Finding each subject's space, and the channels of each region."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.regions import EVERY_CHANNEL, Regions
from brainalign.core.spelling import counted
from brainalign.io.regions.aal import PAPER_REGIONS, has_aal_names
from brainalign.io.regions.members import find_members, read_channel_regions
from brainalign.io.regions.sources import RegionFiles
from brainalign.io.regions.space import space_name
from brainalign.io.stored import load_layout, load_without_data, save_regions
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
    rows, spellings = [], dict[str, str]()
    for n, (subject, files) in enumerate(zip(group.subjects, sources, strict=True)):
        layout = load_layout(group.layouts[n])
        is_kept = load_without_data(group.recordings[n]).is_kept
        own_space = space_name(layout.geometry, space, shares_geometry)
        header = _spelt_alike(layout.regions, spellings)
        names = read_channel_regions(files.channels, len(is_kept)) or channels or header
        members = find_members(subject, layout.geometry, own_space, names, files)
        from_aal = PAPER_REGIONS if files.aal or has_aal_names(names) else []
        save_regions(folder, subject, Regions(members, own_space, from_aal))
        for name, own in {EVERY_CHANNEL: np.arange(len(is_kept)), **members}.items():
            rows.append([subject, name, len(own), is_kept[own].sum(), own_space, group.dataset])
    columns = ["subject", "region", "n_channels", "n_scored", "space", "dataset"]
    sizes = pd.DataFrame(rows, columns=columns)
    write_tsv(sizes, table)
    if len(empty := sizes[sizes["n_scored"] == 0]):
        subjects = counted(empty["subject"].nunique(), "subject")
        shown = ", ".join(empty["region"].unique()[:20])
        log.warning("Regions without a scored channel in %s: %s. See %s.", subjects, shown, table)


def _spelt_alike(names: list[str], spellings: dict[str, str]) -> list[str]:
    """In the letter case of the first subject that has them, unless the case tells two apart."""
    if len({name.lower() for name in names}) < len(set(names)):
        return names
    return [spellings.setdefault(name.lower(), name) for name in names]
