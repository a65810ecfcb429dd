"""Each word's surprisal under a causal model, in bits."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from brainalign.core.keys import key
from brainalign.models.kind import Contexts, Machine
from brainalign.models.networks.architecture import Architecture
from brainalign.models.remote import Transformer
from brainalign.models.text import Embedded, Text


@dataclass(frozen=True, kw_only=True)
class Surprisal(Transformer):
    own_layers = (1,)
    table = "perplexity"
    methods = "each word's surprisal under {source}"

    contexts: Contexts = key(["full"])
    boundary: Literal["start", "end"] = key(
        "start",
        "Whether the space between two words counts to the `start` of the second, as in the "
        "model's tokens, or to the `end` of the first.",
        more="`end` gives [a word's true probability](networks.md#surprisal).",
    )

    def embed(self, text: Text, machine: Machine) -> Embedded:
        from brainalign.models.networks.surprisal import word_surprisal

        bits, n_tokens = word_surprisal(
            self.as_read(text), self.checkpoint(), self.window_tokens, machine.device, self.boundary
        )
        return Embedded({1: bits}, notes={"bits": bits[:, 0], "n_tokens": n_tokens[:, 0]})

    def methods_details(self) -> list[str]:
        moved = (
            "The probability of a word boundary was counted to the word that it ends (Pimentel "
            "and Meister, 2024, How to compute the probability of a word, EMNLP)."
        )
        return [*super().methods_details(), *[moved] * (self.boundary == "end")]

    def network_mb(self, facts: Architecture, n_words: int) -> float:
        return super().network_mb(facts, 0) + 2000  # for a window's logits over the vocabulary

    def summary(self, words: Sequence[str], notes: Mapping[str, Any]) -> dict[str, Any]:
        total, n_tokens = (notes[name].sum(dtype=float) for name in ("bits", "n_tokens"))
        words = " ".join(words).split() if self.phrases else words
        return {
            "n_words": len(words),
            "n_tokens": int(n_tokens),
            "word_perplexity": 2 ** (total / len(words)),
            "token_perplexity": 2 ** (total / n_tokens),
        }
