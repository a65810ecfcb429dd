"""One task for all contrasts."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Annotated, Literal

from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, SetKeys
from brainalign.core.keys import Count, Distinct, Name, Natural, Two, key, limits
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import feature_set, layers_by_variant
from brainalign.study.sizes import largest_mb
from brainalign.study.study import Study
from brainalign.study.task import Needs, Task, call

_USUAL = ("layer", "context", "attention", "model")
_MOST_MAPPED = 4  # models. Each pair of them gets maps.


@dataclass(frozen=True, kw_only=True)
class SideKeys(SetKeys):
    """Lists stand for the mean score of all their combinations."""

    layer: Natural | Distinct[Natural] | None = key(None)  # type: ignore[assignment]
    context: Literal["full"] | Count | Distinct[Literal["full"] | Count] | None = key(None)  # type: ignore[assignment]


Side = Annotated[
    str | SideKeys,
    limits(description="A model's name, or its `model`, `layer`, `context` and `attention`."),
]


@dataclass(frozen=True, kw_only=True)
class Keys:
    contrasts: dict[
        Name, Annotated[Two[Side], limits(description="A list of two feature sets.")]
    ] = key(
        {},
        "Pairs of feature sets to compare beside the usual ones, each under a name of your choice.",
        more="Write them as under [`shared`](#shared). The second set is subtracted from the"
        " first. A list as `layer` or `context` stands for the mean score of those.",
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    pairs = {
        name: _sides(name, pair, study) for name, pair in study.settings(Keys).contrasts.items()
    }
    for name in pairs.keys() & _USUAL:
        raise InputError(f"contrasts.{name}: the usual contrasts have that name. Rename it.")
    scores = planner.of_subjects(planner.scores, planner.variants)
    work = call(
        "brainalign.analyses.contrasts.jobs:compare",
        group=planner.group,
        scores=scores,
        pairs=pairs,
        mapped=layers_by_variant(study.displayed_sets()[:_MOST_MAPPED]),
        circles=list(map(planner.circle, planner.subjects)),
        is_cross_validated=planner.is_cross_validated,
    )
    tables = {"table": study.table("contrasts"), "best": study.table("best_layers")}
    n_values = len(planner.subjects) * sum(map(planner.n_fits, planner.variants))
    first = next(iter(scores.values()))
    needs = Needs(lambda _: 500 + n_values / 20 + 4 * sum(map(largest_mb, first)), n_values / 1000)
    writes = {
        **tables,
        "folder": study.output / "channels/contrasts",
        "intervals": study.output / "channels/scores",
    }
    study.add(Task("contrasts", work, writes, needs=needs))
    how = {"named": list(pairs), "is_cross_validated": planner.is_cross_validated}
    study.report_parts.append(
        call("brainalign.analyses.contrasts.present:present", **tables, **how)
    )


def _sides(name: str, pair: Sequence[str | SideKeys], study: Study) -> list[list[FeatureSet]]:
    """The feature sets whose mean each side is."""
    sides = []
    for side in (SideKeys(model=side) if isinstance(side, str) else side for side in pair):
        layers = side.layer if isinstance(side.layer, list) else [side.layer]
        contexts = side.context if isinstance(side.context, list) else [side.context]
        named = (
            SetKeys(model=side.model, attention=side.attention, layer=layer, context=context)
            for layer, context in product(layers, contexts)
        )
        sides.append([feature_set(f"contrasts.{name}", side, study.models) for side in named])
    if set(sides[0]) == set(sides[1]):
        raise InputError(f"contrasts.{name}: its two feature sets are the same. Change one.")
    return sides
