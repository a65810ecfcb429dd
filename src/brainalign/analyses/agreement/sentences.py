"""Scoring a pair by the likelihood of each whole sentence."""

from collections.abc import Sequence

import numpy as np

from brainalign.analyses.agreement.pairs import Pair, Scores, closed
from brainalign.models.layers import Uniform
from brainalign.models.networks.alteration import altering
from brainalign.models.networks.likelihood import token_surprisals
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.windows import Frame, Window


def score_sentences(
    network: Network, pairs: Sequence[Pair], altered: Sequence[int], uniform: Uniform
) -> Scores:
    """The sum over each sentence's tokens, with each of the `altered` layers in turn."""
    frame, windows, skipped = network.frame, [], []
    for pair in pairs:
        good, bad = (
            frame.around(plain_tokens(frame.tokenizer, closed(text, ".")))
            for text in (pair.good, pair.bad)
        )
        skipped.append(_reason_to_skip(frame, good, bad))
        windows += [] if skipped[-1] else [good, bad]
    values = np.full((len(altered), len(pairs), 2), np.nan, np.float32)
    for of_variant, layer in zip(values, altered, strict=True):
        with altering(network, layer, uniform):
            sums = [-nats.sum() for nats in token_surprisals(network, windows)]
        of_variant[[not reason for reason in skipped]] = np.reshape(sums, (-1, 2))
    return Scores(values, skipped, ["sentence"] * len(pairs))


def _reason_to_skip(frame: Frame, good: Window, bad: Window) -> str:
    if good == bad:
        return "identical"
    if frame.holds_unknown(good) or frame.holds_unknown(bad):
        return "unknown token"
    return "too long" if max(len(good.tokens), len(bad.tokens)) > frame.limit else ""
