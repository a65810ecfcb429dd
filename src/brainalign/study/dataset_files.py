"""The tasks that supply a data set's files: downloading, converting, splitting or simulating."""

import os
from dataclasses import replace
from pathlib import Path

from brainalign.core.feature_set import ModelVariant
from brainalign.core.files import File
from brainalign.core.keys import only
from brainalign.datasets.responses import ResponseTable
from brainalign.datasets.simulated import Simulated, Simulation
from brainalign.datasets.simulation.story import STORY_FILE, TAGS_FILE
from brainalign.datasets.trials import Trials
from brainalign.io.patterns import existing_file, placeholders
from brainalign.io.responses import ResponseColumns
from brainalign.io.trials import TrialColumns
from brainalign.models.huggingface import HuggingFace
from brainalign.models.imported import Imported
from brainalign.models.model import Model
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import megabytes
from brainalign.study.study import JOBS, Study
from brainalign.study.task import Call, Needs, Task, call

# No user's model can have this name.
_SIMULATION = ModelVariant("_simulation", "learned", 10)


def plan_files(planner: EncodingPlan) -> None:
    study, dataset, settings = planner.study, planner.dataset, planner.dataset.settings
    files = [f for subject in dataset.subjects.values() for f in (*subject.words, *subject.files)]
    read = {*files, *(step.source for step in dataset.conversions), getattr(settings, "table", "")}
    checksums = {
        os.path.relpath(file, study.output / "dataset"): sha256
        for file, sha256 in dataset.checksums.items()
        if file in read
    }
    study.download("dataset", checksums, dataset.url, "dataset.folder")
    if settings.public:
        study.credits[settings.public.name] = settings.public.credit
    for step in dataset.conversions:
        work = call(step.function, source=step.source, sha256=step.sha256)
        name = os.path.relpath(step.outputs[0], study.output / "dataset")
        study.add(Task("convert", work, {"outputs": list(map(Path, step.outputs))}, name, ""))
    for file in dict.fromkeys(files) if dataset.advice else []:
        if not os.path.exists(file):
            work = call(f"{JOBS}.download:advise", advice=dataset.advice)
            study.add(Task("absent", work, {"file": Path(file)}, Path(file).name, ""))
    if isinstance(settings, Simulation):
        _plan_simulation(planner, settings)
    if isinstance(settings, ResponseTable):
        _plan_responses(planner, settings)
    if isinstance(settings, Trials):
        _plan_trials(planner, settings)


def _plan_responses(planner: EncodingPlan, settings: ResponseTable) -> None:
    study, subjects = planner.study, list(planner.dataset.subjects.values())
    table = existing_file("table", settings.table, study.makers)
    work = call(
        f"{JOBS}.responses:split_table",
        table=table,
        how=only(ResponseColumns, settings),
        zeros=settings.zeros,
        subjects=planner.subjects,
        imported=_imported(study),
    )
    words, recordings = Path(subjects[0].words[0]), [Path(each.runs[0][0]) for each in subjects]
    needs = Needs(lambda _: 60 * megabytes(table), megabytes(table) / 2)
    writes = {"words": words, "recordings": recordings}
    study.add(Task("responses", work, writes, "table", "table", needs=needs))  # type: ignore[arg-type]


def _plan_trials(planner: EncodingPlan, settings: Trials) -> None:
    study, subjects = planner.study, list(planner.dataset.subjects.values())
    work = call(
        f"{JOBS}.trials:split_trials",
        tables=settings.tables,
        how=only(TrialColumns, settings),
        subjects=planner.subjects,
        imported=_imported(study),
    )
    rows = [Path(subject.companions["trials"][0]) for subject in subjects]
    needs = Needs(lambda _: 60 * megabytes(*settings.tables.values()))
    writes = {"words": Path(subjects[0].words[0]), "rows": rows}
    study.add(Task("responses", work, writes, "table", "table", needs=needs))  # type: ignore[arg-type]


def _imported(study: Study) -> list[str]:
    """The models whose files follow the rows of the table."""
    return [
        name
        for name, model in study.models.items()
        if isinstance(model.settings, Imported) and not placeholders(model.settings.source)
    ]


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
