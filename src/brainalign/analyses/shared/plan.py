"""Each pair's joint fit, and what follows from it."""

from dataclasses import dataclass
from itertools import product
from pathlib import Path

from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.core.keys import key
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import NamedPairs, feature_pairs
from brainalign.study.task import Needs, Task, call

_JOBS, _PRESENT = "brainalign.analyses.shared.jobs", "brainalign.analyses.shared.present"
_JOINT = "_joint-"  # before a pair's name, as its model's name. No user's can start so.


@dataclass(frozen=True, kw_only=True)
class Keys:
    shared: NamedPairs = key(
        {},
        "Pairs of feature sets whose shared accuracy to compute, each under a name of your choice.",
        more="[Method](method.md#shared-accuracy) defines it.\n"
        "\n"
        "```yaml\n"
        "models:\n"
        "  bert: {source: google-bert/bert-base-uncased}\n"
        "  word_length: {kind: properties, properties: [length]}\n"
        "shared:\n"
        "  length: [{model: bert, layer: 0}, word_length]\n"
        "  depth: [{model: bert, layer: 2, context: 10}, {model: bert, layer: 7, "
        "context: 10}]\n"
        "```",
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    if not (pairs := feature_pairs("shared", study.settings(Keys).shared, study.models)):
        return
    for pair, sets in pairs.items():
        planner.designs.join(ModelVariant(_JOINT + pair, "learned", 1), sets, f"shared.{pair}")

    def scored(subject: str, pair: str) -> tuple[str, str, list[tuple[FeatureSet, Path]]]:
        sets = [*pairs[pair], FeatureSet(_JOINT + pair, "learned", 0, 1)]
        return (
            subject,
            pair,
            [(features, planner.scores(subject, features.variant)) for features in sets],
        )

    results = [scored(*subject_and_pair) for subject_and_pair in product(planner.subjects, pairs)]
    work = call(f"{_JOBS}:gather_shared", results=results, group=planner.group)
    table, figure = study.add(Task("shared_table", work, {"table": study.table("shared")})), None
    for subject, pair, scores in results if planner.has_maps else []:
        work = call(
            f"{_JOBS}:write_shared_maps",
            scores=scores,
            layout=planner.layout(subject),
            dataset=study.kind,
        )
        maps = study.output / f"maps/{subject}/shared/{pair}"
        study.add(
            Task(
                "shared_maps", work, {"maps": maps}, f"{subject}/{pair}", subject, needs=Needs(500)
            )
        )
    is_implanted = planner.dataset.is_implanted
    if planner.modality.is_by_location:
        results = [
            scored(*subject_and_pair)
            for subject_and_pair in product(planner.sensor_subjects, pairs)
        ]
        work = call(
            f"{_PRESENT}:draw", results=results, dataset=study.kind, is_implanted=is_implanted
        )
        figure = study.figure("shared", work, 1500)
    study.report_parts.append(
        call(f"{_PRESENT}:present", table=table, figure=figure, is_implanted=is_implanted)
    )
