"""Which regions the figures and findings show."""

from collections.abc import Sequence

import pandas as pd

from brainalign.core.errors import InputError
from brainalign.core.regions import EVERY_CHANNEL, FROM_AAL
from brainalign.core.spelling import suggestion
from brainalign.io.regions.aal import GROUPS, PAPER_REGIONS

_MOST_REGIONS = 12


def rows_of_region(table: pd.DataFrame, region: str) -> pd.DataFrame:
    rows = table[table["region"] == region]
    if rows.empty:
        hint = suggestion(region, table["region"].unique().tolist())
        raise InputError(f"figures.voxels: there is no region {region}. {hint}")
    if not rows.get("n_channels", rows.get("n_subjects")).any():
        raise InputError(f"figures.voxels: the region {region} is empty. Choose another.")
    return rows


def displayed_regions(group: pd.DataFrame, given: Sequence[str] | None) -> tuple[list[str], str]:
    """The regions to draw, and what the title should say of those left out."""
    known = group["region"].unique().tolist()
    for name in given or []:
        if name not in known:
            raise InputError(
                f"figures.regions: there is no region {name}. {suggestion(name, known)}"
            )
    if given:
        return list(given), ""
    filled = set(group["region"][group["n_subjects"] > 0])
    if 2 * len(filled & set(GROUPS)) > len(GROUPS):
        return [name for name in PAPER_REGIONS if name in known], ""
    from_aal = set(group["region"][group["region_source"] == FROM_AAL])
    unshown = {EVERY_CHANNEL, *from_aal - filled}
    named = [name for name in known if name not in unshown] or [EVERY_CHANNEL]
    note = f"\nThe first {_MOST_REGIONS} of {len(named)} regions; figures.regions chooses others"
    return named[:_MOST_REGIONS], note * (len(named) > _MOST_REGIONS)


def rows_of_displayed_regions(
    group: pd.DataFrame, voxels: str, regions: Sequence[str] | None
) -> tuple[pd.DataFrame, str]:
    drawn, note = displayed_regions(group, regions)
    return group[group["region"].isin([voxels, *drawn])], note
