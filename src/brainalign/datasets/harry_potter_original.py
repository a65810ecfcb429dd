"""The Harry Potter fMRI as first released: subject_N.mat, in MNI space and not detrended."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from brainalign.core.keys import Natural, Positive, Two, key
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.files import Files, folder_key
from brainalign.datasets.harry_potter import DROPPED_MARKS, RUNS, TRIM, HarryPotter
from brainalign.datasets.own_files import Lengths
from brainalign.io.patterns import find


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
