"""Cutting a study's tasks into jobs. Starting a job costs seconds, so small tasks share one."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.study.study import Study
from brainalign.study.task import Task, leaves
from brainalign.workflow.code import software_of
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.versions import last_used_conda

_SECONDS_PER_JOB = 30  # of work, beyond which a job takes no further task


@dataclass(eq=False)
class Job:
    rule: str
    tasks: list[Task]

    @property
    def name(self) -> str:
        """Its first task's, and how many more it has."""
        return self.tasks[0].name + (f"+{len(self.tasks) - 1}" if self.tasks[1:] else "")

    @property
    def is_batch(self) -> bool:
        return self.tasks[0].owner is not None

    @property
    def seconds(self) -> float:
        """A guess at its work."""
        return sum(task.needs.seconds for task in self.tasks)


class Jobs:
    def __init__(self, study: Study, keeps_owners_apart: bool) -> None:
        """keeps_owners_apart: so that one subject's broken file holds up no other subject."""
        self._study, self._job_of = study, dict[Task, Job]()
        self.all: list[Job] = []
        open_jobs: dict[tuple[Any, ...], tuple[Job, float]] = {}
        for task in study.tasks:
            sort = (
                task.rule,
                task.work.function,
                task.environment,
                task.stage,
                keeps_owners_apart and task.owner,
            )
            job, seconds = open_jobs.get(sort, (None, math.inf))
            if job is None or task.owner is None or seconds + task.needs.seconds > _SECONDS_PER_JOB:
                self.all.append(job := Job(task.rule, []))
                seconds = 0
            job.tasks.append(task)
            open_jobs[sort], self._job_of[task] = (job, seconds + task.needs.seconds), job
        self.by_name = {(job.rule, job.name): job for job in self.all}
        self.counts = Counter(job.rule for job in self.all)

    def making(self, path: str | Path) -> Job | None:
        """The job that writes this file or folder, or the folder that it lies in."""
        places = map(str, [path, *Path(path).parents])
        task = next(filter(None, map(self._study.makers.get, places)), None)
        return self._job_of[task] if task else None

    def sources(self, job: Job) -> dict[Job, list[str]]:
        """The jobs that must run before it, and what it needs of each."""
        found: dict[Job, list[str]] = defaultdict(list)
        for path in dict.fromkeys(path for task in job.tasks for path in paths_read(task)):
            if maker := self._study.makers.get(path):
                found[self._job_of[maker]].append(path)
        return found

    def leading_to(self, job: Job) -> set[Job]:
        """Itself and all before it."""
        seen, pending = set(), {job}
        while pending:
            seen.add(current := pending.pop())
            pending |= self.sources(current).keys() - seen
        return seen


def paths_read(task: Task) -> list[str]:
    return [str(leaf) for leaf in leaves([task.work, task.after]) if isinstance(leaf, Path | File)]


def given_files(study: Study) -> set[str]:
    """Those that its tasks read, and none of them writes."""
    return {path for task in study.tasks for path in paths_read(task)} - study.makers.keys()


def require_current(study: Study, paths: Iterable[str | Path]) -> None:
    """Of the tasks that write these, and of all before them."""
    ledger, pending, seen = Ledger(study.output), list(map(str, paths)), set()
    uses_conda = last_used_conda(study.output)
    while pending:
        if (task := study.makers.get(pending.pop())) is None or task in seen:
            continue
        if reason := ledger.why_stale(task, software_of(task, uses_conda)):
            raise InputError(f"The study must be run first, since {reason}.")
        seen.add(task)
        pending += paths_read(task)
