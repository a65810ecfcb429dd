"""A network with a set of its heads made uniform."""

from collections.abc import Sequence

import transformers

from brainalign.analyses.heads.arguments import Head
from brainalign.models.huggingface import HuggingFace
from brainalign.models.networks.alteration import overwrite_heads
from brainalign.models.networks.likelihood import load_language_model
from brainalign.models.networks.network import Network


def load_altered(
    model: HuggingFace, heads: Sequence[Head], values: str, device: str, predicts: bool = False
) -> Network:
    """predicts: with the part that predicts words."""
    transformers.logging.set_verbosity_error()
    network = (load_language_model if predicts else Network.load)(model.checkpoint(), device)
    overwrite_heads(network, heads, values)
    return network
