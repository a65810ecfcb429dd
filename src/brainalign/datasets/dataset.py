"""What is known of a data set before any job runs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from brainalign.formats.suffixes import GIFTI, NIFTI, is_format
from brainalign.timeline import Timeline
from brainalign.timing import Timing
from brainalign.words.entries import WordFormat

WORD_KEYS = {key.name: None for key in fields(WordFormat)}


@dataclass(frozen=True)
class Subject:
    runs: Sequence[Sequence[str]]  # each run's file or hemispheres; one file may hold all runs
    words: Sequence[str]  # one file, or one for each run
    timing: Timing
    timeline: Timeline | None = None  # None if only a job can read the files' lengths
    companions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # masks and the like
    hemispheres: Sequence[str] = ()

    @property
    def files(self) -> list[str]:
        """All that its recording is prepared from."""
        groups = [*self.runs, *self.companions.values()]
        return list(dict.fromkeys(file for group in groups for file in group))

    @property
    def has_maps(self) -> bool:
        is_placed = self.companions.keys() & {"mask", "labels", "meta"}
        return bool(is_placed) or is_format(self.runs[0][0], NIFTI + GIFTI)


@dataclass(frozen=True)
class Dataset:
    settings: Mapping[str, Any]  # the `dataset` section with its kind's defaults
    subjects: Mapping[str, Subject]
    regions: str | None = None  # a text file with a region's name for each channel
    checksums: Mapping[str, str] = field(default_factory=dict)  # of the files to download
    tag_column: str | None = None  # of a words file that is yet to be written
    advice: str | None = None  # how to get the files, where they are absent

    @property
    def is_meg(self) -> bool:
        return "bin" in self.settings

    @property
    def words(self) -> str:
        """The first words file."""
        return next(iter(self.subjects.values())).words[0]

    @property
    def word_format(self) -> dict[str, Any]:
        return {key: self.settings[key] for key in WORD_KEYS if self.settings.get(key) is not None}
