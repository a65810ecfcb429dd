"""A Hugging Face model with its tokenizer."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModel, AutoTokenizer

from brainalign.errors import InputError


@dataclass(frozen=True)
class Network:
    tokenizer: Any
    model: Any

    @classmethod
    def load(
        cls, source: str, revision: str | None = None, device: str = "cpu", loader: Any = AutoModel
    ) -> "Network":
        with explained_if_unloadable(source):
            tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
            model, loading = loader.from_pretrained(
                source, revision=revision, dtype=torch.float32, output_loading_info=True
            )
        # transformers would go on with random weights, or with every word unknown.
        missing = [key for key in loading["missing_keys"] if not key.startswith("pooler.")]
        if missing:
            raise InputError(
                f"The model {source} lacks weights such as {min(missing)}. "
                f"Give a complete checkpoint of {type(model).__name__} as its source."
            )
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise InputError(f"The model {source} has no vocabulary. Save its tokenizer with it.")
        return cls(tokenizer, model.to(device).eval())

    @property
    def token_limit(self) -> int:
        positions = getattr(self.model.config, "max_position_embeddings", None) or sys.maxsize
        # RoBERTa numbers its positions from just above the padding token's.
        embeddings = getattr(self.model.base_model, "embeddings", None)
        padding = getattr(embeddings, "padding_idx", None)
        return positions if padding is None else positions - int(padding) - 1


@contextmanager
def explained_if_unloadable(source: str) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise InputError(
            f"The model {source} cannot be loaded ({error}). Save it with its tokenizer by "
            "save_pretrained on a machine that can, and give that folder as its source."
        ) from error
