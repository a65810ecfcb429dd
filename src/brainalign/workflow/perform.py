"""Doing one task, unless its result is stored. Runs on Python 3.10."""

import inspect
import logging
import shutil
from functools import partial
from pathlib import Path
from pkgutil import resolve_name

from brainalign.study.task import Task
from brainalign.workflow.ledger import Ledger, Software
from brainalign.workflow.warning_kinds import Warned


class _Warnings(logging.Handler):
    def __init__(self, level: int) -> None:
        super().__init__(level)
        self.messages: list[Warned] = []

    def emit(self, record: logging.LogRecord) -> None:
        self.messages.append(Warned.of(record))


def perform(
    task: Task, software: Software, ledger: Ledger, threads: int = 1, device: str = "cpu"
) -> bool:
    """Whether there was anything to do."""
    if not ledger.why_due(task, software):
        return False
    # Before the work, so that an input that changes meanwhile leaves the task due.
    basis = ledger.basis(task, software)
    ledger.forget(task)
    for path in task.outputs:
        if not task.builds_on_outputs:
            remove(path)
        path.parent.mkdir(parents=True, exist_ok=True)
    # These reach the work past its arguments, so that they rerun nothing.
    offered = {
        "threads": threads,
        "device": device,
        "digest": partial(ledger.digest, software=software),
    }
    wanted = inspect.signature(resolve_name(task.work.function)).parameters
    logging.getLogger("brainalign").addHandler(warned := _Warnings(logging.WARNING))
    try:
        task.work(**task.writes, **{name: offered[name] for name in offered if name in wanted})
    finally:
        logging.getLogger("brainalign").removeHandler(warned)
    if task.outputs and task.rule != "report":  # The report would be due again by its own.
        ledger.keep_warnings(task, warned.messages)
    ledger.record(task, basis)
    return True


def remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
