"""A fit for each number of training runs, which is scored as any other is."""

from dataclasses import replace
from pathlib import Path

from brainalign.analyses.learning_curve.settings import Keys, LearningCurve
from brainalign.core.errors import InputError
from brainalign.core.feature_set import Condition, FeatureSet
from brainalign.study.brain import Brain
from brainalign.study.feature_sets import feature_set, layers_by_condition, usual_set
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.learning_curve"


def plan(brain: Brain) -> None:
    study = brain.study
    if not (settings := study.settings(Keys).learning_curve):
        return
    if not study.config.encoding.test_runs:
        raise InputError("learning_curve needs encoding.test_runs. Name the runs to test on.")
    layers = layers_by_condition(_sets(brain, settings))

    def points(subject: str, condition: Condition) -> dict[int, Path]:
        described = brain.dataset.subjects[subject]
        n_runs = len(described.timing.texts or described.timing.runs or described.runs)
        most = n_runs - len(brain.stories.foldings[subject].held_out)
        scores = {}
        for count in sorted(count for count in settings.runs if count < most):
            name = replace(condition, model=f"_first-{count}-runs-{condition.model}")
            brain.designs.shorten(name, condition, layers[condition], count)
            scores[count] = brain.scores(subject, name)
        return scores | {most: brain.scores(subject, condition)}

    work = call(
        f"{_PACKAGE}.jobs:gather_curves",
        group=brain.group,
        alignments=list(map(brain.alignment, brain.subjects)),
        layers=layers,
        scores={
            condition: [points(subject, condition) for subject in brain.subjects]
            for condition in layers
        },
    )
    writes = {"table": study.table("learning_curve"), "means": study.table("learning_curve_group")}
    study.add(Task("learning_curve", work, writes, needs=Needs(300)))
    work = call(
        f"{_PACKAGE}.present:draw", table=writes["table"], voxels=study.config.figures.voxels
    )
    figure = study.figure("learning_curve", work)
    study.report_parts.append(
        call(f"{_PACKAGE}.present:present", means=writes["means"], figure=figure)
    )


def _sets(brain: Brain, settings: LearningCurve) -> list[FeatureSet]:
    models = brain.study.models
    if not settings.for_:
        return [usual_set(model) for model in models.values() if model.kind != "joined"]
    sets = [feature_set("learning_curve.for", named, models) for named in settings.for_]
    for features in sets:
        if brain.designs.parts(features.condition):
            raise InputError(
                f"learning_curve.for: {features.model} is a joined model. Name its parts."
            )
    return sets
