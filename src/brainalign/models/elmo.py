"""ELMo's forward half."""

from dataclasses import dataclass

from brainalign.core.keys import Filled, key
from brainalign.models.kind import Machine
from brainalign.models.remote import RemoteModel
from brainalign.models.text import Embedded, Text

_ORIGINAL = (
    "https://s3-us-west-2.amazonaws.com/allennlp/models/elmo/"
    "2x4096_512_2048cnn_2xhighway/elmo_2x4096_512_2048cnn_2xhighway"
)


@dataclass(frozen=True, kw_only=True)
class Elmo(RemoteModel):
    environment = "lstm"
    own_layers = (0, 1, 2)
    without = ("spaces",)  # It is given each word apart.
    methods = "the forward states of ELMo (Peters et al., 2018)"
    references = ("Peters, M. E., et al. (2018). Deep contextualized word representations. NAACL.",)

    source: Filled = key(_ORIGINAL)

    def embed(self, text: Text, machine: Machine) -> Embedded:
        from brainalign.models.networks.elmo import forward_states

        return forward_states(self.as_read(text), self.source)
