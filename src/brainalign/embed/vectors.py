"""A network's vectors for every word and layer."""

from collections.abc import Callable, Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from brainalign.embed.batches import equal_length_batches
from brainalign.embed.network import Network
from brainalign.embed.uniform import AlteredEncoder, Uniform
from brainalign.embed.windows import Window, context_windows, lone_words

# From (batch, tokens) and a mask of the n tokens wanted, to (n, dimensions) for each layer.
_Forward = Callable[[Tensor, Tensor], Sequence[Tensor]]


def embed_words(
    network: Network, words: Sequence[str], context: int, batch_tokens: int = 2048
) -> np.ndarray:
    """(layers + 1, words, dimensions): each word after reading the `context` words up to it.

    Layer 0 is the word alone through the embedding module.
    """
    model, config, limit = network.model, network.model.config, network.token_limit
    vectors = np.empty((config.num_hidden_layers + 1, len(words), config.hidden_size), np.float32)

    def embedding(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        return [model.embeddings(input_ids=tokens)[wanted]]

    def blocks(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        output = model(input_ids=tokens, output_hidden_states=True)
        return [layer[wanted] for layer in output.hidden_states[1:]]

    alone = lone_words(network.tokenizer, words, limit)
    _fill(vectors[:1], alone, embedding, model.device, batch_tokens)
    windows = context_windows(network.tokenizer, words, context, limit)
    _fill(vectors[1:], windows, blocks, model.device, batch_tokens)
    return vectors


def embed_words_altered(
    network: Network, words: Sequence[str], context: int, uniform: Uniform, batch_tokens: int = 2048
) -> np.ndarray:
    """(layers, words, dimensions): each layer from 1, when its own attention is made uniform."""
    model, config = network.model, network.model.config
    vectors = np.empty((config.num_hidden_layers, len(words), config.hidden_size), np.float32)
    windows = context_windows(network.tokenizer, words, context, network.token_limit)
    forward = AlteredEncoder(model, uniform).altered_layers
    _fill(vectors, windows, forward, model.device, batch_tokens)
    return vectors


@torch.inference_mode()
def _fill(
    vectors: np.ndarray,
    windows: Sequence[Window],
    forward: _Forward,
    device: torch.device,
    batch_tokens: int,
) -> None:
    """Run each distinct window once, and write the mean over its last word's pieces."""
    for batch, rows, places in equal_length_batches((w.tokens for w in windows), batch_tokens):
        tokens = torch.tensor(batch, device=device)
        spans = [range(windows[row].start, windows[row].stop) for row in rows]
        pieces = [(place, at) for place, span in zip(places, spans, strict=True) for at in span]
        at_pieces = tuple(torch.tensor(pieces, device=device).T)
        wanted = torch.zeros_like(tokens, dtype=torch.bool)
        wanted[at_pieces] = True
        among_wanted = (wanted.flatten().cumsum(0) - 1).view_as(wanted)[at_pieces]
        word_starts = torch.tensor([0, *accumulate(map(len, spans[:-1]))], device=device)
        for layer, states in zip(vectors, forward(tokens, wanted), strict=True):
            means = embedding_bag(among_wanted, states, word_starts, mode="mean")
            layer[rows] = means.cpu().numpy()
