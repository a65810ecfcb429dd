"""The states of a Hugging Face model's layers, pooled for each word."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np
import transformers
from torch import Tensor

from brainalign.core.blocks import split
from brainalign.models.capitals import warn_of_capitals
from brainalign.models.layers import Uniform
from brainalign.models.networks.alteration import each_layer
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.pooling import Forward, a_part_per_thread, pool_windows
from brainalign.models.networks.uniform import AlteredEncoder, is_plain_encoder
from brainalign.models.networks.windows import Window
from brainalign.models.text import FULL, Embedded, Text

_CPU_TOKENS = 2048
_LONGEST_SHORT_CONTEXT = 40  # words. In such a window all words have nearly the same place.
_USUAL_WINDOW = 1024  # tokens


def hidden_states(
    text: Text,
    checkpoint: Checkpoint,
    pooling: str = "mean",
    window_tokens: int = 1024,
    variants: Sequence[Uniform | None] = (None,),
    device: str = "cpu",
    deepest: int | None = None,
) -> list[Embedded]:
    """For each of the variants. None is the network as it was learned."""
    transformers.logging.set_verbosity_error()
    network = Network.load(checkpoint, device)
    warn_of_capitals(text, checkpoint.source, partial(plain_tokens, network.tokenizer))
    distinct = list({str(variant): variant for variant in variants}.values())
    embedded = embed_variants(network, text, distinct, pooling, window_tokens, deepest=deepest)
    places = window_places(network, text, window_tokens)
    return [Embedded(embedded[distinct.index(variant)], places=places) for variant in variants]


def window_places(network: Network, text: Text, window_tokens: int) -> np.ndarray | None:
    """As `Features.places`: that of each word's last token."""
    if isinstance(text.context, int) and text.context <= _LONGEST_SHORT_CONTEXT:
        return None
    length = min(window_tokens if text.context == FULL else _USUAL_WINDOW, network.token_limit)
    stops = [window.stop for window in network.windows(text, window_tokens)]
    return np.array(stops, np.float32) / length


def embed_variants(
    network: Network,
    text: Text,
    variants: Sequence[Uniform | None],
    pooling: str = "mean",
    window_tokens: int = 1024,
    batch_tokens: int | None = None,
    into: Sequence[Any] = (),
    deepest: int | None = None,
) -> list[dict[int, np.ndarray]]:
    """Each variant's (words, dimensions) by layer, all from one pass through the network.

    A `Uniform` gives each layer from 1 when its own attention is altered. None gives the learned
    layers, and as layer 0 the word alone through the embeddings.

    into: as for `pool_windows`, with one for each variant and layer from 1.
    deepest: layers above it may be left out.
    """
    model, batch_tokens = network.model, batch_tokens or network.batch_tokens(_CPU_TOKENS)

    def blocks(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        return [layer[wanted.to(layer.device)] for layer in network.block_outputs(tokens, deepest)]

    forward: Forward = blocks
    if is_plain_encoder(model) or (any(variants) and not network.is_causal):
        forward = a_part_per_thread(
            partial(AlteredEncoder(model).each_layer, variants, deepest=deepest)
        )
    elif any(variants):
        forward = partial(each_layer, network, variants)
    windows = pooled_spans(network.windows(text, window_tokens), pooling, int(network.is_causal))
    layers = pool_windows(windows, len(text.words), forward, model.device, batch_tokens, into=into)
    parts = (layers[part] for part in split(len(layers), len(layers) // len(variants)))
    return [
        ({} if variant else {0: embed_alone(network, text, pooling)})
        | dict(enumerate(part, start=1))
        for variant, part in zip(variants, parts, strict=True)
    ]


def embed_alone(network: Network, text: Text, pooling: str = "mean") -> np.ndarray:
    """Layer 0, as (words, dimensions)."""
    model, size = network.model, network.batch_tokens(_CPU_TOKENS)
    embeddings = getattr(model.base_model, "embeddings", None) or model.get_input_embeddings()

    def embedding(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        return [embeddings(tokens)[wanted]]

    alone = pooled_spans(network.frame.lone_words(text), pooling)
    return pool_windows(alone, len(text.words), embedding, model.device, size)[0]


def pooled_spans(
    windows: Iterable[Window], pooling: str, n_start_tokens: int = 0
) -> Iterator[Window]:
    """`window` takes an encoder's special tokens in, as sentence-transformers does."""
    for tokens, start, stop in windows:
        spans = {
            "mean": (start, stop),
            "last": (stop - 1, stop),
            "window": (n_start_tokens, len(tokens)),
        }
        yield Window(tokens, *spans[pooling])
