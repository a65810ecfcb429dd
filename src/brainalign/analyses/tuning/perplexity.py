"""How well a network predicts the test runs' words."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.errors import InputError
from brainalign.io.npz import save_arrays
from brainalign.study.arguments import TunedNetwork
from brainalign.study.jobs.tune import presentations
from brainalign.study.variants import Tested, Variants

_CAUSAL_TOKENS = 256
# A masked network reads a window once for each token that is scored, so those are a sample.
_MASKED_TOKENS, _SCORED_SHARE = 32, 0.25


def measure_perplexity(
    *,
    tested: Tested,
    read: TunedNetwork,
    scores: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    """Stores each token's `nats`, and the number of its window."""
    variants = Variants(tested, device, threads, digest)
    from brainalign.models.networks.likelihood import load_language_model, token_surprisals
    from brainalign.models.networks.windows import Window

    try:
        network = load_language_model(variants.checkpoint, variants.device)
    except InputError as error:
        raise InputError(f"{error} Or set tuning.perplexity to false.") from error
    size = _CAUSAL_TOKENS if network.is_causal else _MASKED_TOKENS
    frame, windows = replace(network.frame, limit=min(size, network.token_limit)), []
    for tokens in frame.chunks(presentations(read)[0].test_text()):
        start, stop = len(frame.before), len(tokens) - len(frame.after)
        margin = 0 if network.is_causal else int((stop - start) * (1 - _SCORED_SHARE) / 2)
        windows.append(Window(tokens, start + margin, stop - margin))
    nats = token_surprisals(network, windows)
    numbers = np.repeat(np.arange(len(nats)), list(map(len, nats)))
    save_arrays(scores, nats=np.concatenate(nats), windows=numbers, is_causal=network.is_causal)
