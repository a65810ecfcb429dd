"""Which channel of one subject is which of another, with or without a geometry."""

from collections.abc import Sequence

import numpy as np

from brainalign.core.geometry import Geometry
from brainalign.core.regions import Regions
from brainalign.core.volume import OUTSIDE
from brainalign.io.regions.space import CommonSpace

UNMATCHED = (
    "The subjects' channels are not known to correspond. If they do, set dataset.space to MNI "
    "or shared, or give each channel its own name in dataset.channels."
)


def channel_names(geometry: Geometry, regions: Regions, n_channels: int) -> list[str]:
    """The geometry's own, or those of regions of one channel. Empty unless all have one."""
    if names := geometry.channel_names(n_channels):
        return names
    named = {
        int(channels[0]): name
        for name, channels in reversed(regions.members.items())
        if len(channels) == 1
    }
    return [named[channel] for channel in range(n_channels)] if len(named) == n_channels else []


def match_channels(
    subjects: Sequence[Geometry], regions: Sequence[Regions], counts: Sequence[int]
) -> CommonSpace | None:
    """By name, by place, or by column where a shared space is declared for bare matrices."""
    if len(subjects) > 1 and any(geometry.is_individual for geometry in subjects):
        return None
    names = [
        channel_names(*of_subject) for of_subject in zip(subjects, regions, counts, strict=True)
    ]
    if all(names):
        numbers = [{name: number for number, name in enumerate(of_subject)} for of_subject in names]
        found = [np.array([by_name.get(name, OUTSIDE) for name in names[0]]) for by_name in numbers]
        return CommonSpace(subjects[0], found)
    common = CommonSpace.of(subjects, [of_subject.space for of_subject in regions])
    if common is None or subjects[0].has_maps:
        return common
    is_alike = len(set(counts)) == 1
    return CommonSpace(subjects[0], [np.arange(counts[0])] * len(counts)) if is_alike else None
