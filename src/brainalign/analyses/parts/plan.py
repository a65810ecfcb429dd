"""One task for all joined models."""

from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.parts"


def plan(planner: EncodingPlan) -> None:
    study, parts = (
        planner.study,
        {variant: planner.designs.parts(variant) for variant in planner.variants},
    )
    if not (parts := {variant: sets for variant, sets in parts.items() if sets}):
        return
    fits = planner.of_subjects(planner.fits, parts)
    work = call(f"{_PACKAGE}.jobs:gather_parts", group=planner.group, fits=fits, parts=parts)
    work = study.in_own_units(work)
    writes = {"table": study.table("parts"), "means": study.table("parts_group")}
    needs = Needs(lambda _: 300 + max(largest_mb(*folders) for folders in fits.values()))
    study.add(Task("parts", work, writes, needs=needs))
    study.report_parts.append(call(f"{_PACKAGE}.present:present", means=writes["means"]))
