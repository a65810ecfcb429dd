"""The blocks of BERT and its kin, written out so that they compute no more than is wanted.

They make attention uniform as `alteration.py` defines it, for batches without padding.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from brainalign.models.layers import Uniform
from brainalign.models.networks.architecture import not_alterable

BASE = 0  # in a list of altered layers, the network with none altered

_Module = Callable[[Tensor], Tensor]
_BERT_PARTS = (
    *("attention.self.query", "attention.self.key", "attention.self.value"),
    *("attention.output.dense", "attention.output.LayerNorm"),
    *("intermediate.dense", "intermediate.intermediate_act_fn", "output.dense", "output.LayerNorm"),
)
_DISTILBERT_PARTS = (
    *("attention.q_lin", "attention.k_lin", "attention.v_lin"),
    *("attention.out_lin", "sa_layer_norm"),
    *("ffn.lin1", "ffn.activation", "ffn.lin2", "output_layer_norm"),
)
# Where each family keeps its blocks, and in a block the fields of `_Block`.
_LAYOUTS = {
    "bert": ("encoder.layer", _BERT_PARTS),
    "roberta": ("encoder.layer", _BERT_PARTS),
    "distilbert": ("transformer.layer", _DISTILBERT_PARTS),
}


@dataclass(frozen=True)
class _Block:
    n_heads: int
    query: _Module
    key: _Module
    value: _Module
    project: _Module
    attention_norm: _Module
    expand: _Module
    activate: _Module
    contract: _Module
    output_norm: _Module

    def __call__(
        self,
        hidden: Tensor,
        uniform: Uniform | None = None,
        wanted: Tensor | None = None,
        mixed: Tensor | None = None,
    ) -> Tensor:
        """(batch, tokens, width) to the same, or to (n, width) for the n `wanted` tokens.

        mixed: `mix(hidden)`, if it is at hand.
        """
        if uniform is not None and uniform.heads == "all":
            attended = self.project(self._mean_value(hidden, uniform)).expand_as(hidden)
            attended = _select(attended, wanted)
        else:
            mixed = _select(self.mix(hidden) if mixed is None else mixed, wanted)
            if uniform is not None:
                means = _select(self._mean_value(hidden, uniform).expand_as(hidden), wanted)
                mixed = means.where(self._is_in_heads(uniform, hidden), mixed)
            attended = self.project(mixed)
        hidden = self.attention_norm(attended + _select(hidden, wanted))
        return self.output_norm(self.contract(self.activate(self.expand(hidden))) + hidden)

    def mix(self, hidden: Tensor) -> Tensor:
        """What the learned heads give each token, side by side."""
        query, key, value = (
            part(hidden).view(*hidden.shape[:2], self.n_heads, -1).transpose(1, 2)
            for part in (self.query, self.key, self.value)
        )
        return scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2)

    def _mean_value(self, hidden: Tensor, uniform: Uniform) -> Tensor:
        mean = hidden.mean(dim=1, keepdim=True)
        return self.value(mean) if uniform.values == "learned" else mean

    def _is_in_heads(self, uniform: Uniform, hidden: Tensor) -> Tensor:
        """(width,)"""
        is_altered = hidden.new_zeros(self.n_heads, hidden.shape[2] // self.n_heads).bool()
        is_altered[[int(head) - 1 for head in uniform.heads]] = True
        return is_altered.flatten()


class AlteredEncoder:
    """A BERT, RoBERTa or DistilBERT, run with one layer at a time made uniform.

    `tokens` are (batch, tokens), `wanted` is a mask of that shape, and each result is (n, width)
    for the n wanted tokens.
    """

    def __init__(self, model: Any) -> None:
        if not is_plain_encoder(model):
            raise not_alterable("uniform_attention", model.name_or_path, model.config.model_type)
        stack, parts = _LAYOUTS[model.config.model_type]
        self._embeddings = model.base_model.embeddings
        self._blocks = [
            _Block(model.config.num_attention_heads, *attrgetter(*parts)(block))
            for block in attrgetter(stack)(model.base_model)
        ]

    def each_layer(
        self,
        variants: Sequence[Uniform | None],
        tokens: Tensor,
        wanted: Tensor,
        deepest: int | None = None,
    ) -> list[Tensor]:
        """For one variant after another, each layer's output when that layer alone is altered so.

        None is the layer as it was learned. Only the wanted tokens finish an altered or last layer.
        """
        hidden, outputs = self._embeddings(input_ids=tokens), []
        blocks = self._blocks[: deepest or None]
        for block in blocks:
            mixed = block.mix(hidden)
            above = None if block is blocks[-1] else block(hidden, mixed=mixed)
            outputs.append(
                [
                    block(hidden, variant, wanted, mixed)
                    if variant or above is None
                    else above[wanted]
                    for variant in variants
                ]
            )
            hidden = above
        return [layer for of_variant in zip(*outputs, strict=True) for layer in of_variant]

    def last_layers(
        self, tokens: Tensor, wanted: Tensor, altered: Sequence[int], uniform: Uniform
    ) -> list[Tensor]:
        """The last layer's output for each of the `altered` layers. They share what lies below."""
        depth = len(self._blocks)
        shared, n_shared, outputs = self._embeddings(input_ids=tokens), 0, {}
        for n_below, layer in sorted(((layer or depth) - 1, layer) for layer in altered):
            for block in self._blocks[n_shared:n_below]:
                shared = block(shared)
            hidden, n_shared = shared, n_below
            for number, block in enumerate(self._blocks[n_below:], n_below + 1):
                alteration = uniform if number == layer else None
                hidden = block(hidden, alteration, wanted if number == depth else None)
            outputs[layer] = hidden
        return [outputs[layer] for layer in altered]


def is_plain_encoder(model: Any) -> bool:
    """Whether these blocks compute all that the model's own do."""
    is_known = model.config.model_type in _LAYOUTS
    is_builtin = type(model).__module__.startswith("transformers.models.")
    return is_known and is_builtin and not getattr(model.config, "is_decoder", False)


def _select(states: Tensor, wanted: Tensor | None) -> Tensor:
    return states if wanted is None else states[wanted]
