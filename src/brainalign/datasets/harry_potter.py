"""Eight readers of a chapter of Harry Potter, in the authors' preprocessed release.

Wehbe, Murphy, Talukdar, Fyshe, Ramdas & Mitchell (2014), PLoS ONE 9(11), e112575.
"""

import os
from collections.abc import Mapping
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

from brainalign.datasets import files
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.patterns import existing_file
from brainalign.errors import InputError
from brainalign.formats.npy import read_list

RUNS, TRIM = [340, 352, 279, 380], [20, 15]
# The released code drops these tokens, and keeps the fixation mark + as a word.
TEXT = {"strip_characters": ',"@', "pauses": []}

DEFAULTS: dict[str, Any] = {
    **files.DEFAULTS,
    **TEXT,
    "folder": None,
    "words": None,
    "recordings": None,
    "tr": None,
    "start_time": None,
    "trim": TRIM,
    "pretrimmed": TRIM,
    "mask_order": "matlab",
    "affine": None,
}

_SUBJECTS = "FHIJKLMN"
_RECORDINGS = "fMRI/data_subject_{subject}.npy"
_NEIGHBOURHOODS = "voxel_neighborhoods/{subject}_ars_auto2.npy"
_ADVICE = (
    "dataset.folder is missing. The Harry Potter data cannot be shipped: fetch it as docs/data.md "
    "says, and name the folder that holds fMRI/ and voxel_neighborhoods/."
)


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    if settings["folder"] is None and not settings["recordings"]:
        return _without_files(settings, f"{folder}/absent")
    root = os.path.expanduser(settings["folder"] or ".")
    if not os.path.isdir(f"{root}/fMRI"):
        raise InputError(
            f"dataset.folder: {root} holds no fMRI/. Give the folder that holds {_RECORDINGS}, "
            "or for the files subject_N.mat set dataset.kind to harry_potter_original."
        )
    if (settings["mask"] or "").endswith(".npy") != bool(settings["affine"]):
        raise InputError("dataset.affine goes with a .npy file in dataset.mask. Give both or none.")
    preset = {
        "words": words_file(root),
        "onsets": existing_file("folder", f"{root}/fMRI/time_words_fmri.npy"),
        "recordings": f"{root}/{_RECORDINGS}",
        "neighbourhoods": f"{root}/{_NEIGHBOURHOODS}",
        **_timing(f"{root}/fMRI"),
    }
    if settings["mask"] and not os.path.isdir(f"{root}/voxel_neighborhoods"):
        del preset["neighbourhoods"]  # Spheres serve in their place.
    unset = {key: value for key, value in preset.items() if settings[key] is None}
    return files.describe({**settings, **unset}, folder)


def words_file(root: str) -> str:
    """It comes from the authors' repository, so it may have been put in one of several places."""
    paths = [f"{root}/{part}stimuli_words.npy" for part in ("", "fMRI/", "data/")]
    return next(filter(os.path.isfile, paths), paths[0])


def _timing(folder: str) -> dict[str, Any]:
    times, labels = (
        read_list(existing_file("folder", f"{folder}/{name}_fmri.npy"), "fiu")
        for name in ("time", "runs")
    )
    if len(times) != len(labels) or len(times) < 2 or times[1] <= times[0]:
        raise InputError(f"{folder}: time_fmri.npy and runs_fmri.npy must describe every volume.")
    runs = [len(list(volumes)) for _, volumes in groupby(labels)]
    tr = times[1] - times[0]
    starts = {first: times[first] for first in accumulate(runs[:-1], initial=0)}
    is_unbroken = all(time == times[0] + first * tr for first, time in starts.items())
    return {"runs": runs, "tr": tr, "start_time": times[0] if is_unbroken else [*starts.values()]}


def _without_files(settings: Mapping[str, Any], root: str) -> Dataset:
    """Enough for a dry run."""
    planned = [f"{root}/words", *(f"{root}/{subject}.npy" for subject in _SUBJECTS)]
    preset = {"words": planned[0], "recordings": f"{root}/{{subject}}.npy"}
    preset_timing = {"runs": RUNS, "tr": 2, "start_time": 0}
    dataset = files.describe({**settings, **preset, **preset_timing}, root, planned)
    return replace(dataset, advice=_ADVICE)
