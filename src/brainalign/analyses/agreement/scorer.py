"""The protocol that suits a model and a pair: its one masked word, or its whole sentences."""

from collections.abc import Callable, Sequence

import numpy as np

from brainalign.analyses.agreement.masked import NOT_ONE_TOKEN, NOT_ONE_WORD, score_masked
from brainalign.analyses.agreement.pairs import Pair, Scores, closed
from brainalign.core.errors import naming
from brainalign.models.layers import Uniform
from brainalign.models.networks.alteration import altering
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.likelihood import load_language_model, token_surprisals
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens
from brainalign.models.networks.windows import Frame, Window
from brainalign.models.writing import is_unspaced

# Scores the pairs with each of the given layers altered in turn.
Scorer = Callable[[Sequence[Pair], Sequence[int]], Scores]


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


def load_scorer(
    checkpoint: Checkpoint, device: str, uniform: Uniform, masked_scoring: str = "word"
) -> Scorer:
    with naming("agreement.model"):
        return scorer_of(load_language_model(checkpoint, device), uniform, masked_scoring)


def scorer_of(network: Network, uniform: Uniform, masked_scoring: str) -> Scorer:
    def score(pairs: Sequence[Pair], altered: Sequence[int]) -> Scores:
        if network.is_causal or masked_scoring == "sentence":
            return score_sentences(network, pairs, altered, uniform)
        scores = score_masked(network, pairs, altered, uniform)
        if masked_scoring == "auto":
            # The pairs of a condition share one protocol.
            reasons = zip(pairs, scores.skipped, strict=True)
            whole = {pair.condition for pair, reason in reasons if _needs_sentences(pair, reason)}
            rows = [row for row, pair in enumerate(pairs) if pair.condition in whole]
            rest = score_sentences(network, [pairs[row] for row in rows], altered, uniform)
            scores.values[:, rows] = rest.values
            for row, reason, unit in zip(rows, rest.skipped, rest.scored_by, strict=True):
                scores.skipped[row], scores.scored_by[row] = reason, unit
        return scores

    return score


def _needs_sentences(pair: Pair, skipped: str) -> bool:
    """Without spaces, several tokens that differ may be several words."""
    return skipped == NOT_ONE_WORD or (
        skipped == NOT_ONE_TOKEN and any(map(is_unspaced, pair.good))
    )
