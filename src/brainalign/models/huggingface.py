"""Any text model of Hugging Face: masked, causal, or the encoder of an encoder-decoder."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from brainalign.core.errors import InputError
from brainalign.core.keys import Count, Distinct, Filled, key
from brainalign.core.spelling import numbered
from brainalign.models.kind import AlteredLayers, Machine, ModelKind
from brainalign.models.layers import Uniform
from brainalign.models.networks.architecture import ALTERABLE_NAMES
from brainalign.models.remote import TRANSFORMERS_REFERENCE, Transformer
from brainalign.models.text import FULL, Embedded, Text

_POOLING = {
    "mean": "the mean of its pieces",
    "last": "that of its last piece",
    "window": "the mean of its window",
}


@dataclass(frozen=True, kw_only=True)
class HuggingFace(Transformer):
    heading = "Pooling and altered attention"
    methods = "the hidden states of {source}, through transformers (Wolf et al., 2020)"
    references: ClassVar[Sequence[str]] = (TRANSFORMERS_REFERENCE,)

    pooling: Literal["mean", "last", "window"] = key(
        "mean",
        "The `mean` of the last word's pieces, its `last` piece, or the mean of the `window`.",
        more="For [trials](trials.md), the pieces are all tokens of the sentence.",
    )
    uniform_attention: AlteredLayers = key(
        [],
        "`all`, or a list of layers from 1. Each is also scored with its attention made uniform.",
        more="That holds whatever `layers` says. [The "
        f"alteration](method.md#uniform-attention) needs {ALTERABLE_NAMES}, "
        "without code of its own.",
    )
    uniform_values: Literal["identity", "learned"] = key(
        "identity",
        "An altered head's value weights, the `identity` as in the paper, or the "
        "`learned` ones as a control.",
    )
    uniform_heads: Literal["all"] | Distinct[Count] = key(
        "all", "`all`, or a list of the heads to alter, numbered from 1."
    )

    @property
    def uniform(self) -> Uniform:
        """How its attention is altered, for the brain fit and the agreement test alike."""
        return Uniform(self.uniform_values, self.uniform_heads)

    def embed(self, text: Text, machine: Machine) -> Embedded:
        return self.embed_with([], text, machine)[0]

    def embed_with(
        self, others: Sequence["HuggingFace"], text: Text, machine: Machine
    ) -> list[Embedded]:
        from brainalign.models.networks.hidden_states import hidden_states

        variants = [model.uniform if model.uniform_attention else None for model in (self, *others)]
        how = self.pooling, self.window_tokens, variants, machine.device, machine.deepest_layer
        return hidden_states(self.as_read(text), self.checkpoint(), *how)

    def shared_pass(self, context: int | str) -> ModelKind:
        return self.narrowed("learned", context)

    def located(self, section: str, columns: Callable[[], Collection[str]]) -> "HuggingFace":
        if FULL in self.contexts and self.pooling == "window":
            raise InputError(
                f"{section}.pooling: at a context of full no word has a window of its own. "
                "Choose mean or last."
            )
        return super().located(section, columns)

    def narrowed(self, attention: str, context: int | str) -> "HuggingFace":
        narrow: HuggingFace = super().narrowed(attention, context)
        if attention == "uniform":
            return replace(narrow, uniform_attention="all")
        return replace(narrow, uniform_attention=[], uniform_values="identity", uniform_heads="all")

    def altered_layers(self) -> AlteredLayers:
        return self.uniform_attention

    def methods_details(self) -> list[str]:
        altered = (
            f"One at a time, {numbered('layer', self.uniform_attention)} also had uniform "
            f"attention, with {self.uniform_values} value weights, "
            f"in {numbered('head', self.uniform_heads)}."
        )
        pooled = f"A {self.context_unit()}'s vector was {_POOLING[self.pooling]}."
        return [*super().methods_details(), pooled, *([altered] if self.uniform_attention else [])]


@dataclass(frozen=True, kw_only=True)
class XLNet(HuggingFace):
    without = ("uniform_attention", "uniform_values", "uniform_heads", "window_tokens")
    takes_full_context = False
    methods = "the hidden states of XLNet (Yang et al., 2019), as {source}"
    references = (
        "Yang, Z., et al. (2019). XLNet: Generalized autoregressive pretraining for language "
        "understanding. NeurIPS.",
        *HuggingFace.references,
    )

    source: Filled = key("xlnet/xlnet-base-cased")
