"""Making Snakemake go by the ledger, in the jobs that it runs and in the files that it deletes.

It has no hook for either, so its methods are wrapped. Other workflows' jobs are left alone.
"""

import logging
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.jobs import Job as SnakemakeJob
from snakemake.jobs import Reason
from snakemake.logging import logger

from brainalign.core.bundle import ROOT
from brainalign.workflow.jobs import Job
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.messages import is_job_log
from brainalign.workflow.outputs import clear, set_aside
from brainalign.workflow.rules import Rules

_STUDIES: list[Rules] = []


class _Stale(Reason):  # type: ignore[misc]
    def __init__(self, why: str) -> None:
        super().__init__()
        self._why = why

    def __bool__(self) -> bool:
        return not self.finished

    def __str__(self) -> str:
        return "Forced execution" if self.forced else self._why

    def get_names(self) -> Iterator[str]:
        yield "results that are missing or out of date"


def follow_ledger(rules: Rules) -> None:
    _STUDIES.append(rules)
    _wrap_snakemake()


def is_ours(job: Any) -> bool:
    return Path(str(job.rule.snakefile)).parent == ROOT / "rules"


def planned_job(job: Any, rules: Rules) -> Job | None:
    """What one of Snakemake's jobs stands for in this study, if anything."""
    payload = job.params.get("job") if is_ours(job) else None
    return payload.job if payload and payload.output == rules.study.output else None


@cache
def keep_others_files() -> None:
    """Snakemake deletes a job's outputs, with all that lies in them, before it and if it fails."""
    remove_output, clean_up = SnakemakeJob.remove_existing_output, SnakemakeJob.cleanup

    async def before(job: Any) -> None:
        if payload := job.params.get("job") if is_ours(job) else None:
            for log in map(Path, job.log):
                if log.is_file() and log.stat().st_size and not is_job_log(log):
                    with moves_told():
                        set_aside(log, payload.output)
            if not payload.job.is_batch:
                Ledger(payload.output).forget(payload.job.tasks[0])  # So the job makes room itself.
                for log in map(Path, job.log):
                    log.unlink(missing_ok=True)
                return
        await remove_output(job)

    async def after_failure(job: Any, *arguments: Any, **options: Any) -> None:
        payload = job.params.get("job") if is_ours(job) else None
        if not payload or payload.job.is_batch:
            await clean_up(job, *arguments, **options)
            return
        ledger = Ledger(payload.output)
        # On a full disk nothing can be noted, and the task is due as it is.
        with moves_told(), suppress(OSError):
            for path in payload.job.tasks[0].outputs:
                if not ledger.is_cached(path):
                    clear(path, ledger)

    SnakemakeJob.remove_existing_output, SnakemakeJob.cleanup = before, after_failure


@contextmanager
def moves_told() -> Iterator[None]:
    """Outside a job's script, only Snakemake's logger reaches the user."""

    def pass_on(record: logging.LogRecord) -> bool:
        logger.warning(record.getMessage())
        return False

    ours = logging.getLogger(set_aside.__module__)
    ours.setLevel(logging.WARNING)
    ours.addFilter(pass_on)
    try:
        yield
    finally:
        ours.removeFilter(pass_on)


@cache
def _wrap_snakemake() -> None:
    from snakemake.dag import DAG  # It can be imported only once Snakemake has started.

    update_needrun, oldest_output = DAG.update_needrun, SnakemakeJob.output_mintime

    async def with_stale_jobs(dag: Any, *arguments: Any, **options: Any) -> None:
        for rules in _STUDIES:
            # For a path in the cache, Snakemake forces only the rule that waits for its job.
            forced = {rules.jobs.making(str(path)) for path in dag.forcefiles}
            for job in [job for job in dag.jobs if not dag.finished(job)]:
                planned = planned_job(job, rules)
                if why := planned and (
                    "Forced execution" if planned in forced else rules.why_stale(planned)
                ):
                    dag._reason[job] = _Stale(why)
        await update_needrun(dag, *arguments, **options)

    async def newer_than_any_input(job: Any) -> Any:
        return math.inf if is_ours(job) else await oldest_output.fget(job)

    DAG.update_needrun, SnakemakeJob.output_mintime = (
        with_stale_jobs,
        property(newer_than_any_input),
    )
