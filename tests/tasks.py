"""Running a study's tasks in this process, for tests whose subject is no rule."""

import ast
import io
import logging
import pickle
import sys
from collections import Counter
from contextlib import chdir, contextmanager
from functools import cache
from pathlib import Path

from brainalign.study.task import Call
from brainalign.workflow.code import roots_of, software_of
from brainalign.workflow.jobs import Job, paths_read
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.payload import JobPayload
from brainalign.workflow.perform import perform
from brainalign.workflow.plan import plan_study
from brainalign.workflow.reachable import Name, reachable
from brainalign.workflow.versions import note_deployment

_CALLING = Call.__call__.__code__
_reached = cache(reachable)


class Outcome(Counter):
    """How many tasks of each rule computed anything. `log` is as a run ends, and its progress."""

    log = ""


def run_tasks(folder, config, *targets, uses_conda=False):
    """Bring paths up to date, or `check`, or without targets everything. Raises InputError."""
    done = Outcome()
    with chdir(folder), captured_log() as log:
        study = plan_study(config)
        note_deployment(study.output, uses_conda)
        ledger = Ledger(study.output)
        for task in _in_order(study, targets):
            if ledger.why_stale(task, software_of(task, uses_conda)):
                _check_needs(task.needs)
                sent = _as_sent(task, study.output, uses_conda)
                with _running_only_hashed_code(task):
                    perform(*sent, ledger, device=study.config.device)
                done[task.rule] += 1
    done.log = "\n".join(dict.fromkeys(log.getvalue().splitlines()))
    return done


def stale_tasks(folder, config, *targets, uses_conda=False):
    """By rule, those that are out of date or follow one that is. Some may turn out to be stored."""
    with chdir(folder):
        study, stale = plan_study(config), set()
        ledger = Ledger(study.output)
        for task in _in_order(study, targets):
            if stale & set(_sources(study, task)) or ledger.why_stale(
                task, software_of(task, uses_conda)
            ):
                stale.add(task)
    return Counter(task.rule for task in stale)


@contextmanager
def captured_log():
    logger, handler = logging.getLogger("brainalign"), logging.StreamHandler(text := io.StringIO())
    handler.format = lambda record: f"{record.levelname.lower()}: {record.getMessage()}"
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield text
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


@contextmanager
def _running_only_hashed_code(task):
    """So every study of the tests checks that a change to any function it ran would rerun it."""
    if not (monitoring := getattr(sys, "monitoring", None)):  # from Python 3.12
        yield
        return
    ran, tool = set(), monitoring.PROFILER_ID

    def note(code, _):
        frame = sys._getframe(1)
        module = frame.f_globals.get("__name__", "")
        if module.startswith("brainalign.") and code.co_name[0] != "<" != code.co_filename[0]:
            while frame and frame.f_code is not _CALLING and not _is_beside_the_work(frame):
                frame = frame.f_back
            if frame and frame.f_code is not _CALLING:
                return None
            ran.add((module, code.co_qualname))
        return monitoring.DISABLE

    monitoring.use_tool_id(tool, "hashed code")
    monitoring.register_callback(tool, monitoring.events.PY_START, note)
    monitoring.set_events(tool, monitoring.events.PY_START)
    monitoring.restart_events()
    try:
        yield
    finally:
        monitoring.set_events(tool, 0)
        monitoring.free_tool_id(tool)
    roots = roots_of(task)
    missed = [name for name in ran if not _is_hashed(*name, roots)]
    assert not missed, f"The hash of {task.rule} misses {missed}."


def _is_beside_the_work(frame):
    """An import, or the wording of a message."""
    code = frame.f_code
    is_ours = frame.f_globals.get("__name__", "").startswith("brainalign.")
    return code.co_name == "<module>" or (is_ours and frame.f_lineno in _messages(code.co_filename))


@cache
def _messages(file):
    nodes = ast.walk(ast.parse(Path(file).read_bytes())) if file.endswith(".py") else []
    return {
        line
        for node in nodes
        if isinstance(node, ast.Raise)
        or (isinstance(node, ast.Expr) and ast.unparse(node).startswith("log."))
        for line in range(node.lineno, node.end_lineno + 1)
    }


@cache
def _is_hashed(module, qualified, roots):
    if module.startswith("brainalign.workflow.") or module == Call.__module__:
        return True
    first, *member = qualified.split(".")[:2]
    as_member = Name(module, ".".join([first, *member]))
    is_apart = member and _reached((as_member,))
    return (as_member if is_apart else Name(module, first)) in _reached(roots)


def _check_needs(needs):
    """Snakemake asks for these just before a job starts."""
    memory = needs.memory_mb(1) if callable(needs.memory_mb) else needs.memory_mb
    seconds = needs.measured_seconds() if needs.measured_seconds else needs.seconds
    assert min(memory, seconds) >= 0


def _as_sent(task, output, uses_conda):
    """The task and its software, as a job's script gets them."""
    payload = pickle.loads(pickle.dumps(JobPayload(Job(task.rule, [task]), output, uses_conda)))
    return pickle.loads(payload["orders"])[1][0]


def _sources(study, task):
    return [study.makers[path] for path in paths_read(task) if path in study.makers]


def _in_order(study, targets):
    ordered = {}

    def visit(task):
        if task not in ordered:
            for source in _sources(study, task):
                visit(source)
            ordered[task] = None

    for target in targets or ["index"]:
        by_rule = [task for task in study.tasks if task.rule == target]
        for task in by_rule or [study.makers[str(Path(target))]]:
            visit(task)
    return list(ordered)
