"""What the config says of a subject's timing, checked against the lengths of the files."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

from brainalign.core.errors import InputError
from brainalign.core.timeline import Timeline

# The scanner reaches its steady state, and the response to a run's start dies down.
SETTLING_SECONDS = 20


@dataclass(frozen=True)
class Timing:
    tr: float
    start_time: float | Sequence[float] = 0
    runs: Sequence[int] | None = None
    trim: Sequence[int] | Literal["auto"] = (0, 0)
    pretrimmed: Sequence[int] = (0, 0)  # samples that the files already lack
    high_pass: float | None = None
    n_word_files: int = 1  # With several, each run has its own clock.
    texts: Sequence[int] = ()  # as in `Timeline`

    @property
    def left_to_trim(self) -> list[int]:
        """At each end of a run, the samples in the files that the config says are not needed."""
        if self.trim == "auto":
            return [0, 0]
        return [max(all_ - done, 0) for all_, done in zip(self.trim, self.pretrimmed, strict=True)]

    @property
    def whole_trim(self) -> list[int]:
        """At each end of a run, with the samples that the files already lack."""
        trim = self.trim
        if trim == "auto":
            trim = [math.ceil(round(SETTLING_SECONDS / self.tr, 6)), 0]
        return [max(pair) for pair in zip(trim, self.pretrimmed, strict=True)]

    def timeline(self, lengths: Sequence[int], files: Sequence[str]) -> Timeline:
        """From the number of samples in each run's file, or in one file for all runs."""
        runs, trim = self._runs(lengths, files), self.whole_trim
        if self.trim == "auto":  # Or a recording of a minute would have too little left to fit.
            trim[0] = max(min(trim[0], sum(runs) // 4), self.pretrimmed[0])
        timeline = Timeline(
            runs, self.tr, self._start_time(len(runs), files[0]), trim, self.texts, self.high_pass
        )
        shortest = min(timeline.kept_runs)
        if shortest < 2:
            raise InputError(
                f"dataset.trim: {trim} leaves under two samples of a run of {min(runs)} in "
                f"{files[0]}. Trim less, or check dataset.runs and that rows are samples."
            )
        if self.high_pass and 2 * shortest * self.tr * self.high_pass >= shortest - 1:
            raise InputError(
                f"dataset.high_pass: {self.high_pass} Hz would remove everything at a TR of "
                f"{self.tr} s. Give the TR in seconds, and a frequency: 128 s is 0.0078125."
            )
        spans = zip(timeline.run_starts, timeline.run_ends, strict=True)
        if self.n_word_files == 1 and any(b[0] < a[1] - 1e-6 for a, b in pairwise(spans)):
            raise InputError(
                f"dataset.start_time: with {self.start_time}, the runs of {files[0]} overlap on "
                "the clock of their one words file. Correct the times, or give each run its file."
            )
        return timeline

    def timeline_of_words(self, counts: Sequence[int], files: Sequence[str]) -> Timeline:
        """For MEG, whose samples are the words of these files."""
        return replace(self, start_time=0).timeline(counts, files)

    def file_starts(self, files: Sequence[str]) -> list[float]:
        """The time of each file's first sample, where each has its own words."""
        starts = self._start_time(len(files), files[0])
        return starts if isinstance(starts, list) else [starts]

    def as_stored(self, timeline: Timeline) -> Timeline:
        """The part of the timeline that the files hold, and what is still to trim of it."""
        runs = [length - sum(self.pretrimmed) for length in timeline.runs]
        trim = [all_ - done for all_, done in zip(timeline.trim, self.pretrimmed, strict=True)]
        return Timeline(runs, self.tr, trim=trim)

    def _runs(self, lengths: Sequence[int], files: Sequence[str]) -> list[int]:
        lacking = sum(self.pretrimmed)
        found = [length + lacking for length in lengths]
        if self.runs is None:
            return found
        expected = sum(self.runs) - lacking * len(self.runs)
        if len(files) == 1 and expected != lengths[0]:
            less = " less dataset.pretrimmed" if lacking else ""
            raise InputError(
                f"dataset.runs{less} adds up to {expected} samples, but {files[0]} has "
                f"{lengths[0]} rows. Correct the runs, or the matrix if it is transposed."
            )
        if len(files) > 1 and list(self.runs) != found:
            raise InputError(
                f"dataset.runs is {list(self.runs)}, but {', '.join(files)} give {found}. "
                "Remove the key: with a file per run it is not needed."
            )
        return list(self.runs)

    def _start_time(self, n_runs: int, file: str) -> float | list[float]:
        if self.n_word_files not in (1, n_runs):
            raise InputError(
                f"dataset.words matches {self.n_word_files} files, but {file} has {n_runs} "
                "run(s). Give the length of each run in dataset.runs, or a recording per run."
            )
        if not isinstance(self.start_time, Sequence):
            return [self.start_time] * n_runs if self.n_word_files > 1 else self.start_time
        if len(self.start_time) != n_runs:
            raise InputError(
                f"dataset.start_time lists {len(self.start_time)} times, but the subject of {file} "
                f"has {n_runs} run(s). Give one time, or one for each run."
            )
        return list(self.start_time)
