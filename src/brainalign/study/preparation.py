"""The tasks that every study of a brain has: checking its files, and tuning its networks."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from brainalign.core.files import Label
from brainalign.datasets.dataset import Subject
from brainalign.models.imported import Imported
from brainalign.models.remote import RemoteModel, Transformer
from brainalign.study.arguments import Prepared
from brainalign.study.dataset_files import plan_files
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.study import JOBS
from brainalign.study.task import Needs, Task, call
from brainalign.study.tuning import plan_tuning


def plan_preparation(planner: EncodingPlan) -> None:
    study, dataset = planner.study, planner.dataset
    plan_files(planner)
    group, alignments = planner.group, [planner.alignment(subject) for subject in planner.subjects]
    unplaced = Prepared(group.subjects, group.layouts, group.recordings, group.dataset)
    work = call(
        f"{JOBS}.quality:check_quality",
        group=unplaced,
        alignments=alignments,
        files=[[Label(run[0]) for run in subject.runs] for subject in dataset.subjects.values()],
        names=[
            [Path(run[0]).name for run in subject.runs] for subject in dataset.subjects.values()
        ],
        is_bare=[
            dataset.may_be_transposed and _is_bare(subject) for subject in dataset.subjects.values()
        ],
        channels=dataset.channels,
        encoding=study.config.encoding,
        scoring=study.config.scoring,
        is_pooled=planner.is_pooled,
    )
    quality = study.add(Task("quality", work, {"table": study.table("quality")}))

    geometry = [
        [subject.companions.get(name) for name in ("mask", "labels", "mesh", "affine")]
        for subject in dataset.subjects.values()
    ]
    sources = map(study.config.regions.of_subject, planner.subjects)
    work = call(
        f"{JOBS}.regions:find_regions",
        group=unplaced,
        sources=[
            replace(source, channels=source.channels or dataset.regions) for source in sources
        ],
        channels=dataset.channels,
        space=dataset.space,
        shares_geometry=any(geometry[0]) and all(other == geometry[0] for other in geometry),
    )
    writes = {"folder": group.regions, "table": study.table("regions")}
    study.add(Task("regions", work, writes, needs=Needs(1000), after=[quality]))

    work = call(
        f"{JOBS}.check:draw_coverage",
        group=unplaced,
        words=planner.stories.words,
        alignments=alignments,
    )
    plots = Task("check_plots", work, {"folder": study.output / "check"}, needs=Needs(500))
    study.checks += [study.add(plots), group.regions]
    for variant in planner.variants:
        planner.selection(variant)
        settings = study.models[variant.model].settings
        if isinstance(settings, Imported) or settings.read_columns():
            study.checks += {
                planner.features(subject, variant): None for subject in planner.subjects
            }
    for model in (model for model in study.models.values() if model.tuning):
        plan_tuning(planner, model)
    _plan_first_words(planner)
    _plan_model_tables(planner)


def _plan_first_words(planner: EncodingPlan) -> None:
    study, models, descriptions = planner.study, {}, {}
    for name, model in study.models.items():
        if model.settings.reads() != "words" or model.tuning:
            continue
        if isinstance(model.settings, RemoteModel):
            models[name] = model.settings.narrowed("learned", 1)
        if isinstance(model.settings, Transformer):
            descriptions[name] = study.description(model)
    if models:
        work = call(
            f"{JOBS}.first_words:read_first_words",
            words=planner.stories.words,
            models=models,
            descriptions=descriptions,
        )
        writes = {"readings": study.cache / "first_words.json"}
        environment = "torch" if descriptions else "analysis"
        task = Task("first_words", work, writes, environment=environment, needs=Needs(1000))
        study.checks.append(study.add(task))


def _is_bare(subject: Subject) -> bool:
    return len(subject.files) == 1 and not (subject.has_maps or subject.timing.runs)


def _plan_model_tables(planner: EncodingPlan) -> None:
    study, rows = planner.study, defaultdict(list)
    for variant in planner.variants:
        settings = study.models[variant.model].settings
        if settings.table and (settings.reads_phrases or not settings.phrases):
            rows[settings.table].append((variant, settings, planner.embeddings(variant)))
    for name, of_table in rows.items():
        work = call(
            f"{JOBS}.words:summarise",
            words=planner.stories.words,
            rows=of_table,
            dataset=study.kind,
        )
        study.add(Task("model_table", work, {"table": study.table(name)}, name))
    if chosen := [c for c in planner.embedded if planner.designs.reduction(c).components == "auto"]:
        work = call(
            f"{JOBS}.design:list_components",
            subjects=planner.subjects,
            designs=planner.of_subjects(planner.designs.of, chosen),
            dataset=study.kind,
        )
        study.add(Task("model_table", work, {"table": study.table("components")}, "components"))
