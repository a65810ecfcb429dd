"""A fit for each number of training runs, which is scored as any other is."""

from dataclasses import dataclass, replace
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, ModelVariant, NamedSet
from brainalign.core.keys import Count, Distinct, Some, key
from brainalign.core.validation import true_as_defaults
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import feature_set, layers_by_variant, usual_set
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.learning_curve"


@dataclass(frozen=True, kw_only=True)
class LearningCurve:
    runs: Distinct[Count] = key(
        [1, 2, 5, 10, 20, 50],
        "A list of the numbers of training runs to try, beside all of them.",
        more="Each fit takes the first so many. Numbers beyond a subject's runs are left out.",
    )
    for_: Some[NamedSet] | None = key(
        None, "A list of the feature sets to fit. `null` is each model's middle layer."
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    learning_curve: LearningCurve | None = key(
        None,
        "How r on the test runs grows with the number of training runs. `true` takes the defaults.",
        more="It needs `encoding.test_runs`. See [the curve](stories.md#the-learning-curve).",
        short_form=true_as_defaults,
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    if not (settings := study.settings(Keys).learning_curve):
        return
    if not study.config.encoding.test_runs:
        raise InputError("learning_curve needs encoding.test_runs. Name the runs to test on.")
    if planner.modality.has_trials:
        raise InputError(
            "learning_curve counts runs in time. For trials, vary encoding.train_runs."
        )
    layers = layers_by_variant(_sets(planner, settings))

    def points(subject: str, variant: ModelVariant) -> dict[int, Path]:
        described = planner.dataset.subjects[subject]
        n_runs = len(described.timing.texts or described.timing.runs or described.runs)
        folding = planner.stories.foldings[subject]
        most = len(folding.trained) or n_runs - len(folding.held_out)
        scores = {}
        for count in sorted(count for count in settings.runs if count < most):
            name = replace(variant, model=f"_first-{count}-runs-{variant.model}")
            planner.designs.shorten(name, variant, layers[variant], count)
            scores[count] = planner.scores(subject, name)
        return scores | {most: planner.scores(subject, variant)}

    work = call(
        f"{_PACKAGE}.jobs:gather_curves",
        group=planner.group,
        alignments=list(map(planner.alignment, planner.subjects)),
        layers=layers,
        scores={
            variant: [points(subject, variant) for subject in planner.subjects]
            for variant in layers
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


def _sets(planner: EncodingPlan, settings: LearningCurve) -> list[FeatureSet]:
    models = planner.study.models
    if not settings.for_:
        return [usual_set(m) for m in models.values() if m.settings.has_vectors and not m.tuning]
    sets = [feature_set("learning_curve.for", named, models) for named in settings.for_]
    for features in sets:
        if not (model := models[features.model]).settings.has_vectors:
            raise InputError(
                f"learning_curve.for: {model.name} is a {model.kind} model. Name its parts."
            )
        if models[features.model].tuning:
            raise InputError(
                f"learning_curve.for: {features.model} is tuned on all training runs. Remove it."
            )
    return sets
