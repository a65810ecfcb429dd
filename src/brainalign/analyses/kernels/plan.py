"""Each subject's kernels, and their figure."""

from dataclasses import dataclass
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant, NamedSet
from brainalign.core.keys import key, only
from brainalign.encoding.settings import Search
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import layers_by_variant, named_or_usual
from brainalign.study.sizes import fit_mb, fit_seconds
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.kernels"


@dataclass(frozen=True, kw_only=True)
class Kernels:
    for_: list[NamedSet] | None = key(
        None,
        "A list of the feature sets whose kernels are drawn. `[]` draws none.",
        unset="each model's middle layer",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    kernels: Kernels = key(
        {},
        "The weights by delay of a continuous recording's fit.",
        more="See [TRF](meg.md#temporal-response-functions-trf).",
    )


def plan(planner: EncodingPlan) -> None:
    study, named = planner.study, planner.study.settings(Keys).kernels.for_
    if named and not planner.modality.has_kernels:
        raise InputError("kernels needs dataset.continuous, for MEG, EEG or iEEG. Remove it.")
    if named == [] or not planner.modality.has_kernels:
        return
    layers = layers_by_variant(named_or_usual("kernels.for", named, study.models))
    search = only(Search, study.config.encoding)

    def kernels(subject: str, variant: ModelVariant) -> Path:
        recording, designs = planner.recording(subject), planner.designs.of(subject, variant)
        work = call(
            f"{_PACKAGE}.jobs:fit_kernels",
            recording=recording,
            designs=designs,
            alignment=planner.alignment(subject),
            layers=layers[variant],
            search=search,
        )
        needs = Needs(
            lambda threads: fit_mb(recording, designs, search, threads),
            2,
            lambda: fit_seconds(recording, designs),
            can_use_gpu=True,
        )
        writes = {"kernels": study.cache / (name := f"kernels/{subject}/{variant}")}
        return study.add(Task("kernels", work, writes, name, subject, "torch", needs))

    work = call(
        f"{_PACKAGE}.present:draw",
        group=planner.group,
        kernels=planner.of_subjects(kernels, layers),
        scores=planner.of_subjects(planner.scores, layers),
        subject=study.config.figures.subject or planner.subjects[0],
    )
    figure = study.figure("kernels", work, 500 + 100 * len(planner.subjects) * len(layers))
    study.report_parts.append(call(f"{_PACKAGE}.present:present", figure=figure))
