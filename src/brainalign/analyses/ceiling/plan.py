"""One task for all subjects."""

from dataclasses import dataclass
from typing import Literal

from brainalign.core.keys import key
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call


@dataclass(frozen=True, kw_only=True)
class Keys:
    noise_ceiling: Literal["subjects"] | bool = key(
        False,
        "`true` sets every r beside that of a perfect model of the subjects' shared signal.",
        more="Recordings with repeats get the ceiling of those instead, unless this is `subjects`. "
        "See [the noise ceiling](comparing.md#the-noise-ceiling).",
    )


def is_from_repeats(planner: EncodingPlan) -> bool:
    return planner.dataset.has_repeats and planner.study.settings(Keys).noise_ceiling != "subjects"


def plan(planner: EncodingPlan) -> None:
    study, group = planner.study, planner.group
    has_repeats = is_from_repeats(planner)
    if not (study.settings(Keys).noise_ceiling or has_repeats):
        return
    work = call(
        "brainalign.analyses.ceiling.jobs:set_beside_ceiling",
        group=group,
        alignments=[planner.alignment(subject) for subject in planner.subjects],
        scores=planner.of_subjects(planner.scores, planner.variants),
        has_repeats=has_repeats,
        is_cross_validated=planner.is_cross_validated,
    )
    means, folder = study.table("ceiling_group"), study.output / "channels/ceiling"
    writes = {"table": study.table("ceiling"), "means": means, "folder": folder}
    needs = Needs(lambda _: 500 + (0 if has_repeats else 14 * largest_mb(*group.recordings)))
    study.add(Task("ceiling", work, writes, needs=needs))
    study.report_parts.append(
        call("brainalign.analyses.ceiling.present:present", means=means, has_repeats=has_repeats)
    )
