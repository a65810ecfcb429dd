"""The Harry Potter fMRI as first released: subject_N.mat, in MNI space and not detrended."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainalign.config.validation import REQUIRED
from brainalign.datasets import files
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.harry_potter import RUNS, TEXT, TRIM
from brainalign.datasets.patterns import find

_NOT_TAKEN = ("mask", "mask_order", "labels", "mesh", "run_names", "pretrimmed", "variable")
DEFAULTS: dict[str, Any] = {
    **{key: value for key, value in files.DEFAULTS.items() if key not in _NOT_TAKEN},
    **TEXT,
    "folder": REQUIRED,
    "words": None,
    "recordings": None,
    "tr": 2,
    "runs": RUNS,
    "trim": TRIM,
    "high_pass": 1 / 128,
}


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    root = os.path.expanduser(settings["folder"])
    recordings = settings["recordings"] or f"{root}/subject_{{subject}}.mat"
    # Every file holds the same words. The first serves whichever subjects are chosen.
    words = settings["words"] or min(find("folder", recordings, {}))
    paths = {"words": words, "recordings": recordings, "variable": "data"}
    dataset = files.describe({**files.DEFAULTS, **settings, **paths}, folder)
    subjects = {
        name: replace(subject, companions={**subject.companions, "meta": subject.runs[0]})
        for name, subject in dataset.subjects.items()
    }
    return replace(dataset, subjects=subjects)
