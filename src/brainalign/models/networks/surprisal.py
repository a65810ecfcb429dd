"""Each word's surprisal under a causal model, in bits."""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import torch
import transformers
from torch import Tensor

from brainalign.core.errors import InputError
from brainalign.models.capitals import warn_of_capitals
from brainalign.models.networks.checkpoint import Checkpoint, causal_loader
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.pooling import pool_windows
from brainalign.models.text import Text

_CPU_TOKENS = 512  # Each has a logit for the whole vocabulary.
_SPACES = ("\u0120", "\u2581")  # as byte pairs and SentencePiece write one


def word_surprisal(
    text: Text,
    chosen: Checkpoint,
    window_tokens: int = 1024,
    device: str = "cpu",
    boundary: str = "start",
) -> list[np.ndarray]:
    """The bits and the number of tokens, each as (words, 1)."""
    transformers.logging.set_verbosity_error()
    network = Network.load(chosen, device, causal_loader(chosen.config()))
    network.require_causal("Surprisal")
    warn_of_capitals(text, chosen.source, partial(plain_tokens, network.tokenizer))
    surprisal: Callable[[Tensor, Tensor], Tensor] = network.surprisal
    if boundary == "end":
        surprisal = partial(_with_following_boundary, network, _boundaries(network, text))

    def bits_and_count(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        bits = surprisal(tokens, wanted) / math.log(2)
        return [bits[:, None], torch.ones_like(bits)[:, None]]

    windows, n_words = network.windows(text, window_tokens), len(text.words)
    size = network.batch_tokens(_CPU_TOKENS, has_logits=True)
    return pool_windows(windows, n_words, bits_and_count, network.model.device, size, "sum")


def _with_following_boundary(
    network: Network, boundaries: list[int], tokens: Tensor, wanted: Tensor
) -> Tensor:
    """Each token gains the surprisal of a boundary after it, and loses that of one before it.

    Over a word's tokens the inner ones cancel, which leaves Pimentel and Meister's correction.
    """
    logits = network.run(tokens).logits
    before, after = logits[:, :-1][wanted[:, 1:]].float(), logits[wanted].float()
    of_token = before.gather(1, tokens[wanted][:, None])[:, 0]
    ending = after[:, boundaries].logsumexp(1) - after.logsumexp(1)
    nats: Tensor = before[:, boundaries].logsumexp(1) - of_token - ending
    return nats


def _boundaries(network: Network, text: Text) -> list[int]:
    """The tokens that start a word or end the text."""
    tokenizer = network.tokenizer
    starts = [n for token, n in tokenizer.get_vocab().items() if token.startswith(_SPACES)]
    is_spaced = all(text.gaps()[at] for part in text.parts() for at in part[1:])
    if not is_spaced or plain_tokens(tokenizer, "a the")[1] not in starts:
        raise InputError(
            "boundary: end needs spaces between the words, and a model whose tokens carry the "
            "space at their start. Set boundary: start."
        )
    return sorted({*starts, tokenizer.eos_token_id} - {None})
