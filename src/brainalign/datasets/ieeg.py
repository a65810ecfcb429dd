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
from brainalign.datasets.bids_files import applying_to, entities_of
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.meg import Meg
from brainalign.datasets.modality import EpochReading
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.io.patterns import in_natural_order
from brainalign.io.recordings.sidecars import is_like_mni, says_mni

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
    entities: dict[str, str] = key(
        {},
        "Further parts that the recordings' names must have, as in `{desc: highgamma}`. The label "
        "`none` stands for names without that part.",
    )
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
        for file in (run[0] for subject in dataset.subjects.values() for run in subject.runs):
            if self.high_gamma and is_format(file, ARRAYS):
                raise InputError(
                    f"dataset.high_gamma: {file} is an array, which is taken as it is. Store the "
                    "power in it and remove the key, or give the recording as an MNE file."
                )
        reading = replace(
            cast(EpochReading, dataset.reading),
            is_implanted=True,
            high_gamma=self.high_gamma,
            is_in_mni=is_like_mni(self.space or ""),
        )
        subjects = {name: _with_sidecars(subject) for name, subject in dataset.subjects.items()}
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
        wanted = self.entities | ({"task": self.task} if self.task else {})
        chosen = [
            path
            for path in found
            if path.suffix.lower() in _FORMATS
            and all(_has_label(path, *pair) for pair in wanted.items())
            and entities_of(path)["sub"] in (subjects or [entities_of(path)["sub"]])
        ]
        patterns = _patterns(root, chosen)
        if not patterns:
            raise InputError(
                f"dataset.folder: {root} holds no such sub-*/ieeg/*_ieeg file. Check dataset.task "
                "and dataset.entities. For processed files, give their folder under derivatives."
            )
        if len(patterns) > 1:
            raise InputError(
                f"dataset.folder: its files follow several patterns, {listed(sorted(patterns)[:4])}"
                ". Set dataset.task or dataset.entities, or give one pattern as dataset.recordings."
            )
        (pattern,) = patterns
        words = self.words or ("" if self.audio and not _events(root, chosen) else None)
        if words is None:
            words, *others = _patterns(root, _events(root, chosen)) or [""]
            if others or not words:
                raise InputError(
                    f"dataset.words is missing, and {pattern} has no events.tsv, or none that are "
                    "named alike. Give the words and their onsets."
                )
        # Listed, or {run} would also match the further parts of the names that were not chosen.
        runs = {match[1] for path in chosen if (match := re.search(r"_run-(\d+)", path.name))}
        return replace(
            self,
            recordings=pattern,
            words=words,
            subjects=subjects or None,
            run_names=self.run_names or in_natural_order(runs) or None,
        )


def _has_label(path: Path, entity: str, label: str) -> bool:
    return entities_of(path).get(entity, "none").lstrip("0") == label.lstrip("0")


def _events(root: Path, recordings: Sequence[Path]) -> list[Path]:
    return [
        events for path in recordings for events in applying_to(path, [root], ("_events.tsv",))[:1]
    ]


def _patterns(root: Path, paths: Sequence[Path]) -> set[str]:
    return {os.path.join(root, _as_pattern(str(path.relative_to(root)))) for path in paths}


def _as_pattern(path: str) -> str:
    return re.sub(r"_run-\d+", "_run-{run}", re.sub(r"sub-[^_/]+", "sub-{subject}", path))


def _with_sidecars(subject: Subject) -> Subject:
    files, found = [Path(run[0]) for run in subject.runs], dict(subject.companions)
    tables = [_beside(file, "_channels.tsv") for file in files]
    if any(tables) and not all(tables):
        raise InputError(f"{files[tables.index([])]} has no channels.tsv, as the other runs have.")
    if all(tables):
        found["channels"] = [table[0] for table in tables]
    if sidecars := _beside(files[0], "_ieeg.json"):
        found["sidecar"] = sidecars[:1]
    if "electrodes" not in found and (places := _beside(files[0], "_electrodes.tsv")):
        found["electrodes"] = [max(places, key=lambda table: says_mni(Path(table), _system(table)))]
    if system := next(map(_system, found.get("electrodes", [])), None):
        found["coordinates"] = [File(system)]
    return replace(subject, companions=found)


def _system(electrodes: str) -> Path | None:
    path = Path(electrodes.removesuffix("electrodes.tsv") + "coordsystem.json")
    return path if path.is_file() else None


def _beside(recording: Path, ending: str) -> Sequence[File]:
    """BIDS's files that go with it by inheritance: the nearest first, and the most specific."""
    of_recording, fitting = entities_of(recording), {}
    depth = 3 + ("ses" in of_recording) if recording.parent.name == "ieeg" else 1
    for level, folder in enumerate(recording.parents[:depth]):
        for path in sorted(folder.glob(f"*-*{ending}")):
            entities = entities_of(path)
            entities.pop("space", None)
            if entities.items() <= of_recording.items():
                fitting[File(path)] = level, -len(entities)
    return sorted(fitting, key=fitting.__getitem__)
