"""Refusing a study whose results would take the place of the user's files."""

import os
from functools import cache
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.study.study import Study
from brainalign.study.task import leaves
from brainalign.workflow.messages import is_job_log
from brainalign.workflow.outputs import is_stored_array

# What these rules write is read as if the user had given it.
_SUPPLYING_RULES = ("download", "convert", "absent", "simulate", "responses")


def refuse_inputs_among_outputs(study: Study) -> None:
    """However their paths are spelt, and through links too."""
    real_folder = cache(os.path.realpath)

    def place_of(path: str) -> str:
        folder, name = os.path.split(path)
        return os.path.join(real_folder(folder), name)

    makers = {place_of(path): task for path, task in study.makers.items()}

    @cache
    def maker_above(place: str) -> str | None:
        folder = os.path.dirname(place)
        return place if place in makers else None if folder == place else maker_above(folder)

    @cache
    def made_places(file: str) -> list[str]:
        return list(filter(None, map(maker_above, [place_of(file), os.path.realpath(file)])))

    for task in study.tasks:
        for file in (value for value in leaves(task.work) if isinstance(value, File)):
            for maker in map(makers.__getitem__, made_places(file)):
                if maker is task or maker.rule not in _SUPPLYING_RULES:
                    raise InputError(
                        f"{file} is an input, but lies where the rule {maker.rule} writes its "
                        f"results. Move it out of {study.output}, or set output to another folder."
                    )


def refuse_occupied_output(study: Study) -> None:
    """Where no study has run yet, a file with the name of a result must be the user's."""
    if _has_run(study.output):
        return
    for task in study.tasks:
        for path in [] if task.builds_on_outputs else task.outputs:
            if path.is_file():
                raise InputError(
                    f"{path} would be overwritten, and no run has written it. Move it, or set "
                    "output to another folder."
                )


def _has_run(output: Path) -> bool:
    return (
        (output / "cache/claim").exists()
        or any(map(is_job_log, output.glob("logs/*.log")))
        or any(map(is_stored_array, output.glob("cache/**/*.npz")))
    )
