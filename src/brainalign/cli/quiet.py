"""A run that shows one progress bar and then its outcome. All else goes to a transcript."""

import io
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, redirect_stderr, suppress
from pathlib import Path
from typing import Any, TextIO

from snakemake.common import NOTHING_TO_BE_DONE_MSG
from snakemake.exceptions import print_exception
from snakemake.logging import logger

from brainalign.cli.bar import Bar
from brainalign.cli.watcher import Watcher
from brainalign.workflow.messages import logged
from brainalign.workflow.snakemake_adapter import is_ours, wrapping_command
from brainalign.workflow.warning_kinds import Warned, is_note, once_a_kind

_SECONDS_BETWEEN_DRAWS = 0.5
_SPEAKING_RULES = ("check", "prefetch")


def quiet_runs() -> AbstractContextManager[None]:
    """Snakemake's other work, such as a dry run or a graph, prints what it always does.

    A logger plugin would not do: it must be installed, and sees neither the jobs nor their output.
    """
    return wrapping_command(_parse_quietly, _execute_quietly)


def _parse_quietly(parse: Callable[[], Any]) -> Any:
    try:
        with redirect_stderr(said := io.StringIO()):
            return parse()
    finally:
        lines = said.getvalue().splitlines(keepends=True)
        sys.stderr.writelines(line for line in lines if not line.startswith("Using "))


def _execute_quietly(workflow: Any, options: dict[str, Any], execute: Callable[[], None]) -> None:
    if _asks_for_own_output(workflow.output_settings, options):
        execute()
    else:
        _run(workflow, execute)


def _asks_for_own_output(output_settings: Any, options: dict[str, Any]) -> bool:
    how = options["execution_settings"]
    asked = (
        output_settings.verbose,
        output_settings.printshellcmds,
        output_settings.show_failed_logs,
        output_settings.debug_dag,
    )
    others = (
        output_settings.log_handler_settings,
        options["pseudo_executor"],
        how.debug,
        how.no_hooks,
    )
    return any([*asked, *others]) or output_settings.quiet is not None


def _run(workflow: Any, execute: Callable[[], None]) -> None:
    transcript = Path(f".snakemake/log/{time.strftime('%Y-%m-%dT%H%M%S')}.{os.getpid()}.run.log")
    errors: list[str] = []
    # The workflow's closing words, which are the warnings and errors of the jobs' logs
    with _diverted_to(transcript) as terminal, redirect_stderr(said := io.StringIO()):
        watcher, has_failed = Watcher(workflow, bar := Bar(terminal)), True
        try:
            with _watched_by(watcher):
                try:
                    execute()
                    has_failed = False
                except Exception as error:
                    print_exception(error, workflow.linemaps)
                except KeyboardInterrupt:
                    errors.append("The run was stopped.")
        finally:
            bar.erase()
    with suppress(OSError), transcript.open("a", encoding="utf-8") as file:
        file.write(said.getvalue())

    def lines_of(prefix: str) -> list[str]:
        lines = said.getvalue().splitlines()
        return [line.removeprefix(prefix) for line in lines if line.startswith(prefix)]

    for job in watcher.finished:
        if job.rule.name in _SPEAKING_RULES and is_ours(job):
            _say(f"{job.rule.name}: ", logged(Path(job.log[0]), "INFO"))
    of_snakemake = once_a_kind(map(Warned, watcher.warnings), str(transcript))
    _say("warning: ", sorted([*lines_of("warning: "), *of_snakemake], key=is_note))
    if has_failed:
        errors = [*lines_of("error: "), *watcher.errors(), *errors] or ["The run failed."]
        _say("brainalign: ", [f"all that the run printed is in {transcript.absolute()}."])
        _say("error: ", list(dict.fromkeys(errors)))
        sys.exit(1)
    _say_outcome(workflow, watcher)


def _say_outcome(workflow: Any, watcher: Watcher) -> None:
    reports = [job for job in workflow.dag.jobs if job.rule.name == "report" and is_ours(job)]
    if watcher.is_idle:
        _say("", [NOTHING_TO_BE_DONE_MSG])
    elif not reports and not any(job.rule.name in _SPEAKING_RULES for job in watcher.finished):
        _say("", ["Done. All requested files are up to date."])
    for job in reports:
        said = logged(Path(job.log[0]), "INFO")
        findings = [line for line in said if line.startswith("Main finding")]
        print(*findings, f"Report: {os.path.abspath(job.output[0])}", sep="\n", flush=True)


def _say(prefix: str, lines: list[str]) -> None:
    for line in lines:
        print(prefix + line, file=sys.stderr, flush=True)


@contextmanager
def _diverted_to(path: Path) -> Iterator[TextIO]:
    """The output of this process and of all that it starts. Yields where it went before."""
    path.parent.mkdir(parents=True, exist_ok=True)
    before = {number: os.dup(number) for number in (1, 2)}

    def divert(targets: dict[int, int]) -> None:
        for stream in (sys.stdout, sys.stderr):
            with suppress(OSError):
                stream.flush()
        for number, target in targets.items():
            os.dup2(target, number)

    with path.open("ab") as file:
        divert(dict.fromkeys(before, file.fileno()))
    try:
        yield open(before[2], "w", errors="replace", closefd=False)  # noqa: SIM115
    finally:
        divert(before)
        for copy in before.values():
            os.close(copy)


@contextmanager
def _watched_by(watcher: Watcher) -> Iterator[None]:
    def keep_drawing() -> None:
        while not has_ended.wait(_SECONDS_BETWEEN_DRAWS):
            watcher.draw()

    has_ended, drawer = threading.Event(), threading.Thread(target=keep_drawing, daemon=True)
    logger.addHandler(watcher)
    drawer.start()
    try:
        yield
    finally:
        logger.removeHandler(watcher)
        has_ended.set()
        drawer.join()
