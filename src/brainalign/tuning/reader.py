"""A network that reads a text with gradients: one layer's word vectors, and its own loss."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
from scipy import linalg
from torch import Tensor
from torch.nn.functional import cross_entropy
from torch.utils.checkpoint import checkpoint

from brainalign.core.blocks import gpu_batch
from brainalign.core.errors import InputError
from brainalign.encoding.places import place_cosines
from brainalign.models.networks.batches import Tokens, for_each_batch
from brainalign.models.networks.hidden_states import pooled_spans
from brainalign.models.networks.network import Network
from brainalign.models.networks.pooling import pool_batch
from brainalign.models.networks.products import has_fast_bfloat16
from brainalign.models.networks.windows import Window
from brainalign.models.text import FULL, Text

_ADVANCE = 0.75  # of a window at full context
_CPU_TOKENS = 1024
_KEPT_BYTES = 1.2e9  # of states for the backward pass. Further ones are computed again.
_BYTES_PER_UNIT = 80  # that a block keeps, for each token and dimension
_MASKED_SHARE = 0.15


class Reader:
    def __init__(
        self, network: Network, layer: int, pooling: str, window_tokens: int, standardise: bool
    ) -> None:
        """standardise: whether a word's place in a long window is regressed out, as in a design."""
        self._whole, self._pooling, self._window_tokens = network, pooling, window_tokens
        self.network = replace(network, model=network.model.base_model)
        network.model.requires_grad_(False)
        if (stack := self.network.blocks) is None:
            raise InputError("its layers share their weights, so they cannot be tuned apart.")
        self.blocks = stack[:layer]
        self.device, self._standardise = network.model.device, standardise
        self._windows: dict[int, list[Window]] = {}
        per_token = _BYTES_PER_UNIT * layer * network.model.get_input_embeddings().weight.shape[1]
        is_cpu = self.device.type == "cpu"
        self._kept_tokens = _KEPT_BYTES / per_token if is_cpu else gpu_batch(per_token, 10**6)

    def vectors(self, text: Text) -> Tensor:
        """(words, dimensions), centred, on the CPU."""
        if id(text) not in self._windows:
            whole = self.network.windows(text, self._window_tokens, _ADVANCE)
            spans = pooled_spans(whole, self._pooling, int(self.network.is_causal))
            self._windows[id(text)] = list(spans)
        windows, parts, order, n_tokens = self._windows[id(text)], [], [], 0

        def read(batch: list[Tokens], rows: list[int], places: list[int]) -> None:
            nonlocal n_tokens
            tokens = torch.tensor(batch, device=self.device)
            spans = [range(windows[row].start, windows[row].stop) for row in rows]
            pool = partial(self._pooled, tokens, places, spans)
            n_tokens += tokens.numel()
            is_kept = n_tokens <= self._kept_tokens or not torch.is_grad_enabled()
            parts.append(pool() if is_kept else checkpoint(pool, use_reentrant=False))
            order.extend(rows)

        size = min(self.network.batch_tokens(_CPU_TOKENS), int(self._kept_tokens))
        for_each_batch(read, (window.tokens for window in windows), size)
        vectors = torch.cat(parts).cpu()[np.argsort(order)]
        nuisance = np.ones((len(windows), 1))
        if self._standardise and text.context == FULL:
            places = np.array([window.stop for window in windows]) / self._window_tokens
            nuisance = np.hstack([nuisance, place_cosines(places)])
        return without(linalg.orth(nuisance, 1e-3), vectors)

    def text_losses(self, text: Text, rng: np.random.Generator) -> Iterator[Tensor]:
        """The parts of the mean loss in nats: over all tokens, or over those that were masked."""
        frame = replace(self._whole.frame, limit=min(self._window_tokens, self._whole.token_limit))
        sequences = [
            (tokens, len(frame.before), len(tokens) - len(frame.after))
            for tokens in frame.chunks(text)
        ]
        scored = [
            np.arange(start, stop)
            if self._whole.is_causal
            else rng.choice(range(start, stop), 1 + int(_MASKED_SHARE * (stop - start)), False)
            for _, start, stop in sequences
        ]
        for (sequence, _, _), at in zip(sequences, scored, strict=True):
            tokens = torch.tensor([sequence], device=self.device)
            true = tokens[0, at]
            if not self._whole.is_causal:
                tokens[0, at] = self._whole.tokenizer.mask_token_id
            with self._precision():
                logits = self._whole.run(tokens).logits[0, at - self._whole.is_causal]
            yield cross_entropy(logits.float(), true, reduction="sum") / sum(map(len, scored))

    def _pooled(self, tokens: Tensor, places: Sequence[int], spans: Sequence[range]) -> Tensor:
        return next(pool_batch(tokens, places, spans, self._states, "mean"))

    def _states(self, tokens: Tensor, wanted: Tensor) -> list[Tensor]:
        with self._precision():
            layer = len(self.blocks)
            return [self.network.block_outputs(tokens, layer)[layer - 1][wanted]]

    def _precision(self) -> Any:
        """The adapters and their updates stay in float32."""
        is_mixed = self.network.model.dtype == torch.float32 and has_fast_bfloat16(self.device)
        return torch.autocast(self.device.type, torch.bfloat16, is_mixed)


def without(basis: np.ndarray, values: Tensor) -> Tensor:
    """basis: (rows, directions), orthonormal."""
    directions = torch.as_tensor(basis).to(values)
    return values - directions @ (directions.T @ values)
