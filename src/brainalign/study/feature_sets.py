"""Feature sets as the config names them, alone and in pairs."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any

from brainalign.core.errors import InputError
from brainalign.core.feature_set import (
    FeatureSet,
    ModelVariant,
    NamedSet,
    SetKeys,
    usual_context,
    usual_layer,
)
from brainalign.core.keys import Name, Two, limits
from brainalign.core.spelling import listed, suggestion
from brainalign.models.joined import Joined
from brainalign.models.model import Model
from brainalign.models.residual import Residual

NamedPairs = dict[Name, Annotated[Two[NamedSet], limits(description="A list of two feature sets.")]]


def feature_pairs(
    section: str, pairs: NamedPairs, models: Mapping[str, Model]
) -> dict[str, list[FeatureSet]]:
    found = {}
    for name, sets in pairs.items():
        found[name] = [feature_set(f"{section}.{name}", given, models) for given in sets]
        if found[name][0] == found[name][1]:
            raise InputError(f"{section}.{name}: its two feature sets are the same. Change one.")
    return found


def feature_set(section: str, named: str | SetKeys, models: Mapping[str, Model]) -> FeatureSet:
    given = SetKeys(model=named) if isinstance(named, str) else named
    if (name := given.model) not in models:
        raise InputError(f"{section}: {name} is not under models. {suggestion(name, models)}")
    model, layers = models[name], models[name].scored_layers
    if given.attention == "uniform":
        if not model.altered:
            raise InputError(
                f"{section}: {name} has no uniform_attention. Add it under models.{name}."
            )
        layers = None if isinstance(model.altered, str) else model.altered
    layer = _choice(section, name, "layer", given.layer, layers)
    # The word embedding is the same at every context.
    is_embedding = layer == 0 and model.has_word_embedding
    context = given.context or (model.contexts[0] if is_embedding else None)
    context = _choice(section, name, "context", context, model.contexts)
    return FeatureSet(name, given.attention, layer, context)


def usual_set(model: Model) -> FeatureSet:
    layer = usual_layer(model.scored_layers) if model.scored_layers else None
    return FeatureSet(model.name, "learned", layer, usual_context(model.contexts))


def named_or_usual(
    section: str, named: Sequence[str | SetKeys] | None, models: Mapping[str, Model]
) -> list[FeatureSet]:
    """Without any named, each model's middle layer."""
    if named is None:
        return list(map(usual_set, models.values()))
    return [feature_set(section, keys, models) for keys in named]


def parts_of(model: Model, models: Mapping[str, Model]) -> list[FeatureSet]:
    """Those of a joined model, or a residual's whole and then what it is without."""
    settings, named = model.settings, list[tuple[str, str | SetKeys]]()
    if isinstance(settings, Joined):
        named = [("parts", keys) for keys in settings.parts]
    if isinstance(settings, Residual):
        named = [("of", settings.of), *(("without", keys) for keys in settings.without_)]
    parts = []
    for name, keys in named:
        features = feature_set(section := f"models.{model.name}.{name}", keys, models)
        if not (part := models[features.model]).settings.has_vectors:
            raise InputError(
                f"{section}: {part.name} is {part.kind} itself. List its parts instead."
            )
        if features in parts:
            raise InputError(f"{section}: a feature set is listed twice. Remove one.")
        parts.append(features)
    return parts


def layers_by_variant(sets: Iterable[FeatureSet]) -> dict[ModelVariant, list[int]]:
    """An empty list stands for the middle layer of a network that is yet to be described."""
    layers: dict[ModelVariant, set[int]] = defaultdict(set)
    for features in sets:
        layers[features.variant] |= {features.layer} - {None}
    return {variant: sorted(numbers) for variant, numbers in layers.items()}


def _choice(section: str, model: str, what: str, given: Any, scored: Sequence[Any] | None) -> Any:
    if given is None and (scored is None or len(scored) != 1):
        choice = f"Choose from {listed(scored)}" if scored else f"Add it, as in {what}: 1"
        raise InputError(f"{section}: the {what} of {model} is missing. {choice}.")
    if scored is not None and given not in (None, *scored):
        raise InputError(
            f"{section}: {model} is not scored at {what} {given}. Add that under models.{model}."
        )
    return scored[0] if given is None and scored else given
