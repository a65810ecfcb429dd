"""The protocol that suits a model and a pair."""

from collections.abc import Callable, Sequence

from brainalign.analyses.agreement.masked import NOT_ONE_TOKEN, NOT_ONE_WORD, score_masked
from brainalign.analyses.agreement.pairs import Pair, Scores
from brainalign.analyses.agreement.sentences import score_sentences
from brainalign.core.errors import naming
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.likelihood import load_language_model
from brainalign.models.networks.network import Network
from brainalign.models.writing import is_unspaced

# Scores the pairs with each of the given layers altered in turn.
Scorer = Callable[[Sequence[Pair], Sequence[int]], Scores]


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
