"""Every suite's regions under each variant of one network."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.analyses.suites.file import Sentence, Suite, load_suites
from brainalign.core.errors import InputError, naming
from brainalign.io.npz import save_arrays
from brainalign.io.provenance import provenance
from brainalign.models.embedding import require_finite
from brainalign.models.networks.likelihood import token_surprisals
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.windows import Frame, Window
from brainalign.study.variants import Arrays, Tested, Variants


def score_suites(
    *,
    suites: Path,
    tested: Tested,
    scores: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    variants = Variants(tested, device, threads, digest)
    from brainalign.models.networks.alteration import altering
    from brainalign.models.networks.likelihood import load_language_model

    @cache
    def network() -> Any:
        with naming("suites.model"):
            found = load_language_model(variants.checkpoint, variants.device)
            found.require_causal("A region's surprisal")
        return found

    def score(suite: Suite, altered: list[int]) -> Iterator[Arrays]:
        for layer in altered:
            with altering(network(), layer, tested.uniform), naming(f"The suite {suite.name}"):
                found = region_surprisals(network(), suite.sentences)
            yield found

    results = [
        variants.results(suite.name, suite.sentences, partial(score, suite))
        for suite in load_suites(suites)
    ]
    save_arrays(
        scores,
        altered=variants.altered,
        bits=np.hstack([[variant["bits"] for variant in of_suite] for of_suite in results]),
        n_tokens=np.hstack([of_suite[0]["n_tokens"] for of_suite in results]),
        provenance=provenance(variants.device),
    )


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
