"""The tasks that every study of a brain has: getting its files, and checking them."""

import os
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from brainalign.core.feature_set import ModelVariant
from brainalign.core.files import File, Label
from brainalign.core.keys import only
from brainalign.datasets.dataset import Subject
from brainalign.datasets.responses import ResponseTable
from brainalign.datasets.simulated import Simulated, Simulation
from brainalign.datasets.simulation.story import STORY_FILE, TAGS_FILE
from brainalign.io.patterns import existing_file, placeholders
from brainalign.io.responses import ResponseColumns
from brainalign.models.huggingface import HuggingFace
from brainalign.models.imported import Imported
from brainalign.models.model import Model
from brainalign.models.remote import RemoteModel, Transformer
from brainalign.study.arguments import Prepared
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import megabytes
from brainalign.study.study import JOBS
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tuning import plan_tuning

# No user's model can have this name.
_SIMULATION = ModelVariant("_simulation", "learned", 10)


def plan_preparation(planner: EncodingPlan) -> None:
    study, dataset = planner.study, planner.dataset
    _plan_files(planner)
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
        if settings.table:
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


def _plan_files(planner: EncodingPlan) -> None:
    study, dataset = planner.study, planner.dataset
    files = dict.fromkeys(
        f for subject in dataset.subjects.values() for f in (*subject.words, *subject.files)
    )
    for file in files:
        if file in dataset.checksums:
            name = os.path.relpath(file, study.output / "dataset")
            study.download(file, dataset.url, name, dataset.checksums[file], "dataset.folder")
        elif dataset.advice and not os.path.exists(file):
            work = call(f"{JOBS}.download:advise", advice=dataset.advice)
            study.add(Task("absent", work, {"file": Path(file)}, Path(file).name, ""))
    if isinstance(dataset.settings, Simulation):
        _plan_simulation(planner, dataset.settings)
    if isinstance(dataset.settings, ResponseTable):
        _plan_responses(planner, dataset.settings)


def _plan_responses(planner: EncodingPlan, settings: ResponseTable) -> None:
    subjects, table = (
        list(planner.dataset.subjects.values()),
        existing_file("table", settings.table),
    )
    work = call(
        f"{JOBS}.responses:split_table",
        table=table,
        how=only(ResponseColumns, settings),
        zeros=settings.zeros,
        subjects=planner.subjects,
        imported=[
            name
            for name, model in planner.study.models.items()
            if isinstance(model.settings, Imported) and not placeholders(model.settings.source)
        ],
    )
    recordings = [Path(subject.runs[0][0]) for subject in subjects]
    needs = Needs(60 * megabytes(table), megabytes(table) / 2)
    writes = {"words": Path(subjects[0].words[0]), "recordings": recordings}
    planner.study.add(Task("responses", work, writes, "table", "table", needs=needs))  # type: ignore[arg-type]


def _plan_simulation(planner: EncodingPlan, settings: Simulation) -> None:
    study, dataset, jobs = planner.study, planner.dataset, f"{JOBS}.simulate"
    first, is_fmri = dataset.subjects[planner.subjects[0]], isinstance(settings, Simulated)
    tr = settings.tr if isinstance(settings, Simulated) else 2

    def add(name: str, work: Call, **writes: Path) -> None:
        study.add(Task("simulate", work, writes, name, name, needs=Needs(700, seconds=2)))

    tags = None if is_fmri else File(TAGS_FILE)
    work = call(f"{jobs}:time_story", story=File(STORY_FILE), tags=tags, tr=tr, dataset=study.kind)
    add("words", work, words=Path(first.words[0]))
    if isinstance(settings, Simulated):
        mask, regions = Path(first.companions["mask"][0]), Path(str(dataset.regions))
        truth = mask.with_name("planted.nii.gz")
        add("anatomy", call(f"{jobs}:plant_regions"), mask=mask, regions=regions, planted=truth)
        vectors = _simulation_embeddings(planner, settings.source)
        work = call(
            f"{jobs}:simulate_fmri",
            words=planner.stories.words,
            embeddings=vectors,
            mask=mask,
            regions=regions,
            tr=tr,
        )
    else:
        work = call(f"{jobs}:simulate_epochs", words=first.words[0], reading=dataset.reading)
    for name, subject in dataset.subjects.items():
        of_subject = Call(work.function, {**work.arguments, "subject": name, "seed": settings.seed})
        add(name, of_subject, recording=Path(subject.runs[0][0]))


def _simulation_embeddings(planner: EncodingPlan, source: str) -> Path:
    """Those of a scored model with the same settings if there is one, to embed only once."""
    settings = HuggingFace(source=source).located("dataset", tuple)
    planted = Model(_SIMULATION.model, "huggingface", settings, _SIMULATION.model)
    wanted = settings.narrowed(_SIMULATION.attention, _SIMULATION.context)
    for model in (each for each in planner.models.values() if each.kind == planted.kind):
        if model.settings.narrowed(_SIMULATION.attention, _SIMULATION.context) == wanted:
            return planner.embeddings(replace(_SIMULATION, model=model.name))
    planner.models[planted.name] = planted
    return planner.embeddings(_SIMULATION)
