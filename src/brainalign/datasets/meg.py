"""MEG or EEG in the user's own files."""

import glob
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import Positive, Some, Two, key
from brainalign.core.timing import Timing
from brainalign.datasets.dataset import Dataset, cleaning_sentence
from brainalign.datasets.modality import EPOCHS, EpochReading, Modality, are_implanted, continuous
from brainalign.datasets.own_files import OwnFiles, OwnTiming, Times
from brainalign.datasets.subjects import find_runs, make_subject
from brainalign.io.formats.suffixes import ARRAYS, is_format


@dataclass(frozen=True, kw_only=True)
class Meg(OwnFiles):
    heading = "MEG and EEG"
    modality = EPOCHS
    methods = "MEG"
    usual_types: ClassVar[Sequence[str]] = ("mag", "grad")

    window: Two[float] = key(
        [0, 0.5], "Two numbers, the start and end of a word's epoch in seconds from its onset."
    )
    bin: Positive = key(0.025, "The width of a time bin, in seconds.")
    sensors: str | None = key(
        None,
        "`neuromag306`, one of MNE's montages, or a table with the columns name, x, y "
        "and optionally z.",
        more="See [Locations](meg.md#locations).",
        unset="an MNE file's own",
    )
    sensor_types: Some[str] | None = key(
        None,
        "A list of MNE's channel types to read.",
        unset="`[mag, grad]`, or for `eeg` `[eeg]`, or for `ieeg` `[ecog, seeg, dbs]`",
    )

    start_time: Times | None = key(  # type: ignore[assignment]
        None, unset="0, or [by the file](formats.md#the-clock-of-a-continuous-file)"
    )
    onsets_count_gaps: bool | None = key(
        None,
        "For a recording that was paused or cut, `true` says that the onsets are those of the "
        "whole session, and `false` that they are those of the joined pieces.",
        unset="[by the file](formats.md#the-clock-of-a-continuous-file)",
    )

    continuous: bool = key(
        False,
        "`true` fits the whole recording as a temporal response function, and not an epoch for "
        "each word. `bin` is then the time between samples, and `window` the span of the delays.",
        more="See [TRF](meg.md#temporal-response-functions-trf).",
    )

    def used_modality(self) -> Modality:
        check_bins(self.window, self.bin)
        return continuous(self.window, self.bin) if self.continuous else self.modality

    def timing(self) -> Timing:
        timing = replace(super().timing(), start_time=self.start_time or 0)
        return replace(timing, tr=self.bin) if self.continuous else timing

    def describe(self, folder: str) -> Dataset:
        settings, subjects = self.with_stimulus(), {}
        for name, runs in find_runs(settings).items():
            subject = make_subject(settings, name, runs)
            may_hold_runs = self.continuous and not runs[1:] and is_format(runs[0].file, ARRAYS)
            if len(subject.words) != len(subject.runs) and not (self.run_column or may_hold_runs):
                what = "words" if self.words else "audio"
                raise InputError(
                    f"dataset.{what}: each MEG or EEG file needs its own {what}. "
                    f"Write {{run}} in both {what} and recordings, or in neither. For the same "
                    "stimulus again, write {repeat} in recordings."
                )
            later = [repeat.files for repeats in subject.repeats.values() for repeat in repeats]
            parts = [part for run in (*subject.runs, *later) for part in _further_parts(run[0])]
            # A job may need the words to tell a continuous recording's clock.
            timed = subject.words if self.continuous and self.words else []
            starts = (self.start_time, self.per_subject.get(name, OwnTiming()).start_time)
            is_bids = subject.words[0].endswith("_events.tsv")  # It counts from the first sample.
            subjects[name] = replace(
                subject,
                companions={**subject.companions, "parts": parts, "words": timed},
                is_start_known=is_bids or starts != (None, None),
                onsets_count_gaps=self.onsets_count_gaps,
            )
        types, how = list(self.sensor_types or self.usual_types), self.word_format()
        how = replace(how, needs_onsets=bool(self.continuous or self.audio))
        sensors = File(self.sensors) if os.path.isfile(self.sensors or "") else self.sensors
        return Dataset(
            replace(self, sensor_types=types),
            subjects,
            EpochReading(
                self.window, self.bin, how, self.variable, sensors, types, are_implanted(types)
            ),
            how,
            self.recordings,
            timed_apart=settings.timed_apart(subjects),
            is_implanted=are_implanted(types),
            has_repeats=any(subject.repeats for subject in subjects.values()),
        )

    def methods_details(self) -> list[str]:
        if self.continuous:
            resampled = f"low-pass filtered, resampled to {1 / self.bin:g} Hz"
            steps = [] if is_format(self.recordings, ARRAYS) else [resampled]
            averaged = ["Repeats of a run were then averaged."] * ("{repeat}" in self.recordings)
            return [cleaning_sentence(steps, self.trim), *averaged, *super().methods_details()]
        return [binning_sentence(self.window, self.bin, self.trim), *super().methods_details()]


@dataclass(frozen=True, kw_only=True)
class Eeg(Meg):
    methods = "EEG"
    usual_types = ("eeg",)


def check_bins(window: Sequence[float], width: float) -> None:
    n_bins = (window[1] - window[0]) / width
    if n_bins < 1 - 1e-6 or abs(n_bins - round(n_bins)) > 1e-6 or window[1] - window[0] > 30:
        raise InputError(
            f"dataset.window: {window} is no whole number of bins of {width} s, or longer than "
            "30 s. Give both in seconds."
        )


def binning_sentence(window: Sequence[float], width: float, trim: Sequence[int] = (0, 0)) -> str:
    span = f"from {window[0]:g} to {window[1]:g} s relative to each word's onset"
    return cleaning_sentence([f"averaged in bins of {1000 * width:g} ms ({span})"], trim)


def _further_parts(path: str) -> list[File]:
    """Files that MNE reads along with it, so that a change to them is noticed."""
    if is_format(path, ARRAYS):
        return []
    stem, folder = glob.escape(os.path.splitext(path)[0]), Path(path).parent
    endings = (".eeg", ".vmrk", ".fdt", "-[0-9]*.fif")
    parts = {Path(part) for ending in endings for part in glob.glob(stem + ending)}
    # A header that was renamed still names its old data file.
    if is_format(path, (".vhdr",)):
        named = re.findall(rb"(?m)^(?:Data|Marker)File=(.*\S)", Path(path).read_bytes())
        parts |= {folder / os.fsdecode(name) for name in named}
    if is_format(path, (".set",)):
        parts |= {
            data_file
            for data_file in folder.glob("*.fdt")
            if not data_file.with_suffix(".set").exists()
        }
    return sorted(File(part) for part in parts if part.is_file())
