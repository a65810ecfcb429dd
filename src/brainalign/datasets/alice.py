"""Listeners of the first chapter of Alice in Wonderland, in six language regions.

Brennan, Stabler, Van Wagenen, Luh & Hale (2016), Brain and Language 157-158, 81-94. CC BY 4.0.
"""

import os
from dataclasses import dataclass, replace
from typing import Literal

from brainalign.core.errors import InputError
from brainalign.core.keys import Distinct, Filled, Natural, Positive, Two, Url, key
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.files import Files, folder_key
from brainalign.datasets.own_files import Times
from brainalign.io.public import ALICE

_WORDS = "alice_stim_shared/DownTheRabbitHoleFinal_exp120_pad_1.TextGrid"
_RECORDINGS = "alice_data_shared/10mm/{subject}-timecourses.txt"
_SHAPE = (362, 6)
# The release also holds s33, which is constant, and s40. The reference figures leave out both.
_SUBJECTS = (18, 22, 23, 24, 26, 28, 30, 31, *range(35, 40), *range(41, 54))


@dataclass(frozen=True, kw_only=True)
class Alice(Files):
    heading = "Keys of presets only"
    public = ALICE
    title = "Alice fMRI"
    methods = "the Alice fMRI data (Brennan et al., 2016)"
    cleaned_already = "The release lacks the first 20 s of the scan."
    references = (
        "Brennan, J. R., Stabler, E. P., Van Wagenen, S. E., Luh, W.-M., & Hale, J. T. (2016). "
        "Abstract linguistic structure correlates with temporal activity during naturalistic "
        "comprehension. Brain and Language, 157-158, 81-94.",
    )

    folder: str | None = folder_key(None)
    url: Url = key(ALICE.url, "Where the data set is downloaded from, such as a mirror.")
    words: str = key("")
    recordings: str = key("")
    subjects: Distinct[str] | None = key([f"s{number}" for number in _SUBJECTS])
    tr: Positive = key(2)
    start_time: Times = key(20)  # The release lacks the first ten volumes.
    trim: Literal["auto"] | Two[Natural] = key([0, 0])
    channels: list[Filled] | str | None = key(["LATL", "RATL", "LPTL", "LIPL", "LPreM", "LIFG"])

    def describe(self, folder: str) -> Dataset:
        checksums = {}
        if self.folder is None:
            checksums = ALICE.checksums_in(folder)
        else:
            folder = os.path.expanduser(self.folder)
            if not os.path.isdir(os.path.join(folder, "alice_data_shared")):
                raise InputError(
                    f"dataset.folder: {folder} holds no alice_data_shared. Give the folder that "
                    f"holds {_RECORDINGS} and {_WORDS}, or null to download them."
                )
        words = self.words or f"{folder}/{_WORDS}"
        found = replace(self, words=words, recordings=self.recordings or f"{folder}/{_RECORDINGS}")
        dataset = found.with_planned(dict.fromkeys(checksums, _SHAPE))
        return replace(dataset, checksums=checksums, url=self.url)
