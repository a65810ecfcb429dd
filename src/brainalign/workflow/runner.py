"""Running a Snakemake job: its tasks, its log and its errors."""

import atexit
import gc
import json
import logging
import os
import pickle
import resource
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from brainalign.core.errors import InputError
from brainalign.io.disk import full_disk, full_folder, unusable_path
from brainalign.models.libraries import remedy
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.lock import join_run
from brainalign.workflow.messages import FIRST_WORD, LogFormat
from brainalign.workflow.perform import perform

_MB_PER_UNIT = 1e-6 if sys.platform == "darwin" else 1024e-6

log = logging.getLogger("brainalign")


def run_job(job: Any) -> int:
    """Do its tasks in turn, and go on after one with bad input. Returns the exit status."""
    status, environment = 0, None
    atexit.register(gc.freeze)  # A last collection of the libraries' objects would take seconds.
    try:
        _start_logging(job)
        join_run()
        output, orders = pickle.loads(
            job.params.job["orders"]
        )  # as our own `JobPayload` wrote them
        ledger, environment = Ledger(output), orders[0][0].environment
        with _logged_usage(job):
            for task, software in orders:
                try:
                    is_done = perform(task, software, ledger, job.threads, _device(job))
                    log.debug("%s: %s", "Computed" if is_done else "Stored already", task.name)
                except InputError as error:
                    status = _explain(error, job, environment)
    except Exception as error:
        return _explain(error, job, environment)
    return status


def _device(job: Any) -> str:
    """A job that has not asked for one of a node's cards keeps off them, since they are others'."""
    asked = job.resources.get
    unless_given = 0 if job.params.job["is_cluster"] and not asked("gpu_model") else None
    cards = unless_given if asked("gpu") is None else asked("gpu")
    has_gres = any("gpu" in str(asked(name)) for name in ("gres", "slurm_extra"))
    return "cpu" if cards == 0 and not has_gres else str(job.config.get("device", "auto"))


@contextmanager
def _logged_usage(job: Any) -> Iterator[None]:
    """What the job took, beside what it declares. Snakemake's `benchmark` can miss the peak."""
    started, cpu_started = time.time(), time.process_time()
    yield
    usage = {
        "rule": job.rule,
        "started": round(started, 3),
        "seconds": round(time.time() - started, 3),
        "cpu_seconds": round(time.process_time() - cpu_started, 3),
        "threads": job.threads,
        "peak_mb": round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * _MB_PER_UNIT),
        "mem_mb": job.resources.get("mem_mb"),
    }
    log.debug("Usage: %s", json.dumps(usage))


def _explain(error: Exception, job: Any, environment: str | None) -> int:
    """Returns the exit status."""
    # Some libraries drop the system's reason for a failed write.
    if message := full_disk(error) or full_folder(map(os.path.dirname, job.output)):
        log.error("%s", message)
    elif isinstance(error, InputError):
        log.error("%s", " ".join(str(error).split()))
    elif isinstance(error, OSError) and error.filename:
        log.debug("%s", error, exc_info=True)
        log.error("%s", unusable_path(error))
    elif isinstance(error, ImportError):
        log.debug("%s", error, exc_info=True)
        cause = str(error).partition("\n")[0]
        log.error("The rule %s lacks a library (%s). %s", job.rule, cause, remedy(environment))
    else:
        log.exception("Unexpected %r. The traceback is in %s.", error, job.log[0])
    return 1


class _LogFile(logging.FileHandler):
    def handleError(self, record: logging.LogRecord) -> None:
        """On a full disk, what the workflow would have repeated goes straight to the terminal."""
        if not full_disk(sys.exc_info()[1]):
            super().handleError(record)
        elif record.levelno >= logging.WARNING:
            print(f"{record.levelname.lower()}: {record.getMessage()}", file=sys.stderr)


def _start_logging(job: Any) -> None:
    """All goes to the log, and progress to the terminal too.

    The workflow repeats warnings and errors from the logs when it ends, once a kind.
    """
    to_file = _LogFile(job.log[0], mode="w", encoding="utf-8")
    to_file.setFormatter(LogFormat())
    to_terminal = logging.StreamHandler(sys.stderr)
    label = " ".join([job.rule, *job.wildcards]).replace("%", "%%")
    to_terminal.setFormatter(logging.Formatter(f"{label}: %(message)s"))
    to_terminal.addFilter(lambda record: record.levelno == logging.INFO)
    log.handlers = [to_file, to_terminal]
    log.setLevel(logging.DEBUG)
    log.propagate = False
    log.debug(FIRST_WORD)  # It claims a block, which has room for the error of a full disk.
