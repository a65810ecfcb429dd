"""Following a run through the records of Snakemake's logger."""

import logging
import re
import signal
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from typing import Any

from snakemake.logging import LogEvent

from brainalign.cli.bar import Bar
from brainalign.cli.forecast import Forecast, Work
from brainalign.core.spelling import counted
from brainalign.io.disk import full_folder
from brainalign.workflow.messages import logged
from brainalign.workflow.snakemake_adapter import is_ours

_START_SECONDS = 2  # that each job takes before it computes
_LONGEST_LINE = 600
_TRACEBACK = re.compile(r'^Traceback .*$|^  File ".*(\n+    .*)*', re.MULTILINE)
# With these, Snakemake says only that some job failed.
_EMPTY_ERRORS = ("Exiting because a job execution failed", "At least one job did not complete")
# The command sets them by a variable, which Snakemake does not look at.
_NEEDLESS_WARNING = "strict channel priorities"
_KILLED = (
    "was killed, most likely for lack of memory. Repeat the command with fewer --cores, "
    "or with --resources mem_mb=N, where N is the free memory in MB."
)


class Watcher(logging.Handler):
    def __init__(self, workflow: Any, bar: Bar) -> None:
        super().__init__(logging.INFO)
        self.warnings: list[str] = []
        self.finished: list[Any] = []  # Snakemake's jobs
        self.is_idle = False
        self._workflow, self._bar = workflow, bar
        self._jobs: dict[int, Any] = {}
        self._forecast: Forecast | None = None
        self._errors: list[str] = []
        self._failures: dict[int, str | None] = {}  # None where the job's log tells why
        self._group_failure = ""
        self._is_stopped, self._is_building = False, False

    def emit(self, record: logging.LogRecord) -> None:
        text, now, forecast = record.getMessage(), time.monotonic(), self._forecast
        match vars(record):
            case {"event": LogEvent.RUN_INFO}:
                self._jobs = {job.jobid: job for job in self._workflow.dag.needrun_jobs()}
                self._forecast = Forecast({n: _work(job) for n, job in self._jobs.items()}, now)
            case {"event": LogEvent.JOB_INFO, "jobid": number} if forecast:
                forecast.start(number, now)
            case {"event": LogEvent.JOB_FINISHED, "job_id": number} if forecast:
                forecast.finish(number, now)
                self._failures.pop(number, None)  # It was tried again.
                self.finished += [self._jobs[number]] if number in self._jobs else []
            case {"event": LogEvent.GROUP_ERROR, "aux_logs": logs}:
                self._group_failure = f"See {', '.join(logs)}." if logs else ""
            case {"event": LogEvent.JOB_ERROR, "jobid": number} if forecast:
                forecast.stop(number)
                self._failures[number] = self._why_failed(vars(record))
            case _ if record.levelno >= logging.ERROR:
                if _exit_status() is None and not any(phrase in text for phrase in _EMPTY_ERRORS):
                    self._errors.append(_one_line(text))
            case _ if record.levelno == logging.WARNING and _NEEDLESS_WARNING not in text:
                self.warnings.append(_one_line(text))
            case _:
                self._notice(text)

    def draw(self) -> None:
        assert self.lock
        with self.lock:
            if (forecast := self._forecast) and (stage := forecast.stage):
                now, failed = time.monotonic(), len(self._failures)
                stage += f" ({counted(failed, 'job')} failed)" if failed else ""
                left = None if failed or self._is_stopped else forecast.seconds_left(now)
                self._bar.show(forecast.share_done, stage, left, now)

    def errors(self) -> list[str]:
        """What went wrong that no job's log tells. Jobs that failed alike share a line."""
        if self._is_stopped:
            return ["The run was stopped. Repeat the command, which keeps finished work."]
        by_reason = defaultdict(list)
        for number, reason in self._failures.items():
            if reason and (job := self._jobs.get(number)):
                name = " ".join([job.rule.name, *job.wildcards])
                by_reason[re.sub(r"'\d+'|See \S+", "", reason)].append((name, reason))
        lines = [
            f"The job {name}{f', like {len(others)} more,' if others else ''} {reason}"
            for (name, reason), *others in by_reason.values()
        ]
        return [*self._errors, *lines]

    def _notice(self, text: str) -> None:
        if text.startswith("Nothing to be done"):
            self.is_idle = True
        elif text.startswith("Creating conda environment") and not self._is_building:
            self._is_building = True
            self._bar.say("brainalign: creating conda environments. This takes some minutes, once.")
        elif text.startswith(("Terminating processes", "Will exit after")) and not self._is_stopped:
            self._is_stopped = True
            self._bar.say("brainalign: stopping, once the running jobs have ended.")

    def _why_failed(self, details: dict[str, Any]) -> str | None:
        status, said = _exit_status(), details["rule_msg"] or ""
        job = self._jobs.get(details["jobid"])
        logs = [Path(log) for log in job.log] if job else []
        if status in (-signal.SIGKILL, 128 + signal.SIGKILL):
            return _KILLED
        is_cut_short = status not in (None, 1) or re.search("OUT_OF_MEMORY|TIMEOUT", said)
        if not is_cut_short and any(logged(log, "ERROR") for log in logs):
            return None
        if full := full_folder([".snakemake", *(str(log.parent) for log in logs)]):
            return f"failed. {full}"
        if status is not None:
            return f"ended with the status {status}."
        # A cluster's own log of the job comes last.
        where = f"See {details['log'][-1]}." if details["log"] else ""
        where = self._group_failure if details["indent"] else where
        return _one_line(f"failed. {said} {where}")


def _work(job: Any) -> Work:
    payload = job.params.get("job") if is_ours(job) else None
    seconds = _START_SECONDS + payload.job.seconds if payload else 0 if job.is_norun else 1
    return Work(job.rule.name, seconds, Path(job.log[0]) if payload else None)


def _exit_status() -> int | None:
    """Of a job's process. Snakemake logs its failure while it handles the exception."""
    error = sys.exception()
    while type(error).__name__ == "RuleException" and error:
        error = error.__context__
    return error.returncode if isinstance(error, subprocess.CalledProcessError) else None


def _one_line(text: str) -> str:
    """A long one keeps its end too, which is where conda gives its reason."""
    text = re.sub(r"\x1b\[[\d;?]*\w|[\x00-\x08]", "", _TRACEBACK.sub("", text))
    line, half = " ".join(text.split()), _LONGEST_LINE // 2
    line = re.sub(r"^(\w*(Error|Exception|Warning)( in file \S+ line \d+)?: )+", "", line)
    return line if len(line) <= _LONGEST_LINE else f"{line[:half]} ... {line[-half:]}"
