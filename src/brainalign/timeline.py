"""When samples were taken, and how they divide into folds.

Plain Python, so that folds can be checked before any job starts.
"""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise

from brainalign.errors import InputError


@dataclass(frozen=True)
class Timeline:
    """With one `start_time`, runs follow each other without a pause; a list gives each its own.

    In MEG a sample is a word, and the times mean nothing.
    """

    runs: Sequence[int]
    tr: float
    start_time: float | Sequence[float] = 0.0
    trim: Sequence[int] = (0, 0)

    @property
    def n_samples(self) -> int:
        return sum(self.runs)

    @property
    def run_starts(self) -> list[float]:
        """The time of each run's first sample, on the clock of its words."""
        if isinstance(self.start_time, Sequence):
            return list(self.start_time)
        return [self.start_time + run.start * self.tr for run in run_ranges(self.runs)]

    @property
    def run_ends(self) -> list[float]:
        return [start + n * self.tr for start, n in zip(self.run_starts, self.runs, strict=True)]

    @property
    def kept_runs(self) -> list[int]:
        """The length of each run after trimming."""
        return [length - sum(self.trim) for length in self.runs]

    @property
    def kept_samples(self) -> list[int]:
        head, tail = self.trim
        return [
            sample
            for run in run_ranges(self.runs)
            for sample in range(run.start + head, run.stop - tail)
        ]

    def folds(self, folds: int | str, gap: int, gap_from: str = "training") -> list["Fold"]:
        """The folds that these keys of `encoding` ask for."""
        n_kept = sum(self.kept_runs)
        if isinstance(folds, str):  # Runs are apart already, so they need no gap.
            if len(self.runs) < 2:
                raise InputError("encoding.folds: runs needs two runs or more for every subject.")
            return [_fold(test, n_kept, 0) for test in run_ranges(self.kept_runs)]
        return (make_folds if gap_from == "training" else _released_folds)(n_kept, folds, gap)

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, text: object) -> "Timeline":
        return cls(**json.loads(str(text)))


@dataclass(frozen=True)
class Fold:
    """Indices into the samples that are kept after trimming."""

    train: list[int]
    test: list[int]


def run_ranges(lengths: Sequence[int]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise(accumulate(lengths, initial=0))]


def run_labels(lengths: Sequence[int]) -> list[int]:
    """The number of its run, for every sample."""
    return [run for run, length in enumerate(lengths) for _ in range(length)]


def even_ranges(length: int, parts: int) -> list[range]:
    """Contiguous parts whose sizes differ by at most one, the longer ones first."""
    size, longer = divmod(length, parts)
    return run_ranges([size + (part < longer) for part in range(parts)])


def make_folds(n_samples: int, folds: int, gap: int) -> list[Fold]:
    """Contiguous test folds; training leaves out `gap` samples on each side of them."""
    return [_fold(test, n_samples, gap) for test in even_ranges(n_samples, folds)]


def _released_folds(n_samples: int, folds: int, gap: int) -> list[Fold]:
    """The last fold takes the remainder, and those in the middle give up the gap themselves."""
    size, remainder = divmod(n_samples, folds)
    first, *middle, last = run_ranges([size] * (folds - 1) + [size + remainder])
    tests = [first, *(range(test.start + gap, test.stop - gap) for test in middle), last]
    return [_fold(test, n_samples, gap) for test in tests]


def _fold(test: range, n_samples: int, gap: int) -> Fold:
    return Fold([*range(test.start - gap), *range(test.stop + gap, n_samples)], list(test))
