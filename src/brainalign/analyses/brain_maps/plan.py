"""A figure for the brain that is shown first, and on request one for any subject."""

from dataclasses import replace

from brainalign.analyses.accuracy.plan import can_draw_brain, significant
from brainalign.analyses.ceiling.plan import is_from_repeats
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.task import call

_PRESENT = "brainalign.analyses.brain_maps.present"


def plan(planner: EncodingPlan) -> None:
    if not can_draw_brain(planner):
        return
    study, figure_keys = planner.study, planner.study.config.figures
    learned = [variant for variant in planner.variants if variant.attention == "learned"]
    scores, group = planner.of_subjects(planner.scores, learned), planner.group
    ceilings = study.output / "channels/ceiling"
    maps = {
        "group": group,
        "scores": scores,
        "means": study.table("group"),
        "ceilings": ceilings if study.makes(ceilings) else None,
        "has_repeats": is_from_repeats(planner),
        **{name: getattr(figure_keys, name) for name in ("layer", "context", "threshold")},
        "significance": significant(planner, learned),
        "test": study.config.significance.test_name,
    }
    work = call(f"{_PRESENT}:draw", maps=maps, subject=figure_keys.subject)
    figure = study.figure("maps", work, 2500)
    for at, name in enumerate(planner.subjects if planner.subjects[1:] else []):
        one = slice(at, at + 1)
        arguments = {
            "group": replace(
                group, subjects=[name], layouts=group.layouts[one], recordings=group.recordings[one]
            ),
            "scores": {variant: folders[one] for variant, folders in scores.items()},
            "significance": significant(planner, learned, [name]),
        }
        work = call(f"{_PRESENT}:draw", maps=maps | arguments, subject=name)
        study.figure(f"maps/{name}", work, 2000, is_on_request=True)
    study.report_parts.append(
        call(f"{_PRESENT}:present", maps=maps, subject=figure_keys.subject, figure=figure)
    )
