"""When samples were taken, and how they divide into folds.

Plain Python, so that folds can be checked before any job starts.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise


@dataclass(frozen=True)
class Timeline:
    """Runs follow each other without a pause: sample i is at `start_time + i * tr`."""

    runs: Sequence[int]
    tr: float
    start_time: float = 0.0
    trim: Sequence[int] = (0, 0)

    @property
    def n_samples(self) -> int:
        return sum(self.runs)

    @property
    def end_time(self) -> float:
        return self.start_time + self.n_samples * self.tr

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
    return [
        Fold(train=[*range(test.start - gap), *range(test.stop + gap, n_samples)], test=list(test))
        for test in even_ranges(n_samples, folds)
    ]
