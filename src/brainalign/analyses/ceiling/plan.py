"""One task for all subjects."""

from brainalign.analyses.ceiling.settings import Keys
from brainalign.study.brain import Brain
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call


def is_from_repeats(brain: Brain) -> bool:
    return brain.dataset.has_repeats and brain.study.settings(Keys).noise_ceiling != "subjects"


def plan(brain: Brain) -> None:
    study, group = brain.study, brain.group
    has_repeats = is_from_repeats(brain)
    if not (study.settings(Keys).noise_ceiling or has_repeats):
        return
    work = call(
        "brainalign.analyses.ceiling.jobs:set_beside_ceiling",
        group=group,
        alignments=[brain.alignment(subject) for subject in brain.subjects],
        scores=brain.of_subjects(brain.scores, brain.conditions),
        has_repeats=has_repeats,
        is_cross_validated=brain.is_cross_validated,
    )
    means, folder = study.table("ceiling_group"), study.output / "channels/ceiling"
    writes = {"table": study.table("ceiling"), "means": means, "folder": folder}
    needs = Needs(lambda _: 500 + (0 if has_repeats else 14 * largest_mb(*group.recordings)))
    study.add(Task("ceiling", work, writes, needs=needs))
    study.report_parts.append(
        call("brainalign.analyses.ceiling.present:present", means=means, has_repeats=has_repeats)
    )
