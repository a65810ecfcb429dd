"""One entry of `models`, checked."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant, context_order
from brainalign.models.huggingface import HuggingFace
from brainalign.models.kind import AlteredLayers, ModelKind
from brainalign.models.layers import LayerRequest
from brainalign.models.registry import MODEL_KINDS
from brainalign.models.remote import Transformer
from brainalign.models.text import FULL
from brainalign.models.tuned import Tuned


@dataclass(frozen=True)
class Model:
    name: str
    kind: str
    settings: ModelKind
    origin: str  # the model whose network it loads: itself, unless it is a twin or tuned
    tuning: Tuned | None = None  # Its `settings` are then those of the network with the adapters.

    @classmethod
    def of(
        cls, name: str, given: Mapping[str, Any], columns: Callable[[], Collection[str]] = tuple
    ) -> "Model":
        """columns: reads those of the words table."""
        section = f"models.{name}"
        kind, settings = MODEL_KINDS.parse(given, section)
        if FULL in settings.contexts and not settings.takes_full_context:
            raise InputError(
                f"{section}.contexts: full needs a causal model of Hugging Face. "
                "Give a number of words."
            )
        if settings.relative_depths() and settings.layers != "all":
            raise InputError(f"{section}.depths takes the place of layers. Remove one of them.")
        if settings.phrases and not settings.reads_phrases and settings.contexts != [1]:
            raise InputError(
                f"{section}.contexts: the kind {kind} reads each trial alone. Write [1]."
            )
        return cls(name, kind, settings.located(section, columns), name)

    @property
    def contexts(self) -> list[int | str]:
        return sorted(self.settings.contexts, key=context_order)

    @property
    def altered(self) -> AlteredLayers:
        return self.settings.altered_layers()

    @property
    def variants(self) -> list[ModelVariant]:
        attentions = ["learned", "uniform"] if self.altered else ["learned"]
        return [
            ModelVariant(self.name, *combination)
            for combination in product(attentions, self.contexts)
        ]

    @property
    def scored_layers(self) -> Sequence[int] | None:
        """With learned attention. None where that takes a network which is yet to be described."""
        request = self.request("learned")
        if request.depths:
            return request.resolve(None) or None
        return request.available if isinstance(request.layers, str) else sorted(request.layers)

    def scores(self, layer: int) -> bool:
        """Whether this layer is sure to be scored beside others."""
        if depths := self.settings.relative_depths():
            return layer == 0 and 0 in depths and len(depths) > 1
        scored = self.scored_layers
        return scored is None or (layer in scored and max(scored) > layer)

    @property
    def has_word_embedding(self) -> bool:
        layers = self.settings.known_layers()
        if self.settings.first_layer or self.settings.context_unit() != "word":
            return False
        return layers is None or (0 in layers and len(layers) > 1)

    @property
    def title(self) -> str:
        """At a message's start. One whose name starts with an underscore serves as a control."""
        is_control = self.name.startswith("_")
        return f"The control {self.name.partition('-')[2]}" if is_control else f"models.{self.name}"

    def request(self, attention: str) -> LayerRequest:
        """The layers to score. The altered ones are also scored as learned, to compare with."""
        section, layers, altered = f"models.{self.name}", self.settings.layers, self.altered
        if attention == "uniform" and isinstance(self.settings, HuggingFace):
            uniform = self.settings.uniform
            return LayerRequest(self.name, f"{section}.uniform_attention", altered, None, uniform)
        name, depths = f"{section}.layers", self.settings.relative_depths()
        layers = [] if depths else layers
        if layers != "all" and (altered == "all" or not set(layers) >= set(altered)):
            name += " and uniform_attention"
            layers = "all" if altered == "all" else sorted({*layers, *altered})
        known, first = self.settings.known_layers(), self.settings.first_layer
        return LayerRequest(self.name, name, layers, known, first=first, depths=depths)

    def untrained(self) -> "Model | None":
        """The same network with random weights, if it can have such a twin."""
        if not isinstance(self.settings, Transformer) or self.settings.untrained:
            return None
        settings = replace(self.settings, untrained=True, adapters=None, adapter_files=())
        return replace(self, name=f"_untrained-{self.name}", settings=settings, tuning=None)
