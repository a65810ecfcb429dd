"""Doing one task, unless its result is stored."""

import inspect
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pkgutil import resolve_name

from brainalign.core.errors import InputError
from brainalign.study.task import Task
from brainalign.workflow.ledger import Ledger, Software
from brainalign.workflow.outputs import room_for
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
    if not ledger.why_stale(task, software):
        return False
    # These reach the work past its arguments, so that they rerun nothing.
    digest = partial(ledger.digest, software=software)
    offered = {"threads": threads, "device": device, "digest": digest}
    wanted = inspect.signature(resolve_name(task.work.function)).parameters
    ledger.forget(task)
    with room_for(task, ledger):
        with _noting_remains(task, ledger), _steady_inputs(task, ledger), _warnings() as warned:
            basis = ledger.basis(task, software)
            task.work(**task.writes, **{name: offered[name] for name in offered if name in wanted})
        if task.outputs and task.rule != "report":  # The report would go stale by its own.
            ledger.keep_warnings(task, warned)
        ledger.record(task, basis)
    return True


@contextmanager
def _steady_inputs(task: Task, ledger: Ledger) -> Iterator[None]:
    """Or the result of one content would go on record as that of another."""
    before = {} if task.is_always_stale else ledger.states(task)
    try:
        yield
    finally:
        after = ledger.states(task) if before else {}
        if changed := [path for path in before if after[path] != before[path]]:
            ledger.distrust(changed)
            raise InputError(
                f"{changed[0]} changed while the rule {task.rule} was reading it, so that result "
                "is not used. Repeat the command."
            )


@contextmanager
def _noting_remains(task: Task, ledger: Ledger) -> Iterator[None]:
    """So that the next run may delete what a failed task has written."""
    try:
        yield
    except BaseException:
        with suppress(OSError):
            # A file that it builds on may be the user's.
            for path in task.outputs:
                if path.is_dir() or not task.builds_on_outputs:
                    ledger.note_written(path)
        raise


@contextmanager
def _warnings() -> Iterator[list[Warned]]:
    logging.getLogger("brainalign").addHandler(handler := _Warnings(logging.WARNING))
    try:
        yield handler.messages
    finally:
        logging.getLogger("brainalign").removeHandler(handler)
