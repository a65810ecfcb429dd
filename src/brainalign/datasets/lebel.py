"""Listeners of many stories, in the layout of OpenNeuro ds003020.

LeBel et al. (2023), Scientific Data 10, 555. CC0.
"""

import os
from dataclasses import dataclass, replace
from typing import Literal, cast

from brainalign.core.errors import InputError
from brainalign.core.keys import Natural, Positive, Two, key
from brainalign.datasets.dataset import Dataset
from brainalign.datasets.files import Files, folder_key
from brainalign.datasets.modality import FmriReading
from brainalign.datasets.own_files import Times

# Breath, laughter, a smack of the lips, noise and a pause. Some lack their braces, or mistype one.
_MARKS = [
    f"{opening}{mark}{closing}"
    for mark in ("br", "lg", "ls", "ns", "sp", "BR", "LG", "LS", "NS", "SP")
    for opening in ("", *"{([")
    for closing in ("", *"})]")
]


@dataclass(frozen=True, kw_only=True)
class Lebel(Files):
    without = ("words", "recordings", "runs", "pretrimmed", "variable", "confounds_file")
    title = "fMRI of LeBel et al."
    methods = "the story-listening fMRI data of LeBel et al. (2023)"
    cleaned_already = "Their authors had already detrended and trimmed them."
    references = (
        "LeBel, A., Wagner, L., Jain, S., Adhikari-Desai, A., Gupta, B., Morgenthal, A., Tang, J., "
        "Xu, L., & Huth, A. G. (2023). A natural language fMRI dataset for voxelwise encoding "
        "models. Scientific Data, 10, 555.",
    )

    folder: str = folder_key()
    variable: str | None = key("data")
    tr: Positive = key(2)
    start_time: Times = key(10)  # The files lack the first five volumes.
    trim: Literal["auto"] | Two[Natural] = key([0, 0])
    high_pass: Positive | None = key(None)

    def describe(self, folder: str) -> Dataset:
        root = os.path.expanduser(self.folder)
        places = (os.path.join(root, name) for name in ("derivative", "derivatives"))
        if not (
            found := [place for place in places if os.path.isdir(f"{place}/preprocessed_data")]
        ):
            raise InputError(
                f"dataset.folder: {root} holds no derivative/preprocessed_data. "
                "Give the folder of OpenNeuro's ds003020."
            )
        dataset = replace(
            self,
            words=f"{found[0]}/TextGrids/{{run}}.TextGrid",
            recordings=f"{found[0]}/preprocessed_data/{{subject}}/{{run}}.hf5",
        ).with_planned({})
        reading = replace(cast(FmriReading, dataset.reading), stacked_repeats="individual_repeats")
        marks = [*self.more_pauses, *(_MARKS if self.pauses is None else [])]
        return replace(
            dataset,
            reading=reading,
            word_format=replace(dataset.word_format, more_pauses=marks),
            has_repeats=True,
            are_runs_alike=True,
        )

    def methods_details(self) -> list[str]:
        return [*super().methods_details(), "Repeats of a story were then averaged."]
