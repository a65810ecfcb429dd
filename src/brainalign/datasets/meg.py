"""MEG or EEG in the user's own files."""

import glob
import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainalign.config.validation import REQUIRED
from brainalign.datasets.dataset import WORD_KEYS, Dataset
from brainalign.datasets.subjects import find_runs, make_subject
from brainalign.errors import InputError
from brainalign.formats.suffixes import ARRAYS, is_format

DEFAULTS: dict[str, Any] = {
    "words": REQUIRED,
    "recordings": REQUIRED,
    "subjects": None,
    "run_names": None,
    "start_time": 0,
    "runs": None,
    "trim": [0, 0],
    "per_subject": None,
    "window": [0, 0.5],
    "bin": 0.025,
    "variable": None,
    "sensors": None,
    "sensor_types": None,
    **WORD_KEYS,
}

_SENSOR_TYPES = {"eeg": ["eeg"]}


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    start, end = settings["window"]
    n_bins = (end - start) / settings["bin"]
    if n_bins < 1 - 1e-6 or abs(n_bins - round(n_bins)) > 1e-6 or end - start > 30:
        raise InputError(
            f"dataset.window: {settings['window']} is no whole number of bins of "
            f"{settings['bin']} s, or longer than 30 s. Give both in seconds."
        )
    subjects = {}
    for name, runs in find_runs(settings).items():
        subject = make_subject({**settings, "tr": 1}, name, runs)
        if len(subject.words) != len(subject.runs):
            raise InputError(
                "dataset.words: each MEG or EEG file needs its own words. "
                "Write {run} in both words and recordings, or in neither."
            )
        parts = [part for run in subject.runs for part in _further_parts(run[0])]
        if os.path.isfile(settings["sensors"] or ""):
            parts.append(settings["sensors"])
        subjects[name] = replace(subject, companions={"parts": parts})
    types = settings["sensor_types"] or _SENSOR_TYPES.get(settings["kind"], ["mag", "grad"])
    return Dataset({**settings, "sensor_types": types}, subjects)


def _further_parts(path: str) -> list[str]:
    """Files that MNE reads along with it, so that a change to them is noticed."""
    if is_format(path, ARRAYS):
        return []
    stem = glob.escape(os.path.splitext(path)[0])
    endings = (".eeg", ".vmrk", ".fdt", "-[0-9]*.fif")
    return sorted(part for ending in endings for part in glob.glob(stem + ending))
