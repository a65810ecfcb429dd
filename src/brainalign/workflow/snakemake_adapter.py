"""Every place where we wrap Snakemake's internals, since it has no hook for these things.

The tests run Snakemake 9.27, and the workflow has been tried from 9.19 on. After an upgrade, check
this file and run tests/workflow/.
"""

import math
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from snakemake.jobs import Job, Reason

from brainalign.core.bundle import ROOT

Handler = Callable[[], None]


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


def is_ours(job: Any) -> bool:
    """The jobs of a workflow that uses ours as a module are left alone."""
    return Path(str(job.rule.snakefile)).parent == ROOT / "rules"


def decide_reruns(stale_jobs: Callable[[Any], dict[Any, str]]) -> None:
    """Our jobs run for the reasons that `stale_jobs` gives for a graph, whatever files' times."""
    from snakemake.dag import DAG  # It can be imported only once Snakemake has started.

    update_needrun, oldest_output = DAG.update_needrun, Job.output_mintime

    async def with_stale_jobs(dag: Any, *arguments: Any, **options: Any) -> None:
        dag._reason.update({job: _Stale(why) for job, why in stale_jobs(dag).items()})
        await update_needrun(dag, *arguments, **options)

    async def newer_than_any_input(job: Any) -> Any:
        return math.inf if is_ours(job) else await oldest_output.fget(job)

    DAG.update_needrun, Job.output_mintime = with_stale_jobs, property(newer_than_any_input)


def decide_deletions(before: Callable[[Any], bool], after_failure: Callable[[Any], bool]) -> None:
    """Snakemake deletes a job's outputs, with all that lies in them, before it and if it fails.

    Each function is asked first about a job of ours, and returns whether it has seen to that.
    """

    def unless(is_seen_to: Callable[[Any], bool], delete: Callable[..., Awaitable[None]]) -> Any:
        async def method(job: Any, *arguments: Any, **options: Any) -> None:
            if not (is_ours(job) and is_seen_to(job)):
                await delete(job, *arguments, **options)

        return method

    Job.remove_existing_output = unless(before, Job.remove_existing_output)
    Job.cleanup = unless(after_failure, Job.cleanup)


def join_handlers(
    workflow: Any, *, prepare: Handler, start: Handler, succeed: Handler, fail: Handler
) -> None:
    """Snakemake ignores a module's `onstart` and the like, so ours go before the main workflow's.

    prepare: before the graph is built, unless it is a dry run.
    """
    execute = workflow.execute

    def both(ours: Handler, theirs: Callable[[Any], None], log: Any) -> None:
        ours()
        theirs(log)

    def execute_with_handlers(*arguments: Any, **options: Any) -> Any:
        for name, ours in (("_onstart", start), ("_onsuccess", succeed), ("_onerror", fail)):
            setattr(workflow, name, partial(both, ours, getattr(workflow, name)))
        if not (options.get("executor_plugin") or arguments[0]).common_settings.dryrun_exec:
            prepare()
        return execute(*arguments, **options)

    workflow.execute = execute_with_handlers


def note_new_file(workflow: Any, path: Path) -> None:
    """Snakemake may have listed its folder already."""
    workflow.iocache.exists_local[str(path)] = True


@contextmanager
def wrapping_command(
    parse: Callable[[Callable[[], Any]], Any],
    execute: Callable[[Any, dict[str, Any], Handler], None],
) -> Iterator[None]:
    """Each gets Snakemake's own step to call. `execute` first gets the workflow and its options."""
    import snakemake.cli
    from snakemake.api import DAGApi

    parse_args, execute_workflow = snakemake.cli.parse_args, DAGApi.execute_workflow
    snakemake.cli.parse_args = lambda arguments: parse(partial(parse_args, arguments))
    DAGApi.execute_workflow = lambda api, **options: execute(
        api.workflow_api._workflow, options, partial(execute_workflow, api, **options)
    )
    try:
        yield
    finally:
        snakemake.cli.parse_args, DAGApi.execute_workflow = parse_args, execute_workflow
