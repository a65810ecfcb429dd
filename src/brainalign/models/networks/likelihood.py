"""How likely a language model finds the tokens of a sentence."""

from collections.abc import Sequence

import numpy as np
import torch
from transformers import AutoModelForMaskedLM

from brainalign.core.errors import InputError
from brainalign.models.networks.batches import Tokens, for_each_batch
from brainalign.models.networks.checkpoint import Checkpoint, causal_loader, is_masked
from brainalign.models.networks.network import Network
from brainalign.models.networks.windows import Window

_CPU_TOKENS = 512  # Each has a logit for the whole vocabulary.


def load_language_model(checkpoint: Checkpoint, device: str, is_tuned: bool = False) -> Network:
    """The network with the head that predicts a masked token, or else the next one."""
    config = checkpoint.config()
    if is_masked(config):
        return Network.load(checkpoint, device, AutoModelForMaskedLM, is_tuned)
    if (loader := causal_loader(config)) is None:
        raise InputError(
            f"{checkpoint.source} is of type {config.model_type}. "
            "Choose a masked or a causal language model."
        )
    network = Network.load(checkpoint, device, loader, is_tuned)
    network.require_causal("A sentence's probability")
    return network


@torch.inference_mode()
def token_surprisals(network: Network, windows: Sequence[Window]) -> list[np.ndarray]:
    """In nats, for each token in a window's span.

    A causal network has read the tokens before it. A masked one has read all the others, so that
    the sum is the pseudo-log-likelihood of Salazar et al. (2020) with its sign turned.
    """
    size = network.batch_tokens(_CPU_TOKENS, has_logits=True)
    return (_in_order if network.is_causal else _each_masked)(network, windows, size)


def _in_order(network: Network, windows: Sequence[Window], size: int) -> list[np.ndarray]:
    found = [np.empty(0)] * len(windows)

    def score(batch: list[Tokens], rows: list[int], places: list[int]) -> None:
        tokens = torch.tensor(batch, device=network.model.device)
        values = network.surprisal(tokens).view(len(batch), -1).cpu().numpy()
        for row, place in zip(rows, places, strict=True):
            found[row] = values[place, windows[row].start - 1 : windows[row].stop - 1]

    for_each_batch(score, (window.tokens for window in windows), size)
    return found


def _each_masked(network: Network, windows: Sequence[Window], size: int) -> list[np.ndarray]:
    hidden = [(tokens, at) for tokens, start, stop in windows for at in range(start, stop)]
    mask, values = network.tokenizer.mask_token_id, np.empty(len(hidden), np.float32)

    def score(batch: list[Tokens], rows: list[int], places: list[int]) -> None:
        logits = network.run(torch.tensor(batch, device=network.model.device)).logits
        at, true = zip(
            *((at, tokens[at]) for tokens, at in map(hidden.__getitem__, rows)), strict=True
        )
        chances = logits[places, list(at)].float().log_softmax(-1)
        values[rows] = -chances[range(len(rows)), list(true)].cpu().numpy()

    for_each_batch(score, ((*tokens[:at], mask, *tokens[at + 1 :]) for tokens, at in hidden), size)
    return np.split(values, np.cumsum([stop - start for _, start, stop in windows], dtype=int))[:-1]
