"""The Harry Potter data: its two releases of fMRI, and its MEG."""

import os
from dataclasses import dataclass, replace
from itertools import accumulate, groupby
from typing import Any, Literal

from brainalign.core.errors import InputError
from brainalign.core.keys import Natural, Positive, Two, key
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.files import Files, folder_key
from brainalign.datasets.meg import Meg
from brainalign.datasets.own_files import Lengths, Times
from brainalign.io.formats.npy import read_list
from brainalign.io.patterns import existing_file, find

RUNS, TRIM = [340, 352, 279, 380], [20, 15]
DROPPED_MARKS = ',"@'  # by the released code, which keeps the fixation mark + as a word
FMRI_REFERENCE = (
    "Wehbe, L., Murphy, B., Talukdar, P., Fyshe, A., Ramdas, A., & Mitchell, T. (2014a). "
    "Simultaneously uncovering the patterns of brain regions involved in different story reading "
    "subprocesses. PLoS ONE, 9(11), e112575."
)

_SUBJECTS = "FHIJKLMN"
_N_VOXELS = 28_000  # roughly
_RECORDINGS = "fMRI/data_subject_{subject}.npy"
_NEIGHBOURHOODS = "voxel_neighborhoods/{subject}_ars_auto2.npy"
_ADVICE = (
    "dataset.folder is missing. The Harry Potter data cannot be shipped: fetch it as docs/data.md "
    "says, and name the folder that holds fMRI/ and voxel_neighborhoods/."
)


@dataclass(frozen=True, kw_only=True)
class HarryPotter(Files):
    heading = "Keys of presets only"
    title = "Harry Potter fMRI"
    methods = "the Harry Potter fMRI data (Wehbe et al., 2014a)"
    cleaned_already = "Their authors had already detrended, smoothed and trimmed them."
    references = (FMRI_REFERENCE,)

    folder: str | None = folder_key(None)
    affine: str | None = key(None, "A file with the 4 x 4 matrix that places a .npy mask.")
    words: str = key("")
    recordings: str = key("")
    tr: Positive | None = key(None)  # type: ignore[assignment]
    start_time: Times | None = key(None)  # type: ignore[assignment]
    high_pass: Positive | None = key(None)
    trim: Literal["auto"] | Two[Natural] = key(TRIM)
    pretrimmed: Two[Natural] = key(TRIM)
    mask_order: Literal["numpy", "matlab"] = key("matlab")
    strip_characters: str | None = key(DROPPED_MARKS)
    pauses: list[str] | None = key([])

    def describe(self, folder: str) -> Dataset:
        if self.folder is None and not self.recordings:
            return self._without_files(f"{folder}/absent")
        root = os.path.expanduser(self.folder or ".")
        if not os.path.isdir(f"{root}/fMRI"):
            raise InputError(
                f"dataset.folder: {root} holds no fMRI/. Give the folder that holds {_RECORDINGS}, "
                "or for the files subject_N.mat set dataset.kind to harry_potter_original."
            )
        if (self.mask or "").endswith(".npy") != bool(self.affine):
            raise InputError(
                "dataset.affine goes with a .npy file in dataset.mask. Give both or none."
            )
        preset = {
            "words": words_file(root),
            "onsets": existing_file("folder", f"{root}/fMRI/time_words_fmri.npy"),
            "recordings": f"{root}/{_RECORDINGS}",
            "neighbourhoods": f"{root}/{_NEIGHBOURHOODS}",
            **_timing(f"{root}/fMRI"),
        }
        if self.mask and not os.path.isdir(f"{root}/voxel_neighborhoods"):
            del preset["neighbourhoods"]  # Spheres serve in their place.
        unset = {name: value for name, value in preset.items() if getattr(self, name) in (None, "")}
        return replace(self, **unset).with_planned({})

    def companions(self) -> dict[str, str]:
        return super().companions() | ({"affine": self.affine} if self.affine else {})

    def _without_files(self, root: str) -> Dataset:
        """Enough for a dry run."""
        words, recordings = f"{root}/words", f"{root}/{{subject}}.npy"
        planned = [words, *(recordings.format(subject=subject) for subject in _SUBJECTS)]
        found = replace(self, words=words, recordings=recordings, runs=RUNS, tr=2, start_time=0)
        return replace(
            found.with_planned(dict.fromkeys(planned, (None, _N_VOXELS))), advice=_ADVICE
        )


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


@dataclass(frozen=True, kw_only=True)
class HarryPotterOriginal(Files):
    without = ("mask", "mask_order", "labels", "mesh", "run_names", "pretrimmed", "variable")
    title = HarryPotter.title
    methods = HarryPotter.methods
    references = HarryPotter.references

    folder: str = folder_key()
    words: str = key("")
    recordings: str = key("")
    variable: str | None = key("data")
    tr: Positive = key(2)
    runs: Lengths | None = key(RUNS)
    trim: Literal["auto"] | Two[Natural] = key(TRIM)
    strip_characters: str | None = key(DROPPED_MARKS)
    pauses: list[str] | None = key([])

    def describe(self, folder: str) -> Dataset:
        recordings = self.recordings or f"{os.path.expanduser(self.folder)}/subject_{{subject}}.mat"
        # Every file holds the same words. The first serves whichever subjects are chosen.
        words = self.words or min(find("folder", recordings, {}))
        dataset = replace(self, words=words, recordings=recordings).with_planned({})
        subjects = {
            name: replace(subject, companions={**subject.companions, "meta": subject.runs[0]})
            for name, subject in dataset.subjects.items()
        }
        return replace(dataset, subjects=subjects)


@dataclass(frozen=True, kw_only=True)
class HarryPotterMeg(Meg):
    title = "Harry Potter MEG"
    methods = "the Harry Potter MEG data (Wehbe et al., 2014b)"
    references = (
        "Wehbe, L., Vaswani, A., Knight, K., & Mitchell, T. (2014b). Aligning context-based "
        "statistical models of language with brain activity during reading. EMNLP.",
    )

    folder: str = folder_key()
    words: str = key("")
    recordings: str = key("")
    seconds_per_word: Positive | None = key(0.5)
    variable: str | None = key("data")
    sensors: str | None = key("neuromag306")
    strip_characters: str | None = key(DROPPED_MARKS)
    pauses: list[str] | None = key([])

    def describe(self, folder: str) -> Dataset:
        root = os.path.expanduser(self.folder)
        recordings = self.recordings or f"{root}/{{subject}}_HP_notDetrended_25ms.mat"
        found = replace(self, words=self.words or words_file(root), recordings=recordings)
        return Meg.describe(found, folder)
