"""Naming features by model, attention, layer and context."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, NamedTuple, TypeVar

from brainalign.core.keys import REQUIRED, Count, Natural, key, limits

_Context = TypeVar("_Context")
BEST = "best"  # in place of a layer and context that were chosen on held-out scores
AND = "+"  # between the layers or contexts of a mean


@dataclass(frozen=True)
class ModelVariant:
    """All layers of a model at one attention and context, which are computed together."""

    model: str
    attention: str
    context: int | str

    def __str__(self) -> str:
        return f"{self.model}/{self.attention}/context-{self.context}"

    def at(self, layer: int | None) -> "FeatureSet":
        return FeatureSet(self.model, self.attention, layer, self.context)


class FeatureSet(NamedTuple):
    model: str
    attention: str
    layer: Any  # a number, BEST, or None for the middle one of a network yet to be described
    context: int | str

    @property
    def variant(self) -> ModelVariant:
        return ModelVariant(self.model, self.attention, self.context)


FEATURES = list(FeatureSet._fields)  # the columns that name a feature set in a table


@dataclass(frozen=True, kw_only=True)
class SetKeys:
    model: str = key(REQUIRED, "A name under `models`.")
    layer: Natural | None = key(
        None, "One of the layers that the model is scored at.", unset="the only one"
    )
    context: Literal["full"] | Count | None = key(
        None,
        "One of the contexts that the model is scored at.",
        more="A word embedding needs none.",
        unset="the only one",
    )
    attention: Literal["learned", "uniform"] = key(
        "learned", "`learned`, or `uniform` for an altered layer."
    )


NamedSet = Annotated[
    str | SetKeys,
    limits(description="A model's name, or its `model`, `layer`, `context` and `attention`."),
]


def mean_of(sets: Sequence[FeatureSet]) -> FeatureSet:
    """A name for the mean score of one model's sets, with layers such as `5+6+7`."""
    if not sets[1:]:
        return sets[0]
    layer, context = (
        AND.join(dict.fromkeys(str(features[at]) for features in sets)) for at in (2, 3)
    )
    return sets[0]._replace(layer=layer, context=context)


def usual_layer(scored: Collection[int]) -> int:
    """The one nearest the paper's: 7 of BERT's 12, 10 of Transformer-XL's 18, 1 of ELMo's 2."""
    layers = sorted(set(scored) - {0}) or [0]
    middle = layers[-1] // 2 + 1 if layers[-1] > 2 else 1
    return min(layers, key=lambda layer: abs(layer - middle))


def usual_context(scored: Collection[_Context]) -> _Context:
    """The one nearest 10 words that is above 1, and of two as near the longer."""
    longest_first = sorted(scored, key=context_order, reverse=True)
    return min(longest_first, key=lambda k: (str(k) == "1", abs(context_order(k) - 10)))


def context_order(context: object) -> float:
    return float(str(context).replace("full", "inf"))
