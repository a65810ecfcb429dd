"""Each subject's kernels, and their figure."""

from pathlib import Path

from brainalign.analyses.kernels.settings import Keys
from brainalign.core.errors import InputError
from brainalign.core.feature_set import Condition
from brainalign.core.keys import only
from brainalign.encoding.settings import Search
from brainalign.study.brain import Brain
from brainalign.study.feature_sets import layers_by_condition, named_or_usual
from brainalign.study.sizes import fit_mb, fit_seconds
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.kernels"


def plan(brain: Brain) -> None:
    study, named = brain.study, brain.study.settings(Keys).kernels.for_
    if named and not brain.modality.has_kernels:
        raise InputError("kernels needs dataset.continuous, for MEG, EEG or iEEG. Remove it.")
    if named == [] or not brain.modality.has_kernels:
        return
    layers = layers_by_condition(named_or_usual("kernels.for", named, study.models))
    search = only(Search, study.config.encoding)

    def kernels(subject: str, condition: Condition) -> Path:
        recording, designs = brain.recording(subject), brain.designs.of(subject, condition)
        work = call(
            f"{_PACKAGE}.jobs:fit_kernels",
            recording=recording,
            designs=designs,
            alignment=brain.alignment(subject),
            layers=layers[condition],
            search=search,
        )
        needs = Needs(
            lambda threads: fit_mb(recording, designs, search, threads),
            2,
            lambda: fit_seconds(recording, designs),
            can_use_gpu=True,
        )
        writes = {"kernels": study.cache / (name := f"kernels/{subject}/{condition}")}
        return study.add(Task("kernels", work, writes, name, subject, "torch", needs))

    work = call(
        f"{_PACKAGE}.present:draw",
        group=brain.group,
        kernels=brain.of_subjects(kernels, layers),
        scores=brain.of_subjects(brain.scores, layers),
        subject=study.config.figures.subject or brain.subjects[0],
    )
    figure = study.figure("kernels", work, 500 + 100 * len(brain.subjects) * len(layers))
    study.report_parts.append(call(f"{_PACKAGE}.present:present", figure=figure))
