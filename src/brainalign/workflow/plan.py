"""A whole study's tasks: those of its analyses, and those around them."""

import os
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType
from typing import Any

from brainalign import __version__
from brainalign.analyses.registry import ANALYSES, OF_BRAINS, OF_MODELS
from brainalign.core.errors import InputError
from brainalign.core.files import Aside, File
from brainalign.core.keys import Schema, as_config, schema_of
from brainalign.models.remote import RemoteModel
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.preparation import plan_preparation
from brainalign.study.settings import Config
from brainalign.study.study import JOBS, Study
from brainalign.study.task import Call, Needs, Task, call
from brainalign.workflow.collisions import refuse_inputs_among_outputs
from brainalign.workflow.ledger import WARNINGS

_TEMPLATE = Path(__file__).parents[1] / "report" / "report.html"
_RESULTS = ("adapters", "tables", "maps", "channels", "figures", "report.html", "references.bib")


def plan_encoding(given: Mapping[str, Any]) -> EncodingPlan:
    """Without the analyses, for one who asks for single results."""
    study = Study(given, config_schema())
    if study.dataset is None:
        raise InputError("dataset is missing, so the config fits no recording.")
    plan_preparation(planner := EncodingPlan(study, study.dataset))
    return planner


def plan_study(given: Mapping[str, Any]) -> Study:
    study = Study(given, config_schema())
    if study.dataset:
        plan_preparation(planner := EncodingPlan(study, study.dataset))
        for name in OF_BRAINS:
            _analysis(name).plan(planner)
    for name in OF_MODELS:
        _analysis(name).plan(study)
    if not study.tasks:
        meaning = config_schema()["properties"]["dataset"]["description"]
        raise InputError(f"dataset is missing. Add it, or agreement, suites or probes: {meaning}")
    _plan_report(study)
    work = call("brainalign.workflow.report:write_index", results=_results(study))
    study.add(Task("index", work, {"index": study.output / "index.tsv"}))
    _plan_check(study)
    _plan_prefetch(study)
    refuse_inputs_among_outputs(study)
    return study


@cache
def config_schema() -> Schema:
    """That of `Config`, with the keys of each analysis that has any."""
    schema = schema_of(Config)
    for name in ANALYSES:
        if keys := getattr(_analysis(name), "Keys", None):
            schema = _joined(schema, schema_of(keys))
    return schema


def _analysis(name: str) -> ModuleType:
    """The module with its `plan`: the analysis itself, unless that is a package."""
    module = import_module(f"brainalign.analyses.{name}")
    return import_module(f"{module.__name__}.plan") if hasattr(module, "__path__") else module


def _joined(first: Schema, second: Schema) -> Schema:
    keys = dict(first["properties"])
    for name, part in second["properties"].items():
        keys[name] = _joined(keys[name], part) if name in keys else part
    return first | {"properties": keys}


def _plan_report(study: Study) -> None:
    models = {
        name: {"kind": model.kind, **as_config(model.tuning or model.settings)}
        for name, model in study.models.items()
    }
    # The device is left out, so that changing it reruns nothing.
    config = {
        name: value
        for name, value in study.values.items()
        if name != "device" and value is not None
    }
    config["models"] = models
    if study.dataset:
        found = as_config(study.dataset.settings).items()
        config["dataset"] = {"kind": study.kind} | {
            name: value for name, value in found if value not in (None, "", {})
        }
    else:
        config = {
            name: value
            for name, value in config.items()
            if name in ("output", "models", *OF_MODELS)
        }
    described = {
        name: study.description(model)
        for name, model in study.used_models.items()
        if name in study.models
    }
    work = call(
        "brainalign.workflow.report:write_report",
        parts=study.report_parts,
        config=config,
        credits=list(study.credits.values()),
        descriptions={name: path for name, path in described.items() if path},
        template=File(_TEMPLATE),
        versions={"brainalign": __version__, "snakemake": version("snakemake")},
        warnings=File(study.cache / WARNINGS),
        tasks=Aside(os.path.relpath(task.outputs[0], study.output) for task in study.tasks),
    )
    work = study.in_own_units(work)
    writes = {"page": study.output / "report.html", "references": study.output / "references.bib"}
    # It lists the warnings of those tasks too whose results it does not show.
    after = _results(study)
    study.add(Task("report", work, writes, needs=Needs(2000, seconds=5), after=after))


def _results(study: Study) -> list[Path]:
    paths = (Path(path) for path, task in study.makers.items() if not task.is_on_request)
    return [path for path in paths if path.relative_to(study.output).parts[0] in _RESULTS]


def _plan_check(study: Study) -> None:
    quality = study.table("quality") if study.dataset else None
    work = call(
        f"{JOBS}.check:say_what_was_read",
        quality=quality,
        plots=str(study.output / "check"),
        readings=next(
            (task.outputs[0] for task in study.tasks if task.rule == "first_words"), None
        ),
    )
    study.tasks.append(Task("check", work, {}, after=study.checks, is_always_stale=True))


def _plan_prefetch(study: Study) -> None:
    def add(rule: str, name: str, environment: str, work: Call) -> Path:
        writes = {"mark": study.output / f"logs/{rule}/{name}.done"}
        needs = Needs(2500 * (rule == "prefetch_model"))
        return study.add(
            Task(rule, work, writes, name, name, environment, needs, is_always_stale=True)
        )

    needed = [path for task in study.tasks if task.rule == "download" for path in task.outputs]
    for number, environment in enumerate(environments(study)):
        name = environment if environment.isidentifier() else str(number)
        needed.append(
            add(
                "prefetch_environment",
                name,
                environment,
                call(f"{JOBS}.prefetch:enter_environment"),
            )
        )
    for name, model in list(study.used_models.items()):
        if isinstance(kind := model.settings, RemoteModel) and not kind.folder:
            work = call(
                f"{JOBS}.prefetch:fetch_model",
                model=kind,
                name=name,
                description=study.description(model),
            )
            needed.append(add("prefetch_model", name, kind.needed_environment(), work))
    atlas = study.config.regions.remote_aal if study.dataset else None
    work = call(f"{JOBS}.prefetch:fetch_the_rest", atlas=atlas)
    study.tasks.append(Task("prefetch", work, {}, after=needed, is_always_stale=True))


def environments(study: Study) -> list[str]:
    return sorted({task.environment for task in study.tasks})
