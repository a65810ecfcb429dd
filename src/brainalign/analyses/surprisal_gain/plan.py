"""One task for all readers, responses and models of surprisal."""

from brainalign.analyses.surprisal_gain.settings import Keys, SurprisalGain
from brainalign.core.errors import InputError
from brainalign.datasets.responses import ResponseTable
from brainalign.models.surprisal import Surprisal
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.surprisal_gain"


def plan(planner: EncodingPlan) -> None:
    study, subjects, table = planner.study, planner.dataset.subjects, planner.dataset.settings
    settings = study.settings(Keys).surprisal_gain
    scored = [
        variant
        for variant in planner.variants
        if isinstance(study.models[variant.model].settings, Surprisal)
    ]
    if not (scored and isinstance(table, ResponseTable)):
        if settings != SurprisalGain():
            raise InputError(
                "surprisal_gain needs a data set of kind responses, and a model of kind surprisal."
            )
        return
    work = call(
        f"{_PACKAGE}.jobs:gather_gains",
        words=subjects[planner.subjects[0]].words[0],
        recordings={name: subject.runs[0][0] for name, subject in subjects.items()},
        responses=table.responses,
        surprisals={variant: planner.embeddings(variant) for variant in scored},
        alignment=planner.alignment(planner.subjects[0]),
        settings=settings,
        dataset=study.kind,
    )
    tables = {"table": study.table("surprisal_gain"), "means": study.table("surprisal_gain_group")}
    study.add(Task("surprisal_gain", work, tables, needs=Needs(700, seconds=len(subjects) / 10)))
    study.report_parts.append(
        call(f"{_PACKAGE}.present:present", means=tables["means"], settings=settings)
    )
