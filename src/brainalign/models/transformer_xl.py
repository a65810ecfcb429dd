"""Transformer-XL, which only an older release of transformers runs."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from brainalign.core.keys import Filled, key
from brainalign.models.kind import Machine
from brainalign.models.remote import HubModel
from brainalign.models.text import Embedded, Text

_OFFICIAL = "transfo-xl/transfo-xl-wt103"
_OFFICIAL_REVISION = "40a186da79458c9f9de846edfaea79c412137f97"


@dataclass(frozen=True, kw_only=True)
class TransformerXL(HubModel):
    environment = "transformer_xl"
    methods = "the hidden states of Transformer-XL (Dai et al., 2019)"
    references = (
        "Dai, Z., et al. (2019). Transformer-XL: Attentive language models beyond a fixed-length "
        "context. ACL.",
    )

    source: Filled = key(_OFFICIAL)

    def embed(self, text: Text, machine: Machine) -> Embedded:
        from brainalign.models.networks.transformer_xl import xl_states

        return xl_states(self.as_read(text), self.source, self.revision, machine.device)

    def located(self, section: str, columns: Callable[[], Collection[str]]) -> "TransformerXL":
        with_source = super().located(section, columns)
        return (
            with_source.at_commit(with_source.revision or _OFFICIAL_REVISION)
            if with_source.source == _OFFICIAL
            else with_source
        )

    def fetch(self) -> None:
        from brainalign.models.networks.hub import fetch_weights, model_file

        model_file(self.source, "vocab.pkl", self.revision)
        fetch_weights(self.source, self.revision)
