"""Running a study's tasks in this process, for tests whose subject is no rule."""

import io
import logging
import pickle
from collections import Counter
from contextlib import chdir, contextmanager
from pathlib import Path

from brainalign.workflow.code import software_of
from brainalign.workflow.jobs import Job, paths_read
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.parcel import Parcel
from brainalign.workflow.perform import perform
from brainalign.workflow.plan import plan_study
from brainalign.workflow.versions import note_deployment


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
            if ledger.why_due(task, software_of(task, uses_conda)):
                _check_needs(task.needs)
                perform(
                    *_as_sent(task, study.output, uses_conda), ledger, device=study.config.device
                )
                done[task.rule] += 1
    done.log = "\n".join(dict.fromkeys(log.getvalue().splitlines()))
    return done


def due_tasks(folder, config, *targets, uses_conda=False):
    """By rule, those that are out of date or follow one that is. Some may turn out to be stored."""
    with chdir(folder):
        study, due = plan_study(config), set()
        ledger = Ledger(study.output)
        for task in _in_order(study, targets):
            if due & set(_sources(study, task)) or ledger.why_due(
                task, software_of(task, uses_conda)
            ):
                due.add(task)
    return Counter(task.rule for task in due)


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


def _check_needs(needs):
    """Snakemake asks for these just before a job starts."""
    memory = needs.memory_mb(1) if callable(needs.memory_mb) else needs.memory_mb
    seconds = needs.measured_seconds() if needs.measured_seconds else needs.seconds
    assert min(memory, seconds) >= 0


def _as_sent(task, output, uses_conda):
    """The task and its software, as a job's script gets them."""
    parcel = pickle.loads(pickle.dumps(Parcel(Job(task.rule, [task]), output, uses_conda)))
    return pickle.loads(parcel["orders"])[1][0]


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
