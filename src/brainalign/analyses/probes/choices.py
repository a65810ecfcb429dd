"""Multiple choice: the ending that a language model finds likeliest. Nothing is trained."""

import logging
from collections.abc import Sequence
from itertools import compress

import numpy as np

from brainalign.analyses.probes.examples import Example
from brainalign.analyses.probes.linear import Score
from brainalign.core.errors import InputError
from brainalign.models.embedding import require_finite
from brainalign.models.networks.likelihood import token_surprisals
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens

log = logging.getLogger(__name__)


def score_choices(network: Network, examples: Sequence[Example]) -> list[Score]:
    frame, windows = network.frame, []
    for number, ((start, *endings), *_) in enumerate(examples, 1):
        n_before = len(plain_tokens(frame.tokenizer, " ".join(start)))
        for ending in endings:
            tokens = plain_tokens(frame.tokenizer, " ".join(start + ending))
            windows.append(frame.around(tokens, max(1, len(tokens) - n_before)))
            if len(windows[-1].tokens) > frame.limit:
                raise InputError(f"item {number} exceeds the model's {frame.limit} tokens.")
    # The unknown token stands for many, and so seems likely.
    n_endings = len(windows) // len(examples)
    is_kept = ~np.reshape(list(map(frame.holds_unknown, windows)), (-1, n_endings)).any(axis=1)
    if not is_kept.any():
        raise InputError("the model lacks a token of every item. Give a model of their language.")
    if not is_kept.all():
        log.warning(
            "%d of %d items hold a token that the model lacks, and are left out of the accuracy.",
            *((~is_kept).sum(), len(examples)),
        )
    examples = list(compress(examples, is_kept))
    windows = list(compress(windows, is_kept.repeat(n_endings)))
    nats, scores = token_surprisals(network, windows), []
    for measure, pool in (("accuracy", np.mean), ("accuracy_by_sum", np.sum)):
        costs = np.reshape(list(map(pool, nats)), (len(examples), -1))
        require_finite(costs)
        right = costs[range(len(examples)), [example.label for example in examples]]
        is_alone = (costs <= right[:, None]).sum(1) == 1  # A tie is wrong.
        scores.append(Score(measure, is_alone.mean(), 1 / costs.shape[1]))
    return scores
