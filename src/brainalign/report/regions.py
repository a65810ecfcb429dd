"""Which channels each region holds."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brainalign.prepare.layout import Layout

EVERY_CHANNEL = "all"

Masks = dict[str, np.ndarray | slice]


def region_masks(labels: Sequence[str]) -> Masks:
    """From a name for each channel. An empty one is no region."""
    names = np.array(labels)
    return {EVERY_CHANNEL: slice(None)} | {
        name: names == name for name in dict.fromkeys(labels) if name
    }


def subject_regions(
    subjects: Sequence[str],
    layouts: Sequence[Path],
    listing: Path | None,
    channels: Sequence[str] | None,
) -> dict[str, Masks]:
    """The names in a `listing` or in the config, or else those that came with each recording."""
    given = listing.read_text().splitlines() if listing else channels
    return {
        subject: region_masks(given or Layout.load(layout).regions)
        for subject, layout in zip(subjects, layouts, strict=True)
    }
