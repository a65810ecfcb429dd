"""Making Snakemake go by the ledger, in the jobs that it runs and in the files that it deletes."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from snakemake.logging import logger

from brainalign.workflow.jobs import Job
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.messages import is_job_log
from brainalign.workflow.outputs import clear, set_aside
from brainalign.workflow.rules import Rules
from brainalign.workflow.snakemake_adapter import decide_deletions, decide_reruns, is_ours

_STUDIES: list[Rules] = []


def follow_ledger(rules: Rules) -> None:
    if not _STUDIES:
        decide_reruns(_stale_jobs)
    _STUDIES.append(rules)


def planned_job(job: Any, rules: Rules) -> Job | None:
    """What one of Snakemake's jobs stands for in this study, if anything."""
    payload = job.params.get("job") if is_ours(job) else None
    return payload.job if payload and payload.output == rules.study.output else None


@cache
def keep_others_files() -> None:
    decide_deletions(_make_room, _clear_failed)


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


def _stale_jobs(dag: Any) -> dict[Any, str]:
    reasons: dict[Any, str] = {}
    for rules in _STUDIES:
        # For a path in the cache, Snakemake forces only the rule that waits for its job.
        forced = {rules.jobs.making(str(path)) for path in dag.forcefiles}
        for job in dag.jobs:
            if not dag.finished(job) and (planned := planned_job(job, rules)):
                why = "Forced execution" if planned in forced else rules.why_stale(planned)
                reasons |= {job: why} if why else {}
    return reasons


def _make_room(job: Any) -> bool:
    """A job of several tasks has only its mark to lose."""
    if not (payload := job.params.get("job")):
        return False
    for log in map(Path, job.log):
        if log.is_file() and log.stat().st_size and not is_job_log(log):
            with moves_told():
                set_aside(log, payload.output)
    if payload.job.is_batch:
        return False
    Ledger(payload.output).forget(payload.job.tasks[0])  # So the job makes room itself.
    for log in map(Path, job.log):
        log.unlink(missing_ok=True)
    return True


def _clear_failed(job: Any) -> bool:
    if not (payload := job.params.get("job")) or payload.job.is_batch:
        return False
    ledger = Ledger(payload.output)
    # On a full disk nothing can be noted, and the task is stale as it is.
    with moves_told(), suppress(OSError):
        for path in payload.job.tasks[0].outputs:
            if not ledger.is_cached(path):
                clear(path, ledger)
    return True
