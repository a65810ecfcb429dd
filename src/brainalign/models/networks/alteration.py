"""Uniform attention within a network's own forward pass, for batches without padding.

An altered head has no query and no key, so it gives a token the mean of the values that it may see.
Its value weights are the identity and its value bias is zero, unless the learned ones are kept.
Hooks put that mean in the head's place for a while. `overwrite_heads` does so for good.
"""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from operator import attrgetter
from typing import Any, NamedTuple

import torch
from torch import Tensor

from brainalign.core.errors import InputError
from brainalign.models.layers import Uniform
from brainalign.models.networks.architecture import LLAMA_FAMILY, no_identity, not_alterable
from brainalign.models.networks.network import Network


class _Layout(NamedTuple):
    blocks: str
    attention: str  # in a block
    query: str  # in its attention, as are the next two
    value: str
    project: str
    final_norm: str = ""


_BERT = _Layout("encoder.layer", "attention", "self.query", "self.value", "output.dense")
_LAYOUTS = {
    "bert": _BERT,
    "roberta": _BERT,
    "distilbert": _Layout("transformer.layer", "attention", "q_lin", "v_lin", "out_lin"),
    "gpt2": _Layout("h", "attn", "c_attn", "c_attn", "c_proj", "ln_f"),
    **dict.fromkeys(
        LLAMA_FAMILY, _Layout("layers", "self_attn", "q_proj", "v_proj", "o_proj", "norm")
    ),
}


@contextmanager
def altering(network: Network, layer: int, uniform: Uniform) -> Iterator[None]:
    """Meanwhile that layer's attention is uniform. Layer 0 leaves the network as it is."""
    if not layer:
        yield
        return
    config, layout = network.model.config, _layout(network.model)
    attention = _attention(network.model, layer)
    reach = getattr(attention, "sliding_window", getattr(config, "sliding_window", None))
    n_heads, kept = config.num_attention_heads, []
    heads = range(n_heads) if uniform.heads == "all" else [int(head) - 1 for head in uniform.heads]

    def keep_values(_: Any, given: tuple[Tensor], learned: Tensor) -> None:
        if uniform.values == "identity":
            kept.append(given[0])
        else:  # GPT-2 computes the queries, keys and values in one.
            kept.append(learned.chunk(3, -1)[-1] if config.model_type == "gpt2" else learned)

    def mix_uniformly(_: Any, given: tuple[Tensor]) -> Tensor:
        mixed, values = torch.unflatten(given[0], -1, (n_heads, -1)).clone(), kept.pop()
        if uniform.values == "identity" and values.shape != given[0].shape:
            raise no_identity(config.name_or_path)
        means = _means(values.float(), network.is_causal, reach)
        means = torch.unflatten(means, -1, (-1, mixed.shape[3]))
        # Neighbouring heads may share their values.
        means = means.repeat_interleave(n_heads // means.shape[2], dim=2)
        mixed[:, :, heads] = means[:, :, heads].to(mixed)
        return mixed.flatten(2)

    value, project = attrgetter(layout.value, layout.project)(attention)
    with value.register_forward_hook(keep_values), project.register_forward_pre_hook(mix_uniformly):
        yield


def each_layer(
    network: Network, variants: Sequence[Uniform | None], tokens: Tensor, wanted: Tensor
) -> list[Tensor]:
    """As `AlteredEncoder.each_layer`, for a causal network."""
    base, layout = network.model.base_model, _layout(network.model)
    blocks, outputs = attrgetter(layout.blocks)(base), list[list[Tensor]]()

    def keep(block: Any, given: tuple[Any, ...], options: dict[str, Any], learned: Tensor) -> None:
        def output(uniform: Uniform | None) -> Any:
            if uniform is None:
                return learned
            with altering(network, len(outputs) + 1, uniform):
                return block.forward(*given, **options)  # Calling the block would call `keep` too.

        outputs.append([output(variant)[wanted.to(learned.device)] for variant in variants])

    hooks = [block.register_forward_hook(keep, with_kwargs=True) for block in blocks]
    try:
        network.run(tokens)
    finally:
        for hook in hooks:
            hook.remove()
    outputs[-1] = list(map(getattr(base, layout.final_norm), outputs[-1]))
    return [layer for of_variant in zip(*outputs, strict=True) for layer in of_variant]


@torch.no_grad()
def overwrite_heads(network: Network, heads: Iterable[Sequence[int]], values: str) -> None:
    """Make these heads uniform in the weights themselves. Each is a layer and a head, from 1.

    For identity values, no two heads may share theirs.
    """
    config, layout = network.model.config, _layout(network.model)
    for layer, head in heads:
        parts = attrgetter(layout.query, layout.value)(_attention(network.model, layer))
        query, value = ((linear.weight, linear.bias) for linear in parts)
        if config.model_type == "gpt2":  # It has queries, keys and values in one, and transposed.
            query, _, value = zip(query[0].T.chunk(3), query[1].chunk(3), strict=True)
        if query[0].is_meta:
            raise InputError(
                f"Some weights of {config.name_or_path} are not on a GPU, and cannot be changed. "
                "Remove its device_map, or give it more GPUs."
            )
        size = len(query[0]) // config.num_attention_heads
        rows = slice((head - 1) * size, head * size)
        for parameter in (*query, *value * (values == "identity")):
            if parameter is not None:
                parameter[rows] = 0
        if values == "identity":
            value[0][rows, rows] = torch.eye(size)


def _attention(model: Any, layer: int) -> Any:
    layout = _layout(model)
    return attrgetter(layout.attention)(attrgetter(layout.blocks)(model.base_model)[layer - 1])


def _means(values: Tensor, is_causal: bool, reach: int | None) -> Tensor:
    """(batch, tokens, width). reach: how many tokens a causal head sees, its own included."""
    n_tokens = values.shape[1]
    if not is_causal:
        return values.mean(1, keepdim=True).expand_as(values)
    sums, counts = values.cumsum(1), torch.arange(1, n_tokens + 1, device=values.device)
    if reach and reach < n_tokens:
        sums = torch.cat([sums[:, :reach], sums[:, reach:] - sums[:, :-reach]], dim=1)
    return sums / counts.clamp(max=reach or n_tokens)[:, None]


def _layout(model: Any) -> _Layout:
    family = model.config.model_type
    if family not in _LAYOUTS or not type(model).__module__.startswith("transformers.models."):
        raise not_alterable("uniform_attention", model.name_or_path, family)
    return _LAYOUTS[family]
