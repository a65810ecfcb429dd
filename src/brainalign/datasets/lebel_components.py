"""Two listeners of LeBel et al. (2023), reduced by a third party to 200 principal components."""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.keys import Positive, key
from brainalign.datasets.dataset import Conversion, Dataset
from brainalign.datasets.files import Files, folder_key
from brainalign.datasets.lebel import Lebel
from brainalign.datasets.own_files import Times
from brainalign.io.patterns import existing_file
from brainalign.io.pickles import load_restricted
from brainalign.io.public import LEBEL_COMPONENTS

_TR, _N_COMPONENTS = 2, 200
_CLASSES = (  # all that the published data frames are made of
    "builtins.slice",
    "numpy.core.multiarray._reconstruct",
    "numpy.core.numeric._frombuffer",
    "numpy.dtype",
    "numpy.ndarray",
    "pandas._libs.internals._unpickle_block",
    "pandas.core.frame.DataFrame",
    "pandas.core.indexes.base.Index",
    "pandas.core.indexes.base._new_Index",
    "pandas.core.internals.managers.BlockManager",
)


@dataclass(frozen=True, kw_only=True)
class LebelComponents(Files):
    without = ("words", "recordings", "runs", "pretrimmed", "variable", "confounds_file")
    public = LEBEL_COMPONENTS
    title = "fMRI of LeBel et al."
    methods = "200 principal components of the story-listening fMRI data of LeBel et al. (2023)"
    cleaned_already = "The source gives each sample's words, which we spread evenly over it."
    references = Lebel.references

    folder: str | None = folder_key(None)
    tr: Positive = key(_TR)
    start_time: Times = key(2)  # The source has moved the words towards their response.

    def describe(self, folder: str) -> Dataset:
        local = self.folder and os.path.expanduser(self.folder)
        if local and os.path.isdir(f"{local}/words"):  # as a study has converted it
            return self._in(local).with_planned({})
        sources = {
            f"{folder}/{name.partition('/')[0]}/{Path(name).stem}.npy": name
            for name in LEBEL_COMPONENTS.checksums
        }
        planned: dict[str, tuple[int | None, int | None]] = {}
        for file, name in sources.items():
            planned[file] = int(LEBEL_COMPONENTS.facts(name)[0]), _N_COMPONENTS
            planned[f"{folder}/words/{Path(name).stem}.tsv"] = None, None
        dataset = self._in(folder).with_planned(planned)
        outputs, converted = {}, set()
        for subject in dataset.subjects.values():
            for (file,), words in zip(subject.runs, subject.words, strict=True):
                outputs[sources[file]] = [file, *[words] * (words not in converted)]
                converted.add(words)
        checksums = {} if local else LEBEL_COMPONENTS.checksums_in(folder)
        conversions = [
            Conversion(
                f"{__name__}:convert",
                existing_file("folder", f"{local or folder}/{name}", checksums),
                LEBEL_COMPONENTS.checksums[name],
                files,
            )
            for name, files in outputs.items()
        ]
        return replace(
            dataset, checksums=checksums, url=LEBEL_COMPONENTS.url, conversions=conversions
        )

    def _in(self, folder: str) -> "LebelComponents":
        words, recordings = f"{folder}/words/{{run}}.tsv", f"{folder}/{{subject}}/{{run}}.npy"
        return replace(self, words=words, recordings=recordings)


def convert(*, source: str, sha256: str, outputs: Sequence[Path]) -> None:
    """From a pickled data frame, whose index holds each sample's words, to a matrix and a table."""
    import numpy as np

    if hashlib.sha256(content := Path(source).read_bytes()).hexdigest() != sha256:
        raise InputError(
            f"{source} is not the published file, so it is not opened. Fetch it again."
        )
    frame: Any = load_restricted(content, _CLASSES)
    np.save(outputs[0], frame.to_numpy(np.float32))
    rows = [
        f"{word}\t{round(_TR * (sample + (at + 0.5) / len(words)), 3)}\n"
        for sample, words in enumerate(map(str.split, frame.index))
        for at, word in enumerate(words)
    ]
    for table in outputs[1:]:
        table.write_text("".join(["word\tonset\n", *rows]), encoding="utf-8")
