"""What another workflow must not do to this one, where it uses it as a module."""

import itertools
import os
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.study.study import Study
from brainalign.workflow.jobs import given_files
from brainalign.workflow.rules import Rules
from brainalign.workflow.snakemake_adapter import is_ours
from brainalign.workflow.stale import planned_job


def refuse_prefix(workflow: Any, study: Study) -> None:
    """Snakemake would move the rules' files, but not the paths in their params."""
    moved = workflow.modifier.path_modifier.replace_prefix
    if moved(report := str(study.output / "report.html")) != report:
        raise InputError(
            "brainalign as a module takes no prefix or replace_prefix. Set output in its config."
        )


def refuse_new_data(workflow: Any, rules: Rules) -> None:
    """The jobs were planned from the data and the models as they are now."""
    if not any(planned_job(job, rules) for job in workflow.dag.jobs):
        return
    study = rules.study
    read = given_files(study)
    read |= {
        folder
        for model in study.models.values()
        if (folder := getattr(model.settings, "folder", None))
    }
    watched = {Path(os.path.abspath(path)) for path in read}
    for job in itertools.filterfalse(is_ours, workflow.dag.needrun_jobs()):
        for file in job.output:
            path = Path(os.path.abspath(file))
            is_read = path.parent in watched or any(
                input_path.is_relative_to(path) for input_path in watched
            )
            if is_read or (study.dataset and study.dataset.settings.adds_recording(path)):
                raise InputError(
                    f"the rule {job.rule.name} would write {file}, but brainalign has planned its "
                    "jobs from the files as they are. Make it in a run of its own, and then "
                    "repeat this one."
                )
