"""The keys that all data sets in files share."""

import glob
import os
import re
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, Count, Distinct, Natural, Positive, Some, Two, key, only
from brainalign.core.spelling import composed, listed
from brainalign.core.timeline import Timeline
from brainalign.core.timing import Timing
from brainalign.datasets.dataset import DatasetKind, Subject
from brainalign.datasets.timing_keys import runs_key, start_time_key, tr_key, trim_key
from brainalign.io.patterns import existing_file, fill, find, placeholders
from brainalign.io.words.entries import WordFormat
from brainalign.io.words.runs import RunOfTable

Times = float | Some[float]
Lengths = Some[Count]


@dataclass(frozen=True, kw_only=True)
class OwnTiming:
    """None is the data set's."""

    tr: Positive | None = tr_key(None)
    start_time: Times | None = start_time_key(None)
    runs: Lengths | None = runs_key()
    trim: Two[Natural] | None = trim_key(None)


@dataclass(frozen=True)
class ClockPerRun(Timing):
    """The timing of runs that share a words file, though not its clock."""

    def timeline(self, lengths: Sequence[int], files: Sequence[str]) -> Timeline:
        n_runs = len(self.runs or lengths)
        return Timing.timeline(replace(self, n_word_files=n_runs), lengths, files)


@dataclass(frozen=True, kw_only=True)
class OwnFiles(DatasetKind, WordFormat):
    words: str = key(
        "",
        "The words and their onsets, as a table, a TextGrid, or from an aligner or Whisper."
        " It may hold `{subject}` and `{run}`.",
        more="See [Words](words.md).",
        unset="required without `audio`",
    )
    audio: str | None = key(
        None,
        "The sound that was heard, as WAV, FLAC or MP3. It may hold `{subject}` and `{run}`.",
        more="See [Speech](speech.md).",
    )
    audio_start: Times | None = key(
        None,
        "The time on the words' clock at which the sound starts, in seconds, or a list with one "
        "for each story. Imported frames start then too.",
        unset="0, or for an `events.tsv` [by its `stim_file`](speech.md#the-sound-and-its-clock)",
    )
    recordings: str = key(
        REQUIRED,
        "The path of the recordings, with `{subject}` for the subject's name, and "
        "optionally `{run}`, `{hemi}` and `{repeat}`.",
        more="Put it in quotes if it starts with a brace.",
    )
    variable: str | None = key(
        None,
        "The array to read from a .mat, .npz or HDF5 file that holds several.",
        unset="the only matrix, or `data`",
    )
    run_names: Distinct[str] | None = key(
        None,
        "A list of the values of `{run}` to analyse, in order.",
        unset="all that match",
        short_form=composed,
    )
    start_time: Times = start_time_key(0)
    runs: Lengths | None = runs_key()
    trim: Two[Natural] = trim_key([0, 0])
    per_subject: dict[str, OwnTiming] = key(
        {},
        "Under a subject's name, that subject's own `tr`, `start_time`, `runs` or `trim`.",
        short_form=composed,
    )

    def with_stimulus(self) -> Self:
        """Where there are no words, the sound takes their place."""
        if not (self.words or self.audio):
            raise InputError("dataset.words is missing. Give the words and their onsets, or audio.")
        if not self.words and (self.used_modality().samples_are_words or self.run_column):
            raise InputError("dataset.words is missing. Epochs and run_column need the words.")
        if not self.words and self.audio_start:
            raise InputError(
                "dataset.audio_start: without words, the sound sets the clock. Give the time of "
                "the recording's first sample on it as dataset.start_time."
            )
        return replace(self, words=self.words or str(self.audio))

    def companions(self) -> dict[str, str]:
        """The patterns of further files, by their key."""
        return {}

    def chosen(self, placeholder: str) -> Sequence[str]:
        """Its values, if the config lists them."""
        return (self.run_names or []) if placeholder == "run" else []

    def timing(self) -> Timing:
        return Timing(1, self.start_time, self.runs, self.trim)

    def timing_of(self, subject: str) -> Timing:
        overrides = asdict(self.per_subject.get(subject, OwnTiming()))
        timing = replace(
            self.timing(),
            **{name: overrides[name] for name in overrides if overrides[name] is not None},
        )
        return ClockPerRun(**vars(timing)) if self.run_column else timing

    def runs_of_table(self, subject: Subject) -> list[RunOfTable]:
        """For each of the subject's runs, its rows under `run_column`."""
        if self.used_modality().samples_are_words or len(subject.words) > 1:
            raise InputError(
                "dataset.run_column reads one table for all runs of fMRI. Remove the key, and give "
                "each run its words file, with {run} in dataset.words."
            )
        names = [self._run_name(files[0]) for files in subject.runs]
        if len(names) == 1 and (n_runs := len(subject.timing.runs or names)) > 1:  # in one matrix
            is_named = len(self.run_names or []) == n_runs and names == [None]
            names = [*(self.run_names or [])] if is_named else [None] * n_runs
        if len(set(names)) < len(names) or None in names:
            return [RunOfTable(None, place, len(names)) for place in range(len(names))]
        return [RunOfTable(name) for name in names]

    def _run_name(self, file: str) -> str | None:
        if "run" in placeholders(self.recordings):
            choices = {"subject": self.subjects, "run": self.run_names}
            return find("recordings", self.recordings, choices)[file]["run"]
        match = re.search(r"_run-([^_.]+)", os.path.basename(file))  # as in BIDS
        return match[1] if match else None

    def word_format(self) -> WordFormat:
        onsets = self.onsets and existing_file("onsets", self.onsets)
        return replace(only(WordFormat, self), onsets=onsets)

    def timed_apart(self, subjects: Collection[str]) -> Collection[str]:
        varies = (
            self.run_column or "{" in self.words + (self.audio or "") or "{run}" in self.recordings
        )
        return list(subjects if varies else self.per_subject)

    def adds_recording(self, path: Path) -> bool:
        anything = dict.fromkeys(placeholders(self.recordings), "*")
        return any(
            path.match(
                os.path.abspath(fill(glob.escape(self.recordings), anything | {"subject": subject}))
            )
            for subject in self.subjects or ["*"]
        )

    def methods_details(self) -> list[str]:
        apart = f"Timing or trimming was set apart for {listed(self.per_subject)}."
        return [apart] * bool(self.per_subject)
