"""Each pair's joint fit, and what follows from it."""

from itertools import product
from pathlib import Path

from brainalign.analyses.shared.settings import Keys
from brainalign.core.feature_set import Condition, FeatureSet
from brainalign.study.brain import Brain
from brainalign.study.feature_sets import feature_pairs
from brainalign.study.task import Needs, Task, call

_JOBS, _PRESENT = "brainalign.analyses.shared.jobs", "brainalign.analyses.shared.present"
_JOINT = "_joint-"  # before a pair's name, as its model's name. No user's can start so.


def plan(brain: Brain) -> None:
    study = brain.study
    if not (pairs := feature_pairs("shared", study.settings(Keys).shared, study.models)):
        return
    for pair, sets in pairs.items():
        brain.designs.join(Condition(_JOINT + pair, "learned", 1), sets, f"shared.{pair}")

    def scored(subject: str, pair: str) -> tuple[str, str, list[tuple[FeatureSet, Path]]]:
        sets = [*pairs[pair], FeatureSet(_JOINT + pair, "learned", 0, 1)]
        return (
            subject,
            pair,
            [(features, brain.scores(subject, features.condition)) for features in sets],
        )

    results = [scored(*subject_and_pair) for subject_and_pair in product(brain.subjects, pairs)]
    work = call(f"{_JOBS}:gather_shared", results=results, group=brain.group)
    table, figure = study.add(Task("shared_table", work, {"table": study.table("shared")})), None
    for subject, pair, scores in results if brain.has_maps else []:
        work = call(
            f"{_JOBS}:write_shared_maps",
            scores=scores,
            layout=brain.layout(subject),
            dataset=study.kind,
        )
        maps = study.output / f"maps/{subject}/shared/{pair}"
        study.add(
            Task(
                "shared_maps", work, {"maps": maps}, f"{subject}/{pair}", subject, needs=Needs(500)
            )
        )
    is_implanted = brain.dataset.is_implanted
    if brain.modality.is_by_location:
        results = [
            scored(*subject_and_pair) for subject_and_pair in product(brain.sensor_subjects, pairs)
        ]
        work = call(
            f"{_PRESENT}:draw", results=results, dataset=study.kind, is_implanted=is_implanted
        )
        figure = study.figure("shared", work, 1500)
    study.report_parts.append(
        call(f"{_PRESENT}:present", table=table, figure=figure, is_implanted=is_implanted)
    )
