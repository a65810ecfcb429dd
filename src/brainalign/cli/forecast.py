"""How far a run has come, and how long it will still take."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from brainalign.workflow.messages import seconds_left

_OVERRUN = 0.25  # A job that is overdue is given this share of its time once more.


@dataclass(frozen=True)
class Work:
    rule: str
    seconds: float  # a guess
    log: Path | None = None


class Forecast:
    """Each rule's guesses are corrected by how long its finished jobs took."""

    def __init__(self, jobs: Mapping[int, Work], now: float) -> None:
        self._jobs, self._began = jobs, now
        self._running: dict[int, float] = {}
        self._guessed, self._taken, self._unfinished = (dict[str, float]() for _ in range(3))
        for job in jobs.values():
            self._guessed[job.rule] = self._taken[job.rule] = 0
            self._unfinished[job.rule] = self._unfinished.get(job.rule, 0) + job.seconds
        self._total = sum(self._unfinished.values())

    def start(self, number: int, now: float) -> None:
        if number in self._jobs:
            self._running[number] = now

    def stop(self, number: int) -> None:
        """For a job that failed, and may be tried again."""
        self._running.pop(number, None)

    def finish(self, number: int, now: float) -> None:
        if number in self._running:
            job = self._jobs[number]
            self._taken[job.rule] += now - self._running.pop(number)
            self._guessed[job.rule] += job.seconds
            self._unfinished[job.rule] -= job.seconds

    @property
    def share_done(self) -> float:
        return min(1, round(sum(self._guessed.values()) / self._total, 9)) if self._total else 1

    @property
    def stage(self) -> str | None:
        """The rule with the most work under way."""
        work = Counter[str]()
        for job in map(self._jobs.__getitem__, self._running):
            work[job.rule] += round(job.seconds)
        return max(work, key=work.__getitem__, default=None)

    def seconds_left(self, now: float) -> float | None:
        """None until a job has finished, since the machine's speed is not known before."""
        if not (taken := sum(self._taken.values())):
            return None
        slowness = {
            rule: self._taken[rule] / guessed if guessed else taken / sum(self._guessed.values())
            for rule, guessed in self._guessed.items()
        }
        work, longest = (
            sum(seconds * slowness[rule] for rule, seconds in self._unfinished.items()),
            0.0,
        )
        for number, started in self._running.items():
            job, spent = self._jobs[number], now - started
            expected = job.seconds * slowness[job.rule]
            left = max(expected - spent, (job.log and seconds_left(job.log)) or _OVERRUN * spent)
            work, taken, longest = work + left - expected, taken + spent, max(longest, left)
        side_by_side = max(1, taken / (now - self._began))
        return max(work / side_by_side, longest)
