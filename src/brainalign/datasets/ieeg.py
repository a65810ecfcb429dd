"""ECoG and stereo-EEG. Each patient has electrodes of their own."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import Positive, Two, key
from brainalign.core.spelling import listed
from brainalign.datasets.bids_files import entities_of
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.meg import Meg
from brainalign.datasets.modality import EpochReading
from brainalign.io.formats.suffixes import ARRAYS, is_format

_FORMATS = (".edf", ".vhdr", ".set", ".fif")
_USUAL_BAND = [70, 150]


def _band(given: Any) -> Any:
    return {"true": _USUAL_BAND, "false": None}.get(str(given).lower(), given)


@dataclass(frozen=True, kw_only=True)
class Ieeg(Meg):
    heading = "Intracranial recordings"
    without = ("sensors",)
    methods = "intracranial recordings"
    usual_types = ("ecog", "seeg", "dbs")

    recordings: str = key("", unset="those in `folder`")
    folder: str | None = key(None, "A BIDS data set, in place of `recordings`.")
    task: str | None = key(None, "The BIDS task.", unset="the only one")
    electrodes: str | None = key(
        None,
        "A table with each electrode's name, x, y and z. It may hold `{subject}`.",
        unset="BIDS's, or the file's own places",
    )
    space: str | None = key(
        None,
        "`MNI` says that the electrodes' places are in that space.",
        unset="as BIDS says",
    )
    high_gamma: Two[Positive] | None = key(
        None,
        "`true` takes the envelope of 70 to 150 Hz in place of the voltage. Two numbers give "
        "another band.",
        short_form=_band,
    )

    def describe(self, folder: str) -> Dataset:
        if bool(self.recordings) == bool(self.folder):
            raise InputError("dataset: give either recordings, or the folder of a BIDS data set.")
        if self.high_gamma and self.high_gamma[0] >= self.high_gamma[1]:
            raise InputError("dataset.high_gamma: give the lower frequency first.")
        dataset = Meg.describe(self._in_bids() if self.folder else self, folder)
        for file in (run[0] for own in dataset.subjects.values() for run in own.runs):
            if self.high_gamma and is_format(file, ARRAYS):
                raise InputError(
                    f"dataset.high_gamma: {file} is an array, which is taken as it is. Store the "
                    "power in it and remove the key, or give the recording as an MNE file."
                )
        reading = replace(
            cast(EpochReading, dataset.reading),
            is_implanted=True,
            high_gamma=self.high_gamma,
            is_in_mni=(self.space or "").upper().startswith("MNI"),
        )
        subjects = {name: _with_sidecars(own) for name, own in dataset.subjects.items()}
        return replace(dataset, subjects=subjects, reading=reading, is_implanted=True)

    def companions(self) -> dict[str, str]:
        return {"electrodes": self.electrodes} if self.electrodes else {}

    def methods_details(self) -> list[str]:
        if not self.high_gamma:
            return super().methods_details()
        band = "We took the Hilbert envelope of the band from {:g} to {:g} Hz."
        return [band.format(*self.high_gamma), *super().methods_details()]

    def _in_bids(self) -> "Ieeg":
        """With the patterns that its files follow."""
        root = Path(os.path.expanduser(self.folder or ""))
        found = (*root.glob("sub-*/ieeg/sub-*_ieeg.*"), *root.glob("sub-*/ses-*/ieeg/sub-*_ieeg.*"))
        subjects = [name.removeprefix("sub-") for name in self.subjects or []]
        patterns = {
            os.path.join(root, _as_pattern(str(path.relative_to(root))))
            for path in found
            if path.suffix.lower() in _FORMATS
            and self.task in (None, entities_of(path).get("task"))
            and entities_of(path)["sub"] in (subjects or [entities_of(path)["sub"]])
        }
        if not patterns:
            raise InputError(f"dataset.folder: {root} holds no such sub-*/ieeg/*_ieeg file.")
        if len(patterns) > 1:
            raise InputError(
                f"dataset.folder: its files follow several patterns, {listed(sorted(patterns)[:4])}"
                ". Set dataset.task, or give one pattern as dataset.recordings."
            )
        (pattern,) = patterns
        words = self.words or pattern.rpartition("_")[0] + "_events.tsv"
        return replace(self, recordings=pattern, words=words, subjects=subjects or None)


def _as_pattern(path: str) -> str:
    return re.sub(r"_run-\d+", "_run-{run}", re.sub(r"sub-[^_/]+", "sub-{subject}", path))


def _with_sidecars(subject: Subject) -> Subject:
    files, found = [Path(run[0]) for run in subject.runs], dict(subject.companions)
    tables = [_beside(file, "_channels.tsv") for file in files]
    if any(tables) and not all(tables):
        raise InputError(f"{files[tables.index([])]} has no channels.tsv, as the other runs have.")
    if all(tables):
        found["channels"] = [own[0] for own in tables]
    if sidecars := _beside(files[0], "_ieeg.json"):
        found["sidecar"] = sidecars[:1]
    if "electrodes" not in found and (places := _beside(files[0], "_electrodes.tsv")):
        found["electrodes"] = places[:1]
    for table in found.get("electrodes", []):
        system = table.removesuffix("electrodes.tsv") + "coordsystem.json"
        if os.path.isfile(system):
            found["coordinates"] = [File(system)]
    return replace(subject, companions=found)


def _beside(recording: Path, ending: str) -> Sequence[File]:
    """BIDS's files that go with it. Places in MNI space come first, and then the most specific."""
    own, fitting = entities_of(recording), {}
    for path in sorted(recording.parent.glob(f"sub-*{ending}")):
        entities = entities_of(path)
        space = entities.pop("space", "").lower()
        if entities.items() <= own.items():
            fitting[File(path)] = not space.startswith(("mni", "fsaverage")), -len(entities)
    return sorted(fitting, key=fitting.__getitem__)
