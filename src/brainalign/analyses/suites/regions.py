"""The surprisal of each region of a sentence."""

import math
from collections.abc import Sequence
from itertools import pairwise

from brainalign.analyses.suites.file import Sentence
from brainalign.core.errors import InputError
from brainalign.models.embedding import require_finite
from brainalign.models.networks.likelihood import token_surprisals
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.windows import Frame, Window


def region_surprisals(network: Network, sentences: Sequence[Sentence]) -> dict[str, list[float]]:
    """The `bits` and `n_tokens` of all sentences' regions, in order. Spaces join the regions."""
    frame = network.frame
    windows, edges = zip(*(_tokenised(frame, regions) for regions in sentences), strict=True)
    regions = [
        nats[start:stop]
        for nats, bounds in zip(token_surprisals(network, windows), edges, strict=True)
        for start, stop in pairwise(bounds)
    ]
    bits = [region.sum(dtype=float) / math.log(2) for region in regions]
    require_finite(bits)
    return {"bits": bits, "n_tokens": list(map(len, regions))}


def _tokenised(frame: Frame, sentence: Sentence) -> tuple[Window, list[int]]:
    """With the number of tokens before each region, and that of all."""
    texts, where = list(sentence.regions.values()), f"item {sentence.item}, {sentence.condition}"
    starts = [
        plain_tokens(frame.tokenizer, " ".join(filter(None, texts[:count])))
        for count in range(len(texts) + 1)
    ]
    if any(prefix != starts[-1][: len(prefix)] for prefix in starts):
        raise InputError(f"in {where}, one of the model's tokens spans two regions. Join them.")
    if len((window := frame.around(starts[-1])).tokens) > frame.limit:
        raise InputError(f"{where} exceeds the model's {frame.limit} tokens. Shorten it.")
    return window, list(map(len, starts))
