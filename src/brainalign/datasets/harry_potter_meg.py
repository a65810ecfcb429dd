"""The Harry Potter MEG: 306 sensors in 20 bins of 25 ms after each word.

Wehbe, Vaswani, Knight & Mitchell (2014), EMNLP, 233-243.
"""

import os
from collections.abc import Mapping
from typing import Any

from brainalign.config.validation import REQUIRED
from brainalign.datasets import meg
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.harry_potter import TEXT, words_file

DEFAULTS: dict[str, Any] = {
    **meg.DEFAULTS,
    **TEXT,
    "folder": REQUIRED,
    "words": None,
    "recordings": None,
    "seconds_per_word": 0.5,
    "variable": "data",
    "sensors": "neuromag306",
}


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    root = os.path.expanduser(settings["folder"])
    paths = {
        "words": settings["words"] or words_file(root),
        "recordings": settings["recordings"] or f"{root}/{{subject}}_HP_notDetrended_25ms.mat",
    }
    return meg.describe({**settings, **paths}, folder)
