"""fMRI in the user's own files."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainalign.config.validation import REQUIRED
from brainalign.datasets.dataset import WORD_KEYS, Dataset, Subject
from brainalign.datasets.patterns import existing_file
from brainalign.datasets.shapes import peek
from brainalign.datasets.subjects import check_alike, find_runs, make_subject
from brainalign.delimited import read_lines
from brainalign.errors import InputError
from brainalign.formats.suffixes import GIFTI, is_format

DEFAULTS: dict[str, Any] = {
    "words": REQUIRED,
    "recordings": REQUIRED,
    "tr": REQUIRED,
    "subjects": None,
    "run_names": None,
    "start_time": 0,
    "runs": None,
    "trim": [0, 0],
    "pretrimmed": [0, 0],
    "per_subject": None,
    "detrend": False,
    "high_pass": None,
    "confounds": None,
    "confounds_file": None,
    "smoothing": None,
    "variable": None,
    "mask": None,
    "mask_order": "numpy",
    "labels": None,
    "mesh": None,
    "neighbourhoods": None,
    "channels": None,
    "space": None,
    **WORD_KEYS,
}


def describe(
    settings: Mapping[str, Any],
    folder: str,
    planned: Collection[str] = (),
    planned_shape: tuple[int, int] | None = None,
) -> Dataset:
    """The `planned` paths need not exist yet; such recordings have `planned_shape`."""
    runs = find_runs(settings, planned)
    check_alike(runs, settings["words"])
    subjects = {name: make_subject(settings, name, own, planned) for name, own in runs.items()}
    return with_timelines(settings, subjects, dict.fromkeys(planned, planned_shape or (None, None)))


def with_timelines(
    settings: Mapping[str, Any],
    subjects: Mapping[str, Subject],
    shapes: Mapping[str, tuple[int | None, int | None]],
) -> Dataset:
    """Check what can be checked of the recordings, whose `shapes` are read unless given."""
    settings = {**settings, "channels": _channel_names(settings["channels"])}
    timed = {}
    for name, subject in subjects.items():
        _check_companions(settings, subject)
        files, timing = [run[0] for run in subject.runs], subject.timing
        lengths, widths = zip(*(shapes.get(file) or peek(file) for file in files), strict=True)
        if None in lengths and timing.runs:
            stored = [length - sum(timing.pretrimmed) for length in timing.runs]
            lengths = tuple(stored) if len(files) > 1 else (sum(stored),)
        timeline = None if None in lengths else timing.timeline(lengths, files)
        timed[name] = replace(subject, timeline=timeline)
        channels = settings["channels"]
        if channels and not subject.hemispheres and widths[0] not in (None, len(channels)):
            raise InputError(
                f"dataset.channels names {len(channels)} channels, but {files[0]} has {widths[0]} "
                "columns. Give one name per column, and check that the matrix is not transposed."
            )
    return Dataset(settings, timed)


def _channel_names(channels: str | list[str] | None) -> list[str] | None:
    if isinstance(channels, str):
        lines = read_lines(Path(existing_file("channels", channels)))
        channels = [line.strip() for line in lines if line.strip()]
    if "all" in (channels or []):
        raise InputError("dataset.channels: the region all is every channel. Use another name.")
    return channels


def _check_companions(settings: Mapping[str, Any], subject: Subject) -> None:
    keys, first = subject.companions.keys(), subject.runs[0][0]
    if settings["mask"] and settings["labels"]:
        raise InputError("dataset.labels: the channels are parcels or voxels. Remove it or mask.")
    if is_format(first, GIFTI) and (placed := keys & {"mask", "labels"}):
        raise InputError(f"dataset.{min(placed)} needs a volume, but {first} is a surface.")
    if "mesh" in keys and keys & {"mask", "labels"}:
        raise InputError("dataset.mesh: the channels lie in a volume. Remove the key.")
    if settings["confounds"] and "confounds_file" not in keys:
        raise InputError(f"dataset.confounds: {first} has no table of them. Set confounds_file.")
    if settings["confounds_file"] and settings["confounds"] is None:
        raise InputError("dataset.confounds is missing. List columns of confounds_file, or all.")
