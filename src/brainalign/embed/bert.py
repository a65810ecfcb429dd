"""BERT's vectors for every word and layer."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from transformers import AutoTokenizer, BertModel

from brainalign.blocks import split
from brainalign.embed.windows import Window, context_windows, lone_words
from brainalign.errors import InputError
from brainalign.progress import with_progress


@dataclass(frozen=True)
class Bert:
    tokenizer: Any
    model: Any

    @classmethod
    def load(cls, source: str, revision: str | None = None, device: str = "cpu") -> "Bert":
        try:
            tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
            model, loading = BertModel.from_pretrained(
                source,
                revision=revision,
                dtype=torch.float32,
                add_pooling_layer=False,
                output_loading_info=True,
            )
        except (OSError, ValueError) as error:
            raise InputError(
                f"The model {source} cannot be loaded ({error}). Save it with its tokenizer by "
                "save_pretrained on a machine that can, and give that folder as its source."
            ) from error
        # transformers would go on with random weights, or with every word unknown.
        if loading["missing_keys"]:
            raise InputError(
                f"The model {source} lacks weights such as {min(loading['missing_keys'])}. "
                "Give a complete BERT checkpoint as its source."
            )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"The model {source} has no vocabulary. Save its tokenizer with it.")
        return cls(tokenizer, model.to(device).eval())


def embed_words(
    bert: Bert, words: Sequence[str], context: int, batch_tokens: int = 2048
) -> np.ndarray:
    """(layers + 1, words, dimensions): each word after reading the `context` words up to it.

    Layer 0 is the word alone through the embedding module.
    """
    model, config = bert.model, bert.model.config
    limit = config.max_position_embeddings
    vectors = np.empty((config.num_hidden_layers + 1, len(words), config.hidden_size), np.float32)

    def embedding(tokens: torch.Tensor) -> Sequence[torch.Tensor]:
        return [model.embeddings(input_ids=tokens.to(model.device))]

    def blocks(tokens: torch.Tensor) -> Sequence[torch.Tensor]:
        output = model(input_ids=tokens.to(model.device), output_hidden_states=True)
        return list(output.hidden_states[1:])

    _fill(vectors[:1], lone_words(bert.tokenizer, words, limit), embedding, batch_tokens)
    _fill(vectors[1:], context_windows(bert.tokenizer, words, context, limit), blocks, batch_tokens)
    return vectors


@torch.inference_mode()
def _fill(
    vectors: np.ndarray,
    windows: Sequence[Window],
    forward: Callable[[torch.Tensor], Sequence[torch.Tensor]],
    batch_tokens: int,
) -> None:
    """Run each distinct window once, and write the mean over its last word's pieces."""
    rows_of = defaultdict(list)
    for row, window in enumerate(windows):
        rows_of[window].append(row)
    for batch in with_progress(_equal_length_batches(list(rows_of), batch_tokens), "batches"):
        layers = forward(torch.tensor([window.tokens for window in batch]))
        pooling = torch.zeros(layers[0].shape[:2])
        for index, window in enumerate(batch):
            pooling[index, window.start : window.stop] = 1 / (window.stop - window.start)
        pooling = pooling.to(layers[0].device)[:, None]
        pooled = torch.stack([pooling @ layer for layer in layers]).cpu().numpy()
        for index, window in enumerate(batch):
            vectors[:, rows_of[window]] = pooled[:, index]


def _equal_length_batches(windows: Sequence[Window], batch_tokens: int) -> list[list[Window]]:
    """Equal lengths need no padding, so no work is wasted and no mask is needed."""
    by_length = defaultdict(list)
    for window in windows:
        by_length[len(window.tokens)].append(window)
    return [
        group[part]
        for length, group in by_length.items()
        for part in split(len(group), max(1, batch_tokens // length))
    ]
