"""The tasks that follow the scores in every study."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, product
from pathlib import Path
from typing import Any

from brainalign.analyses.accuracy.facts import Facts, Significant, reduction_text
from brainalign.analyses.time_shift.plan import named_sets, plan_shifted, tests_every_set
from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant
from brainalign.core.keys import as_config
from brainalign.core.spelling import listed, suggestion
from brainalign.io.formats.suffixes import CIFTI, GIFTI, is_format
from brainalign.io.regions.sources import RegionKeys
from brainalign.models.kind import ModelKind
from brainalign.models.model import Model
from brainalign.models.text import FULL
from brainalign.study.encoding_plan import POOLED, EncodingPlan
from brainalign.study.sizes import largest_mb, megabytes
from brainalign.study.task import Needs, Task, call

_JOBS, _FIGURES = "brainalign.analyses.accuracy.jobs", "brainalign.analyses.accuracy.figures"
_FSAVERAGE = ("fsaverage", "fsaverage5", "fsaverage6", "fsaverage7")


def plan(planner: EncodingPlan) -> None:
    study, group = planner.study, planner.group
    _check_figure_settings(planner)
    scores = planner.of_subjects(planner.scores, planner.variants)
    tests = [study.table(name) for name in ("time_shift", "time_shift_group")]
    work = call(
        f"{_JOBS}:gather_scores",
        group=group,
        scores=scores,
        thresholds=planner.of_subjects(partial(thresholds, planner), planner.variants),
        tests=tests if tests_every_set(study) or named_sets(study) else None,
        is_cross_validated=planner.is_cross_validated,
    )
    tables = {name: study.table(name) for name in ("scores", "group", "penalties")}
    writes = {"table": tables["scores"], "means": tables["group"], "penalties": tables["penalties"]}
    n_rows = len(planner.subjects) * sum(map(planner.n_fits, planner.variants))
    study.add(Task("tables", work, writes, needs=Needs(200 + n_rows / 20, seconds=n_rows / 1000)))
    if planner.has_maps:
        _plan_maps(planner)
    sensors = _plan_sensors(planner) if planner.modality.is_by_location else []
    tables |= {
        name: study.table(name) for name in ("quality", "regions", "sensors")[: 2 + bool(sensors)]
    }
    models = [model.settings for model in study.models.values()]
    present = call(
        "brainalign.analyses.accuracy.present:present",
        tables=tables,
        sensor_figures=sensors,
        figures=_plan_figures(planner, scores),
        scores=scores,
        embeddings=[planner.features(planner.subjects[0], variant) for variant in planner.embedded],
        config=replace(study.config, device="auto", dataset=None, models={}, regions=RegionKeys()),
        facts=Facts(
            planner.dataset.settings.data_name(),
            [*planner.dataset.settings.methods_details(), *_region_sentences(study.config.regions)],
            [text for model in study.models.values() for text in _model_sentences(model)],
            [*planner.dataset.settings.references, *chain(*(kind.citations() for kind in models))],
            _searchlight(planner),
            planner.modality,
            has_vectors=any(map(_is_reduced_as_usual, models)),
            has_texts=bool(planner.dataset.subjects[planner.subjects[0]].timing.texts[1:]),
            is_pooled=planner.is_pooled,
            is_implanted=planner.dataset.is_implanted,
        ),
    )
    study.report_parts.append(present)


def thresholds(planner: EncodingPlan, subject: str, variant: ModelVariant) -> Path:
    study, name = planner.study, f"{subject}/{variant}"
    if study.makes(path := study.cache / f"significance/{name}"):
        return path
    q, needs = study.config.significance.q, Needs(seconds=0.02)
    if not tests_every_set(study):
        work = call(f"{_JOBS}:threshold", scores=planner.scores(subject, variant), q=q)
    elif planner.is_pooled and subject == POOLED:
        shifted = [plan_shifted(planner, subject, variant) for subject in planner.subjects]
        work = call(
            f"{_JOBS}:apply_pooled_test", shifted=shifted, layouts=planner.group.layouts, q=q
        )
        needs = Needs(lambda _: 10 * largest_mb(*shifted), 0.5)
    else:
        work = call(f"{_JOBS}:apply_test", shifted=plan_shifted(planner, subject, variant), q=q)
    return study.add(Task("significance", work, {"significance": path}, name, subject, needs=needs))


def significant(
    planner: EncodingPlan, variants: Sequence[ModelVariant], subjects: Sequence[str] = ()
) -> Significant:
    """subjects: all, unless they are listed."""
    names = subjects or planner.subjects
    has_group = planner.has_maps and len(names) > 1
    return Significant(
        {variant: [thresholds(planner, name, variant) for name in names] for variant in variants},
        {variant: [_of_group(planner, variant)] for variant in variants if has_group},
    )


def _of_group(planner: EncodingPlan, variant: ModelVariant) -> Path:
    return planner.study.cache / f"group_significance/{variant}"


def _plan_maps(planner: EncodingPlan) -> None:
    study = planner.study
    common = {"dataset": study.kind, "q": study.config.significance.q}
    for variant in planner.variants:
        needs = Needs(500, seconds=0.02 * planner.n_fits(variant))
        for subject in planner.subjects:
            work = call(
                f"{_JOBS}:write_maps",
                scores=planner.scores(subject, variant),
                significance=thresholds(planner, subject, variant),
                layout=planner.layout(subject),
                **common,
            )
            name = f"{subject}/{variant}"
            study.add(
                Task(
                    "maps",
                    work,
                    {"maps": study.output / f"maps/{name}"},
                    name,
                    subject,
                    needs=needs,
                )
            )
        if len(planner.subjects) > 1:
            scores = [planner.scores(subject, variant) for subject in planner.subjects]
            tested = planner.subjects if tests_every_set(study) else []
            shifted = [plan_shifted(planner, subject, variant) for subject in tested]
            work = call(
                f"{_JOBS}:write_group_maps",
                scores=scores,
                shifted=shifted,
                group=planner.group,
                q=common["q"],
            )
            name = f"{variant.model}/{variant.attention}_context-{variant.context}"
            needs = Needs(1000 + 30 * len(scores), needs.seconds + 0.1 * len(scores))
            study.add(
                Task(
                    "group_maps",
                    work,
                    {
                        "maps": study.output / f"maps/group/{name}",
                        "significance": _of_group(planner, variant),
                    },
                    name,
                    "",
                    needs=needs,
                )
            )


def _plan_sensors(planner: EncodingPlan) -> list[list[Path]]:
    """Returns the files of each condition's figure."""
    study = planner.study

    def results(variants: Sequence[ModelVariant]) -> list[tuple[str, ModelVariant, Path, Path]]:
        return [
            (
                subject,
                variant,
                planner.scores(subject, variant),
                thresholds(planner, subject, variant),
            )
            for subject, variant in product(planner.sensor_subjects, variants)
        ]

    every = results(planner.variants)
    work = call(f"{_JOBS}:gather_sensors", results=every, dataset=study.kind)
    needs = Needs(lambda _: 60 * megabytes(*(result[2] for result in every)))
    study.add(Task("sensor_table", work, {"table": study.table("sensors")}, needs=needs))
    common = {"dataset": study.kind, "is_implanted": planner.dataset.is_implanted}
    return [
        study.figure(
            f"sensors/{variant}",
            call(f"{_FIGURES}:draw_sensors", results=results([variant]), **common),
            1500,
        )
        for variant in planner.variants
    ]


def _plan_figures(
    planner: EncodingPlan, scores: Mapping[ModelVariant, Sequence[Path]]
) -> dict[str, list[Path]]:
    """Those that the config can fill. Each gets only the keys that it follows."""
    study, figure_keys = planner.study, planner.study.config.figures
    models = study.models.values()
    can_compare = any(model.scores(0) for model in models if not model.settings.first_layer)
    companions = planner.dataset.subjects[planner.subjects[0]].companions
    has_voxels = planner.has_maps or "neighbourhoods" in companions
    means = {"means": study.table("group")}
    curves = {**means, "voxels": figure_keys.voxels}
    chosen = {**means, "layer": figure_keys.layer, "context": figure_keys.context}
    classed: dict[str, Any] = {**chosen, "group": planner.group, "scores": scores}
    classed["threshold"] = figure_keys.threshold
    classed["significance"] = significant(planner, list(scores))
    classed["test"] = study.config.significance.test_name
    wanted: dict[str, dict[str, Any]] = {}
    if can_compare and can_draw_brain(planner):
        wanted["word_vs_context"] = {**classed, "subject": figure_keys.subject}
    if can_compare and has_voxels:
        wanted["explained_by_region"] = {**classed, "regions": figure_keys.regions}
    if not planner.modality.is_by_location and (
        "labels" in companions or not (has_voxels and can_compare)
    ):
        wanted["regions"] = {**chosen, "regions": figure_keys.regions}
    wanted["layer_by_context"] = curves
    if any(model.contexts[1:] for model in study.models.values()):
        wanted["accuracy_by_context"] = curves
    if any(model.scores(1) for model in models):
        wanted["change_from_layer_1"] = {
            "scores": study.table("scores"),
            "voxels": figure_keys.voxels,
        }
    return {
        name: study.figure(
            name,
            call(f"{_FIGURES}:draw_{name}", **arguments),
            2500 if "scores" in arguments else 500,
        )
        for name, arguments in wanted.items()
    }


def can_draw_brain(planner: EncodingPlan) -> bool:
    """Any volume can be drawn, but of surfaces only those that hold fsaverage5."""
    first = planner.dataset.subjects[planner.subjects[0]]
    is_standard = planner.dataset.space in _FSAVERAGE and bool(first.hemispheres)
    return planner.has_maps and (is_standard or not is_format(first.runs[0][0], GIFTI + CIFTI))


def _searchlight(planner: EncodingPlan) -> str:
    subject = planner.dataset.subjects[planner.subjects[0]]
    keys, first = subject.companions.keys(), subject.runs[0][0]
    if planner.modality.is_by_location:
        return "the sensors of each location in each time bin"
    if "neighbourhoods" in keys:
        return "searchlights given with the data"
    if "mesh" in keys:
        return "searchlights of two rings on the cortical mesh"
    if planner.has_maps and "labels" not in keys and not is_format(first, GIFTI + CIFTI):
        return f"spherical searchlights of {planner.study.config.scoring.radius:g} mm radius"
    return "each channel alone"


def _region_sentences(regions: RegionKeys) -> Iterator[str]:
    if regions.labels:
        yield f"Regions were taken from the atlas {Path(regions.labels).name}."
    if regions.masks:
        yield f"The regions {listed(regions.masks)} were given as masks."


def _is_reduced_as_usual(settings: ModelKind) -> bool:
    return "components" not in settings.without and settings.components == "inherit"


def _model_sentences(model: Model) -> list[str]:
    settings = as_config(model.settings)
    what = model.settings.methods.format(**settings)
    if settings.get("untrained"):
        what += ", with random weights"
    if settings.get("adapters"):
        what += ", after tuning" if model.tuning else ", with low-rank adapters"
    if (contexts := settings.get("contexts")) and (unit := model.settings.context_unit()):
        lengths = listed("all preceding" if context == FULL else context for context in contexts)
        what += f", at contexts of {lengths} {unit}{'s' * (contexts != [1])}"
    count = model.settings.components
    reduced = [] if count == "inherit" else [f"For this model, {reduction_text(count)}."]
    return [
        f"The features called {model.name} were {what}.",
        *model.settings.methods_details(),
        *reduced,
    ]


def _check_figure_settings(planner: EncodingPlan) -> None:
    figure_keys = planner.study.config.figures
    named = [("subject", figure_keys.subject, planner.subjects)] if figure_keys.subject else []
    for setting, given in (("layer", figure_keys.layer), ("context", figure_keys.context)):
        if isinstance(given, Mapping):
            named += [(setting, name, list(planner.study.models)) for name in given]
    for setting, name, known in named:
        if name not in known:
            raise InputError(
                f"figures.{setting}: {name} is not analysed. {suggestion(name, known)}"
            )
