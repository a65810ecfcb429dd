"""What is known of a data set before any job runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from brainalign.errors import InputError
from brainalign.timeline import Timeline


@dataclass(frozen=True)
class Dataset:
    settings: Mapping[str, Any]  # the `dataset` section with its kind's defaults
    words: str
    recordings: Mapping[str, str]  # by subject
    timelines: Mapping[str, Timeline]  # by subject
    mask: str | None = None
    regions: str | None = None  # a text file with a region's name for each channel
    checksums: Mapping[str, str] = field(default_factory=dict)  # of the files to download


def make_timeline(settings: Mapping[str, Any], runs: Sequence[int]) -> Timeline:
    timeline = Timeline(runs, settings["tr"], settings["start_time"], settings["trim"])
    shortest = min(timeline.kept_runs)
    if shortest < 2:
        raise InputError(
            f"dataset.trim: {settings['trim']} leaves under two samples of a run of {min(runs)}. "
            "Trim less, or check dataset.runs."
        )
    high_pass, tr = settings["high_pass"], settings["tr"]
    if high_pass is not None and 2 * shortest * tr * high_pass >= shortest - 1:
        raise InputError(
            f"dataset.high_pass: {high_pass} Hz would remove everything at a TR of {tr} s. "
            "Give a frequency: a cut-off of 128 s is 0.0078125."
        )
    return timeline
