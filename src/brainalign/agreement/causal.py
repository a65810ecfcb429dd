"""A causal model's log-probability of each whole sentence."""

from collections.abc import Sequence

import numpy as np
import torch
from torch.nn.functional import cross_entropy

from brainalign.agreement.pairs import Pair, Scores, closed
from brainalign.embed.batches import Tokens, equal_length_batches
from brainalign.embed.network import Network
from brainalign.errors import InputError


@torch.inference_mode()
def score_causal(network: Network, pairs: Sequence[Pair], batch_tokens: int = 512) -> Scores:
    """The sum over each sentence's tokens, the first included."""
    sequences: list[Tokens | None] = []
    skipped = []
    for pair in pairs:
        good, bad = _tokens(network, pair.good), _tokens(network, pair.bad)
        is_too_long = max(len(good), len(bad)) > network.token_limit
        skipped.append("identical" if pair.good == pair.bad else "too long" if is_too_long else "")
        sequences += [None, None] if skipped[-1] else [good, bad]
    values = np.full(len(sequences), np.nan, np.float32)
    for batch, rows, places in equal_length_batches(sequences, batch_tokens):
        tokens = torch.tensor(batch, device=network.model.device)
        logits = network.model(input_ids=tokens[:, :-1], use_cache=False).logits
        surprisal = cross_entropy(logits.flatten(0, 1), tokens[:, 1:].flatten(), reduction="none")
        values[rows] = -surprisal.view(len(batch), -1).sum(1).cpu().numpy()[places]
    return Scores(values.reshape(1, len(pairs), 2), skipped)


def _tokens(network: Network, sentence: str) -> Tokens:
    tokenizer = network.tokenizer
    start = tokenizer.eos_token_id if tokenizer.bos_token_id is None else tokenizer.bos_token_id
    if start is None:
        raise InputError(
            f"The model {tokenizer.name_or_path} has neither a start nor an end token, so a "
            "sentence's first word has no probability. Set bos_token in its tokenizer."
        )
    encoded = tokenizer(closed(sentence, "."), add_special_tokens=False, split_special_tokens=True)
    return (start, *encoded["input_ids"])
