"""CoVe: the encoder of a translation network, which reads the GloVe vectors of a window."""

import os
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import REQUIRED, Filled, key
from brainalign.io.patterns import existing_file
from brainalign.models.kind import Machine
from brainalign.models.remote import RemoteModel
from brainalign.models.static import Static
from brainalign.models.text import Embedded, Text

if TYPE_CHECKING:
    from torch import Tensor


@dataclass(frozen=True, kw_only=True)
class Cove(RemoteModel):
    heading = "CoVe"
    environment = "torch"
    own_layers = (0, 1, 2)
    without = ("spaces",)  # It is given each word apart.
    methods = "the states of CoVe (McCann et al., 2017), on the word vectors in {vectors}"
    references = (
        "McCann, B., Bradbury, J., Xiong, C., & Socher, R. (2017). Learned in translation: "
        "Contextualized word vectors. NeurIPS.",
    )

    source: Filled = key("https://s3.amazonaws.com/research.metamind.io/cove/wmtlstm-8f474287.pth")
    vectors: Filled = key(
        REQUIRED,
        "The file of word vectors that the network was trained on. For the official network it is "
        "GloVe's `glove.840B.300d.txt`.",
    )

    def located(self, section: str, columns: Callable[[], Collection[str]]) -> "Cove":
        with_vectors = replace(
            self, vectors=existing_file("vectors", self.vectors, section=section)
        )
        if self.source.startswith(("http://", "https://")):
            return with_vectors
        return replace(with_vectors, source=existing_file("source", self.source, section=section))

    def embed(self, text: Text, machine: Machine) -> Embedded:
        import torch

        from brainalign.models.networks.pooling import pool_windows
        from brainalign.models.networks.windows import Window

        lookup = Static(source=File(self.vectors), lowercase=self.lowercase)
        alone, stack = lookup.embed(replace(text, context=1), machine).layers[0], self._load()
        if alone.shape[1] != stack[0].input_size:
            raise InputError(
                f"{self.vectors} has {alone.shape[1]} dimensions, but the network reads "
                f"{stack[0].input_size}. Give the vectors that it was trained on."
            )

        def forward(rows: "Tensor", wanted: "Tensor") -> "Sequence[Tensor]":
            states = [torch.from_numpy(alone)[rows]]
            for layer in stack:
                states.append(layer(states[-1])[0])
            return [layer[wanted] for layer in states]

        spans = (tuple(range(window.start, window.stop)) for window in text.windows())
        windows = (Window(rows, len(rows) - 1, len(rows)) for rows in spans)
        return Embedded(dict(enumerate(pool_windows(windows, len(alone), forward))))

    def fetch(self) -> None:
        self._load()

    def _load(self) -> list[Any]:
        """The two layers apart, since PyTorch gives the states of a stack's last one alone."""
        import torch

        load: Any = (
            torch.load if os.path.isfile(self.source) else torch.hub.load_state_dict_from_url
        )
        try:
            weights, stack = load(self.source, map_location="cpu", weights_only=True), []
            for mark in ("_l0", "_l1"):
                of_layer = {
                    n.replace(mark, "_l0"): weights.pop(n) for n in list(weights) if mark in n
                }
                widths = of_layer["weight_ih_l0"].shape[1], of_layer["weight_hh_l0"].shape[1]
                stack.append(torch.nn.LSTM(*widths, batch_first=True, bidirectional=True))
                stack[-1].load_state_dict(of_layer)
            if weights:
                raise ValueError(f"it also holds {min(weights)}")
        except Exception as error:  # A download or a damaged pickle can raise anything.
            raise InputError(
                f"{self.source} cannot be loaded as CoVe ({type(error).__name__}: {error}). Give "
                "a copy of the official .pth file as the model's source."
            ) from error
        return stack
