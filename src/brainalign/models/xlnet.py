"""XLNet, which reads its window in both directions, as it does when it is fine-tuned."""

from dataclasses import dataclass

from brainalign.core.keys import Filled, key
from brainalign.models.huggingface import HuggingFace


@dataclass(frozen=True, kw_only=True)
class XLNet(HuggingFace):
    without = ("uniform_attention", "uniform_values", "uniform_heads", "window_tokens")
    takes_full_context = False
    methods = "the hidden states of XLNet (Yang et al., 2019), as {source}"
    references = (
        "Yang, Z., et al. (2019). XLNet: Generalized autoregressive pretraining for language "
        "understanding. NeurIPS.",
        *HuggingFace.references,
    )

    source: Filled = key("xlnet/xlnet-base-cased")
