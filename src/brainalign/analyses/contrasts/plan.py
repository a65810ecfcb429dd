"""One task for all contrasts."""

from collections.abc import Sequence
from itertools import product

from brainalign.analyses.contrasts.settings import Keys, SideKeys
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, SetKeys
from brainalign.study.brain import Brain
from brainalign.study.feature_sets import feature_set, layers_by_condition, shown_sets
from brainalign.study.sizes import largest_mb
from brainalign.study.study import Study
from brainalign.study.task import Needs, Task, call

_USUAL = ("layer", "context", "attention", "model")
_MOST_MAPPED = 4  # models. Each pair of them gets maps.


def plan(brain: Brain) -> None:
    study = brain.study
    pairs = {
        name: _sides(name, pair, study) for name, pair in study.settings(Keys).contrasts.items()
    }
    for name in pairs.keys() & _USUAL:
        raise InputError(f"contrasts.{name}: the usual contrasts have that name. Rename it.")
    scores = brain.of_subjects(brain.scores, brain.conditions)
    work = call(
        "brainalign.analyses.contrasts.jobs:compare",
        group=brain.group,
        scores=scores,
        pairs=pairs,
        mapped=layers_by_condition(shown_sets(study)[:_MOST_MAPPED]),
        circles=list(map(brain.circle, brain.subjects)),
        is_cross_validated=brain.is_cross_validated,
    )
    tables = {"table": study.table("contrasts"), "best": study.table("best_layers")}
    n_values = len(brain.subjects) * sum(map(brain.n_fits, brain.conditions))
    first = next(iter(scores.values()))
    needs = Needs(lambda _: 500 + n_values / 20 + 4 * sum(map(largest_mb, first)), n_values / 1000)
    writes = {
        **tables,
        "folder": study.output / "channels/contrasts",
        "intervals": study.output / "channels/scores",
    }
    study.add(Task("contrasts", work, writes, needs=needs))
    how = {"named": list(pairs), "is_cross_validated": brain.is_cross_validated}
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
