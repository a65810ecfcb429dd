"""Which layer and context stand for each model. The scores have no say in it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import pandas as pd

from brainalign.core.errors import InputError
from brainalign.core.feature_set import context_order, usual_context, usual_layer
from brainalign.report.wording import context_text


class Choice(NamedTuple):
    model: str
    layer: int  # 0 where the model has no other
    context: str
    has_embedding: bool  # whether layer 0 is scored beside it

    def label(self, layer: int) -> str:
        if layer == 0:
            return self.model + ", word embedding" * self.has_embedding
        return f"{self.model}, layer {layer}, {context_text(self.context, self.model)}"

    @property
    def heading(self) -> str:
        return f"{self.label(self.layer)}, against its word embedding"

    @property
    def layers(self) -> list[int]:
        return [0] * self.has_embedding + [self.layer]


def choose(group: pd.DataFrame, layer: Any, context: Any) -> list[Choice]:
    """`layer` and `context` are None, or hold for every model that has a choice, or go by model.

    group: as `read_tsv` gives it, with the contexts as text.
    """
    for key, given in (("layer", layer), ("context", context)):
        scored = set(group[key].astype(str))
        if given is not None and not isinstance(given, Mapping) and str(given) not in scored:
            raise InputError(f"figures.{key}: no model is scored at {key} {given}. Add it there.")
    choices = []
    for model, rows in group[group["attention"] == "learned"].groupby("model", sort=False):
        layers = sorted(set(rows["layer"]) - {0}) or [0]
        contexts = sorted(set(rows["context"]), key=context_order)
        chosen = int(_setting("layer", layer, str(model), layers, usual_layer(layers)))
        chosen_context = _setting("context", context, str(model), contexts, usual_context(contexts))
        choices.append(
            Choice(str(model), chosen, chosen_context, chosen > 0 and 0 in set(rows["layer"]))
        )
    return choices


def criterion(threshold: float | None, test: str) -> str:
    if threshold is not None:
        return f"explained: accuracy ≥ {threshold:g} (chance is 0.5)"
    return f"explained: passes {test}"


def _setting(key: str, given: Any, model: str, scored: list[Any], usual: Any) -> str:
    value = given.get(model) if isinstance(given, Mapping) else given if scored[1:] else None
    if value is not None and str(value) not in map(str, scored):
        raise InputError(
            f"figures.{key}: {model} has no {key} {value} to compare. Choose from "
            f"{', '.join(map(str, scored))}, for each model if need be, as in {{{model}: {usual}}}."
        )
    return str(usual if value is None else value)
