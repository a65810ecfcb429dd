"""ULMFiT's AWD-LSTM, which reads each window from a fresh state."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brainalign.core.errors import InputError
from brainalign.core.keys import Filled, key
from brainalign.io.pickles import load_restricted
from brainalign.models.capitals import warn_of_capitals
from brainalign.models.kind import Machine
from brainalign.models.remote import RemoteModel
from brainalign.models.text import Embedded, Text

if TYPE_CHECKING:
    from torch import Tensor

_REMEDY = "Give a folder with one .pth file of weights and one .pkl file of its vocabulary."
_START, _UNKNOWN, _CASE_MARKS = "xxbos", "xxunk", ("xxmaj", "xxup")

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class AwdLstm(RemoteModel):
    environment = "lstm"
    own_layers = (0, 1, 2, 3)
    without = ("spaces",)  # It is given each word apart.
    methods = "the states of ULMFiT's AWD-LSTM (Merity et al., 2018; Howard and Ruder, 2018)"
    references = (
        "Merity, S., Keskar, N. S., & Socher, R. (2018). Regularizing and optimizing LSTM language "
        "models. ICLR.",
        "Howard, J., & Ruder, S. (2018). Universal language model fine-tuning for text "
        "classification. ACL.",
    )

    source: Filled = key("https://s3.amazonaws.com/fast-ai-modelzoo/wt103-fwd.tgz")

    def embed(self, text: Text, machine: Machine) -> Embedded:
        from brainalign.models.networks.pooling import pool_windows
        from brainalign.models.networks.windows import Window

        text, (vocabulary, table, stack) = self.as_read(text), _load(self._folder())
        warn_of_capitals(text, self.source)
        spelt, numbers = _tokens(text.words), {token: n for n, token in enumerate(vocabulary)}
        if n_unknown := sum(not numbers.keys() >= set(tokens) for tokens in spelt):
            log.warning("%s lacks a token of %d of %d words.", self.source, n_unknown, len(spelt))
        pieces = [[numbers.get(token, numbers[_UNKNOWN]) for token in tokens] for tokens in spelt]

        def window(words: slice) -> Window:
            tokens, last = (numbers[_START], *chain(*pieces[words])), spelt[words.stop - 1]
            # A mark of case comes first, where the network has not yet seen the word.
            n_pooled = len(last) - (len(last) > 1 and last[0] in _CASE_MARKS)
            return Window(tokens, len(tokens) - n_pooled, len(tokens))

        def forward(tokens: "Tensor", wanted: "Tensor") -> "Sequence[Tensor]":
            states = [table[tokens]]
            for layer in stack:
                states.append(layer(states[-1])[0])
            return [layer[wanted] for layer in states]

        layers = pool_windows(map(window, text.windows()), len(text.words), forward)
        return Embedded(dict(enumerate(layers)))

    def _folder(self) -> Path:
        from fastai.data.external import untar_data

        try:
            return Path(self.folder or untar_data(self.source, c_key="model"))
        except Exception as error:  # Whatever its HTTP library or the archive's reader raises.
            raise InputError(f"{self.source} cannot be downloaded ({error}). {_REMEDY}") from error


def _tokens(words: Sequence[str]) -> list[list[str]]:
    """By fastai's rules, word by word: its rule for repeated words would look ahead."""
    from fastai.text.core import SpacyTokenizer, TokenizeWithRules

    found = TokenizeWithRules(SpacyTokenizer())(words)
    # Each starts with the start token.
    return [[token for token in tokens[1:] if token != "\u2581"] or [_UNKNOWN] for tokens in found]


def _load(folder: Path) -> tuple[list[str], "Tensor", list[Any]]:
    """The vocabulary, its embeddings, and the three layers."""
    import torch

    files = [list(folder.glob(f"[!.]*.{suffix}")) for suffix in ("pth", "pkl")]
    if any(len(found) != 1 for found in files):
        raise InputError(f"{folder} is not laid out as fastai's pretrained models are. {_REMEDY}")
    try:
        saved = torch.load(files[0][0], map_location="cpu", weights_only=True)
        weights, vocabulary = saved.get("model", saved), load_restricted(files[1][0].read_bytes())
        table, stack = weights["0.encoder.weight"].float(), []
        if len(vocabulary) != len(table) or not {_START, _UNKNOWN} <= set(vocabulary):
            raise ValueError("the vocabulary is not that of the weights")
        if "0.rnns.3.weight_hh_l0_raw" in weights or any("_reverse" in name for name in weights):
            raise ValueError("it has more than three layers, or reads both ways")
        for prefix in (f"0.rnns.{number}." for number in range(3)):
            names = ("weight_ih_l0", "bias_ih_l0", "bias_hh_l0")
            of_layer = {name: weights[f"{prefix}module.{name}"] for name in names}
            # The copy under `module` is the one that the last step of training had thinned out.
            of_layer["weight_hh_l0"] = weights[f"{prefix}weight_hh_l0_raw"]
            widths = of_layer["weight_ih_l0"].shape[1], of_layer["weight_hh_l0"].shape[1]
            stack.append(torch.nn.LSTM(*widths, batch_first=True))
            stack[-1].load_state_dict(of_layer)
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(f"{folder} holds no AWD-LSTM of fastai ({error!r}). {_REMEDY}") from error
    return vocabulary, table, stack
