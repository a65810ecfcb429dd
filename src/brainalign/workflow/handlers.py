"""What happens before a run's first job and after its last."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.io.disk import unusable_path
from brainalign.models.libraries import is_missing, remedy
from brainalign.workflow.as_module import refuse_new_data
from brainalign.workflow.collisions import refuse_occupied_output
from brainalign.workflow.messages import log_times, print_new_messages
from brainalign.workflow.output_lock import lock_output
from brainalign.workflow.outputs import clear
from brainalign.workflow.plan import environments
from brainalign.workflow.rules import Rules
from brainalign.workflow.snakemake_adapter import is_ours, join_handlers
from brainalign.workflow.stale import moves_told, planned_job
from brainalign.workflow.versions import note_deployment


def add_handlers(workflow: Any, rules: Rules) -> None:
    is_module = workflow.modifier.base_snakefile is not None
    study, logs, earlier_logs = rules.study, f"{rules.output}/logs", dict[Path, int]()

    def prepare() -> None:
        with ending_on_faults():
            refuse_occupied_output(study)
            lock_output(study)
            note_deployment(study.output, rules.uses_conda)

    def start() -> None:
        with ending_on_faults(), moves_told():
            if is_module:
                refuse_new_data(workflow, rules)
            _forget_forced_tasks(workflow, rules)
            if any(map(rules.why_stale, rules.jobs.leading_to(rules.jobs.by_name["index", ""]))):
                clear(study.output / "index.tsv", rules.ledger)  # A run may stop short.
        earlier_logs.update(log_times(logs))

    def end() -> None:
        print_new_messages(logs, earlier_logs)

    def succeed() -> None:
        end()
        # So that `check` tells, though it runs none of the jobs that would fail.
        if not rules.uses_conda:
            for environment in filter(is_missing, environments(study)):
                print(f"warning: {remedy(environment)}", file=sys.stderr)

    join_handlers(workflow, prepare=prepare, start=start, succeed=succeed, fail=end)


@contextmanager
def ending_on_faults() -> Iterator[None]:
    """With one line, where Snakemake would show a traceback."""
    try:
        yield
    except InputError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {unusable_path(error)}")


def _forget_forced_tasks(workflow: Any, rules: Rules) -> None:
    """Or their jobs would find them stored. A job that was killed is not forced in this sense."""
    asked, dag = workflow.dag_settings, workflow.dag
    named = set(map(str, asked.forcerun))
    for job in filter(is_ours, dag.needrun_jobs()):
        is_named = not named.isdisjoint([job.rule.name, *job.output])
        if not (is_named or asked.forceall or (asked.forcetargets and job in dag.targetjobs)):
            continue
        planned = planned_job(job, rules) or (job.output and rules.jobs.making(job.output[0]))
        for task in planned.tasks if planned else []:
            rules.ledger.forget(task)
            # A model stays at its commit unless its rule is named.
            if task.rule == "embed" or (task.rule == "describe_model" and job.rule.name in named):
                clear(task.outputs[0], rules.ledger)
