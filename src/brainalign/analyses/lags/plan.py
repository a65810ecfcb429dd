"""The shifted fits of each patient, their tables and their figure."""

from pathlib import Path

from brainalign.analyses.controls.settings import PREVIOUS_WORDS
from brainalign.analyses.controls.settings import Keys as ControlKeys
from brainalign.analyses.lags.settings import Keys
from brainalign.analyses.time_shift.plan import plan_shifted, tests_every_set
from brainalign.core.errors import InputError
from brainalign.core.feature_set import Condition
from brainalign.datasets.ieeg import Ieeg
from brainalign.study.brain import Brain
from brainalign.study.feature_sets import layers_by_condition, named_or_usual
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.lags"


def plan(brain: Brain) -> None:
    study, named = brain.study, brain.study.settings(Keys).lags.for_
    if named and not brain.modality.is_by_location:
        raise InputError("lags needs an epoch for each word, from MEG, EEG or iEEG. Remove it.")
    is_usual = isinstance(brain.dataset.settings, Ieeg) and brain.modality.is_by_location
    if not (named or (named is None and is_usual)):
        return
    layers = layers_by_condition(named_or_usual("lags.for", named, study.models))
    q = study.config.significance.q

    def shifts_of(subject: str, condition: Condition) -> Path:
        if tests_every_set(study):
            return plan_shifted(brain, subject, condition)
        return plan_shifted(brain, subject, condition, layers[condition], "lags")

    shifted = brain.of_subjects(shifts_of, layers)
    controlled = brain.of_subjects(
        lambda name, condition: study.cache / f"controls/{name}/{condition}", layers
    )
    work = call(
        f"{_PACKAGE}.jobs:gather_lags",
        group=brain.group,
        scores=brain.of_subjects(brain.scores, layers),
        shifted=shifted,
        layers=layers,
        controlled={
            condition: paths for condition, paths in controlled.items() if study.makes(paths[0])
        },
    )
    tables = {"table": study.table("lags"), "electrodes": study.table("electrodes")}
    needs = Needs(lambda _: 500 + 4 * max(largest_mb(*folders) for folders in shifted.values()))
    study.add(Task("lag_tables", work, tables, needs=needs))
    figure = study.figure("lags", call(f"{_PACKAGE}.present:draw", **tables, q=q), 1500)
    has_previous = PREVIOUS_WORDS in (study.settings(ControlKeys).controls.features or [])
    study.report_parts.append(
        call(
            f"{_PACKAGE}.present:present",
            **tables,
            figure=figure,
            q=q,
            controls_previous=has_previous,
        )
    )
