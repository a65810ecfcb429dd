"""The protocol that suits a model."""

from collections.abc import Callable, Sequence

from transformers import (
    MODEL_FOR_CAUSAL_LM_MAPPING,
    MODEL_FOR_MASKED_LM_MAPPING,
    AutoConfig,
    AutoModelForCausalLM,
    AutoModelForMaskedLM,
)

from brainalign.agreement.causal import score_causal
from brainalign.agreement.masked import score_masked
from brainalign.agreement.pairs import Pair, Scores
from brainalign.embed.network import Network, explained_if_unloadable
from brainalign.embed.uniform import Uniform
from brainalign.errors import InputError

# Scores the pairs with each of the given layers altered in turn.
Scorer = Callable[[Sequence[Pair], Sequence[int]], Scores]


def load_scorer(source: str, revision: str | None, device: str, uniform: Uniform) -> Scorer:
    with explained_if_unloadable(source):
        config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
    is_masked = type(config) in MODEL_FOR_MASKED_LM_MAPPING
    if config.is_encoder_decoder or not (is_masked or type(config) in MODEL_FOR_CAUSAL_LM_MAPPING):
        raise InputError(
            f"agreement.model: {source} is of type {config.model_type}. "
            "Choose a masked or a causal language model."
        )
    if is_masked and not getattr(config, "is_decoder", False):
        network = Network.load(source, revision, device, AutoModelForMaskedLM)
        return lambda pairs, altered: score_masked(network, pairs, altered, uniform)
    network = Network.load(source, revision, device, AutoModelForCausalLM)
    return lambda pairs, _: score_causal(network, pairs)
