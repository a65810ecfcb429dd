"""The shifted fits of each patient, their tables and their figure."""

from dataclasses import dataclass
from pathlib import Path

from brainalign.analyses.controls.settings import PREVIOUS_WORDS
from brainalign.analyses.controls.settings import Keys as ControlKeys
from brainalign.analyses.time_shift.plan import plan_shifted, tests_every_set
from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant, NamedSet
from brainalign.core.keys import key
from brainalign.datasets.ieeg import Ieeg
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import layers_by_variant, named_or_usual
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.lags"


@dataclass(frozen=True, kw_only=True)
class Lags:
    for_: list[NamedSet] | None = key(
        None,
        "A list of the feature sets to test. `[]` leaves the test out.",
        unset="with `ieeg`, each model's middle layer",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    lags: Lags = key(
        {},
        "Each electrode's r by its lag from the word's onset, with a test over all lags.",
        more="It follows `significance.shifts` and `significance.q`. See [iEEG](ieeg.md).",
    )


def plan(planner: EncodingPlan) -> None:
    study, named = planner.study, planner.study.settings(Keys).lags.for_
    if named and not planner.modality.is_by_location:
        raise InputError("lags needs an epoch for each word, from MEG, EEG or iEEG. Remove it.")
    is_usual = isinstance(planner.dataset.settings, Ieeg) and planner.modality.is_by_location
    if not (named or (named is None and is_usual)):
        return
    layers = layers_by_variant(named_or_usual("lags.for", named, study.models))
    q = study.config.significance.q

    def shifts_of(subject: str, variant: ModelVariant) -> Path:
        if tests_every_set(study):
            return plan_shifted(planner, subject, variant)
        return plan_shifted(planner, subject, variant, layers[variant], "lags")

    shifted = planner.of_subjects(shifts_of, layers)
    controlled = planner.of_subjects(
        lambda name, variant: study.cache / f"controls/{name}/{variant}", layers
    )
    work = call(
        f"{_PACKAGE}.jobs:gather_lags",
        group=planner.group,
        scores=planner.of_subjects(planner.scores, layers),
        shifted=shifted,
        layers=layers,
        controlled={
            variant: paths for variant, paths in controlled.items() if study.makes(paths[0])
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
