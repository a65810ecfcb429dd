"""When samples were taken. Plain Python, so that it can be checked before any job starts."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import accumulate, pairwise


@dataclass(frozen=True)
class Timeline:
    """With one `start_time`, runs follow each other without a pause; a list gives each its own.

    In MEG a sample is a word, and the times mean nothing.
    """

    runs: Sequence[int]
    tr: float
    start_time: float | Sequence[float] = 0.0
    trim: Sequence[int] = (0, 0)
    # The lengths of the texts in its one run. Delays and folds respect them as they would runs, but
    # nothing is z-scored within one, since it may be a single sentence.
    texts: Sequence[int] = ()
    high_pass: float | None = None  # in Hz, up to which each run has lost its drift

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

    def to_json(self) -> str:
        return json.dumps(
            {
                name: value
                for name, value in asdict(self).items()
                if value or name not in ("texts", "high_pass")
            }
        )

    @classmethod
    def from_json(cls, text: object) -> "Timeline":
        return cls(**json.loads(str(text)))


def run_ranges(lengths: Iterable[int]) -> list[range]:
    return [range(start, stop) for start, stop in pairwise(accumulate(lengths, initial=0))]


def run_labels(lengths: Sequence[int]) -> list[int]:
    """The number of its run, for every sample."""
    return [run for run, length in enumerate(lengths) for _ in range(length)]


def even_ranges(length: int, parts: int) -> list[range]:
    """Contiguous parts whose sizes differ by at most one, the longer ones first."""
    size, longer = divmod(length, parts)
    return run_ranges([size + (part < longer) for part in range(parts)])
