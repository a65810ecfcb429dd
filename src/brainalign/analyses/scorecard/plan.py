"""One task for the scorecard of all models, and one for the families."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from brainalign.analyses.ceiling.plan import Keys as CeilingKeys
from brainalign.analyses.ceiling.plan import is_from_repeats
from brainalign.analyses.controls.plan import plain_model, simplest_rival
from brainalign.analyses.scorecard.arguments import Entry, Rival
from brainalign.core.files import File
from brainalign.core.keys import key
from brainalign.core.spelling import listed
from brainalign.models.model import Model
from brainalign.models.tuned import SEARCH
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import largest_mb
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.scorecard"


@dataclass(frozen=True, kw_only=True)
class Keys:
    scorecard: bool = key(
        False,
        "`true` scores each model at the layer and context that its training data choose, beside "
        "the simplest rival and its untrained twin.",
        more="It is what [`brainalign benchmark`](benchmark.md) reports.",
    )


def plan(planner: EncodingPlan) -> None:
    study, voxels = planner.study, planner.study.config.figures.voxels
    if study.families:
        entries = [
            _entry(planner, study.models[member], family)
            for family, members in study.families.items()
            for member in members
        ]
        table = _add(planner, "families", entries)
        figure = study.figure(
            "families", call(f"{_PACKAGE}.present:draw", table=table, voxels=voxels)
        )
        study.report_parts.append(
            call(f"{_PACKAGE}.present:of_families", table=table, figure=figure)
        )
    if study.settings(Keys).scorecard:
        twins: list[Model] = []
        entries = [
            _entry(planner, model)._replace(twin=_twin_scores(planner, model, twins))
            for model in study.models.values()
        ]
        has_ceiling = study.settings(CeilingKeys).noise_ceiling or is_from_repeats(planner)
        alignments = list(map(planner.alignment, planner.subjects)) if has_ceiling else []
        table = _add(planner, "scorecard", entries, _rival(planner), alignments)
        study.report_parts.append(call(f"{_PACKAGE}.present:of_scorecard", table=table))


def _add(
    planner: EncodingPlan,
    name: str,
    entries: Sequence[Entry],
    rival: Rival | None = None,
    alignments: Sequence[Path] = (),
) -> Path:
    study, group = planner.study, planner.group
    work = call(
        f"{_PACKAGE}.jobs:write_scorecard",
        group=group,
        entries=entries,
        rival=rival,
        words=planner.stories.words,
        alignments=alignments,
        has_repeats=is_from_repeats(planner),
        is_cross_validated=planner.is_cross_validated,
    )
    writes = {"table": study.table(name), "differences": study.table(f"{name}_differences")}
    needs = Needs(lambda _: 500 + 14 * largest_mb(*(group.recordings if alignments else [])))
    return study.add(Task(name, work, writes, needs=needs))


def _entry(planner: EncodingPlan, model: Model, family: str = "") -> Entry:
    chosen = planner.designs.chosen(model)
    designs = [planner.designs.of(subject, chosen) for subject in planner.subjects]
    scores = [planner.scores(subject, chosen) for subject in planner.subjects]
    adapters = None if model.tuning else getattr(model.settings, "adapters", None)
    record = File(Path(adapters, SEARCH)) if adapters else None
    description = planner.study.description(model)
    return Entry(model.name, family, designs, scores, description, record)


def _twin_scores(planner: EncodingPlan, model: Model, twins: list[Model]) -> list[Path]:
    """A network has one twin, with or without its adapters."""
    if (twin := model.untrained()) is None:
        return []
    twin = next((other for other in twins if twin.settings == other.settings), twin)
    twins.append(planner.models.setdefault(twin.name, twin))
    return [planner.scores(subject, planner.designs.chosen(twin)) for subject in planner.subjects]


def _rival(planner: EncodingPlan) -> Rival | None:
    if not (names := simplest_rival(planner)):
        return None
    (variant,) = planner.models[plain_model(planner, *names)].variants
    called = listed(names).replace("rate", "word rate")
    return Rival(called, [planner.scores(subject, variant) for subject in planner.subjects])
