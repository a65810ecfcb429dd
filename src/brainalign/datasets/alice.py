"""Listeners of the first chapter of Alice in Wonderland, in six language regions.

Brennan, Stabler, Van Wagenen, Luh & Hale (2016), Brain and Language 157-158, 81-94. CC BY 4.0.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from brainalign.datasets import files
from brainalign.datasets.dataset import Dataset
from brainalign.errors import InputError

_WORDS = "alice_stim_shared/DownTheRabbitHoleFinal_exp120_pad_1.TextGrid"
_RECORDINGS = "alice_data_shared/10mm/{subject}-timecourses.txt"
_SHAPE = (362, 6)
# The release also holds s33, which is constant, and s40. The reference figures leave out both.
_SUBJECTS = (18, 22, 23, 24, 26, 28, 30, 31, *range(35, 40), *range(41, 54))

DEFAULTS: dict[str, Any] = {
    **files.DEFAULTS,
    "folder": None,
    "url": "https://raw.githubusercontent.com/daandouwe/Thesis/"
    "ec54039b6ac5ad7bf8c81b91768108e5be5c1ce0/brain-data/syntax-in-rnng",
    "words": None,
    "recordings": None,
    "subjects": [f"s{number}" for number in _SUBJECTS],
    "tr": 2,
    "start_time": 20,  # The release lacks the first ten volumes.
    "high_pass": 1 / 128,
    "channels": ["LATL", "RATL", "LPTL", "LIPL", "LPreM", "LIFG"],
}


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    checksums = {}
    if settings["folder"] is None:
        listing = Path(__file__).with_name("alice_checksums.txt").read_text().splitlines()
        checksums = {f"{folder}/{name}": sha256 for name, sha256 in map(str.split, listing)}
    else:
        folder = os.path.expanduser(settings["folder"])
        if not os.path.isdir(os.path.join(folder, "alice_data_shared")):
            raise InputError(
                f"dataset.folder: {folder} holds no alice_data_shared. Give the folder that holds "
                f"{_RECORDINGS} and {_WORDS}, or null to download them."
            )
    paths = {
        "words": settings["words"] or f"{folder}/{_WORDS}",
        "recordings": settings["recordings"] or f"{folder}/{_RECORDINGS}",
    }
    dataset = files.describe({**settings, **paths}, folder, checksums, _SHAPE)
    return replace(dataset, checksums=checksums)
