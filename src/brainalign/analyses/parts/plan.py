"""One task for all joined models."""

from brainalign.study.brain import Brain
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.parts"


def plan(brain: Brain) -> None:
    study, parts = (
        brain.study,
        {condition: brain.designs.parts(condition) for condition in brain.conditions},
    )
    if not (parts := {condition: sets for condition, sets in parts.items() if sets}):
        return
    fits = brain.of_subjects(brain.fits, parts)
    work = call(f"{_PACKAGE}.jobs:gather_parts", group=brain.group, fits=fits, parts=parts)
    work = study.in_own_units(work)
    writes = {"table": study.table("parts"), "means": study.table("parts_group")}
    needs = Needs(lambda _: 300 + max(largest_mb(*folders) for folders in fits.values()))
    study.add(Task("parts", work, writes, needs=needs))
    study.report_parts.append(call(f"{_PACKAGE}.present:present", means=writes["means"]))
