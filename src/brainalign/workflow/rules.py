"""What the rules ask of the plan.

A rule's job is found by the rule's name and its one wildcard, if it has any. A job of several
tasks writes into the cache and leaves a mark, which is all that Snakemake sees of it: Snakemake
would delete real outputs before the job could see that they are current.
"""

import re
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from snakemake.settings.types import DeploymentMethod

from brainalign.study.study import Study
from brainalign.workflow.code import software_of
from brainalign.workflow.jobs import Job, Jobs
from brainalign.workflow.ledger import Ledger
from brainalign.workflow.machine import Resources
from brainalign.workflow.payload import JobPayload
from brainalign.workflow.snakemake_adapter import note_new_file
from brainalign.workflow.versions import recipe_of

_MOST_THREADS = 8
_MANY_TASKS = 16  # in one job. Each is then so small that further threads would only spin.


class Rules:
    def __init__(self, workflow: Any, study: Study) -> None:
        self.study, self.output, self.ledger = study, str(study.output), Ledger(study.output)
        self._workflow, self._resources = workflow, Resources(workflow, study.config.device)
        self._reasons: dict[Job, str | None] = {}

    @cached_property
    def jobs(self) -> Jobs:
        """Not before Snakemake builds its graph, since only then is the executor known."""
        keeps_going = getattr(self._workflow.execution_settings, "keep_going", False)
        return Jobs(self.study, keeps_going or self._resources.is_cluster)

    @property
    def uses_conda(self) -> bool:
        return DeploymentMethod.CONDA in self._workflow.deployment_settings.deployment_method

    def why_stale(self, job: Job) -> str | None:
        if job not in self._reasons:
            reasons = (
                self.ledger.why_stale(task, software_of(task, self.uses_conda))
                for task in job.tasks
            )
            self._reasons[job] = next(filter(None, reasons), None)
        return self._reasons[job]

    def everything(self) -> list[str]:
        """The tables, figures and report, and the index that waits for the maps too."""
        alone = (task for task in self.study.tasks if task.owner is None and not task.is_on_request)
        paths = (path for task in alone if task.rule != "check_plots" for path in task.outputs)
        return [str(path) for path in paths if self.study.cache not in path.parents]

    def mark(self, rule: str) -> str:
        return f"{self.output}/cache/jobs/{rule}/{{tasks}}.done"

    def inputs(self, rule: str) -> Callable[[Any], list[str]]:
        def files(wildcards: Any) -> list[str]:
            sources = self.jobs.sources(self._job(rule, wildcards)).items()
            return [file for job, paths in sources for file in self._seen_as(job, paths)]

        return files

    def maker(self, wildcards: Any) -> list[str]:
        """For a file or folder that a job of several tasks writes."""
        path = f"{self.output}/{wildcards.path}"
        if (job := self.jobs.making(path)) is None:
            sys.exit(f"error: the config does not ask for {path}.")
        return self._seen_as(job, [])

    def stored_paths(self, are_files: bool) -> str:
        """A pattern for what `maker` serves."""
        tasks = (
            task for task in self.study.tasks if task.owner is not None and not task.is_always_stale
        )
        places = {task.rule: task.outputs for task in tasks}.values()
        parts = (path.relative_to(self.output).parts for outputs in places for path in outputs)
        folders = "|".join(
            sorted({"/".join(steps[: 1 + (steps[0] == "cache")]) for steps in parts})
        )
        suffix = r"\.(npz|npy|json|gz|gii|tsv|txt|pickle|TextGrid|pkl|csv|jsonl|conllu)"
        return (
            rf"(?:{folders})/.+(?:{suffix})" if are_files else rf"(?:{folders})/(?!.*{suffix}$).+"
        )

    def names_of(self, rule: str) -> str:
        """A pattern for its wildcard, where its output would fit other rules' too."""
        return (
            "|".join(re.escape(task.name) for task in self.study.tasks if task.rule == rule)
            or "(?!)"
        )

    def payload(self, rule: str) -> Callable[[Any], JobPayload]:
        return lambda wildcards: JobPayload(
            self._job(rule, wildcards),
            self.study.output,
            self.uses_conda,
            self._resources.is_cluster,
        )

    def environment(self, rule: str) -> Callable[[Any], str]:
        """For a rule whose tasks differ in theirs."""
        return lambda wildcards: str(recipe_of(self._job(rule, wildcards).tasks[0].environment))

    def spare_threads(self, rule: str) -> Callable[[Any], int]:
        """Jobs side by side use cores better than threads do, so threads take only those left."""

        def threads(wildcards: Any) -> int:
            if len(self._job(rule, wildcards).tasks) >= _MANY_TASKS:
                return 1
            return int(min(max(1, self._workflow.cores // self.jobs.counts[rule]), _MOST_THREADS))

        return threads

    def threads_of_models(self, wildcards: Any) -> int:
        is_plain = self._job("embed", wildcards).tasks[0].environment in ("analysis", "spacy")
        return 1 if is_plain else _MOST_THREADS

    def resources(self, rule: str) -> dict[str, Any]:
        """They take `input`, so that Snakemake asks for them only once that exists."""
        job, machine = partial(self._job, rule), self._resources
        asked = {
            "mem_mb": lambda wildcards, input, threads, attempt: machine.memory_mb(
                job(wildcards), threads, attempt
            ),
            "runtime": lambda wildcards, input, attempt: machine.minutes(job(wildcards), attempt),
        }
        can_use_gpu = any(task.rule == rule and task.needs.can_use_gpu for task in self.study.tasks)
        return asked | (
            {"gpu": lambda wildcards: machine.cards(job(wildcards))} if can_use_gpu else {}
        )

    def _job(self, rule: str, wildcards: Any) -> Job:
        name = "".join(wildcards)
        if (rule, name) not in self.jobs.by_name:
            sys.exit(
                f"error: the config does not ask for the outputs of {f'{rule} {name}'.strip()}."
            )
        return self.jobs.by_name[rule, name]

    def _seen_as(self, job: Job, paths: list[str]) -> list[str]:
        if not job.is_batch:
            return paths
        mark = Path(self.mark(job.rule).replace("{tasks}", job.name))
        # Its tasks may have been done in jobs that were cut otherwise.
        if self._workflow.is_main_process and not mark.exists() and not self.why_stale(job):
            with suppress(OSError):
                mark.parent.mkdir(parents=True, exist_ok=True)
                mark.touch()
                note_new_file(self._workflow, mark)
        return [str(mark)]
