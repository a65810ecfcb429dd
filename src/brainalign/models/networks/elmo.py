"""ELMo's forward half, from the two files that its authors released.

Its library, allennlp, is archived and runs on no current Python, so the network is written out.
"""

import json
import logging
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import h5py
import pooch
import spacy
import torch
from torch import Tensor

from brainalign.core.blocks import split
from brainalign.core.errors import InputError
from brainalign.models.capitals import warn_of_capitals
from brainalign.models.networks.pooling import pool_windows
from brainalign.models.networks.windows import Window
from brainalign.models.text import Embedded, Text

_FILES = ("options.json", "weights.hdf5")
_SENTENCE_START, _WORD_START, _WORD_END, _PADDING = 256, 258, 259, 260  # beyond the bytes
_TOKENS_AT_ONCE = 512

log = logging.getLogger(__name__)


class ForwardElmo:
    def __init__(self, options: str, weights: str) -> None:
        given = json.loads(Path(options).read_bytes())
        self._cnn, self._lstm = given["char_cnn"], given["lstm"]
        self._weights: dict[str, Tensor] = {}

        def read(name: str, item: object) -> None:
            if isinstance(item, h5py.Dataset) and not name.startswith("RNN_1"):  # the backward half
                self._weights[name] = torch.from_numpy(item[()]).float()

        with h5py.File(weights) as file:
            file.visititems(read)

    def embeddings(self, tokens: Sequence[Sequence[int]]) -> Tensor:
        """(tokens, dimensions), from each one's bytes: convolutions, highways and a projection."""
        length, weights = self._cnn["max_characters_per_token"], self._weights
        framed = ([_WORD_START, *token[: length - 2], _WORD_END] for token in tokens)
        characters = torch.tensor([row + [_PADDING] * (length - len(row)) for row in framed])
        letters = weights["char_embed"][characters].transpose(1, 2)
        filtered = (
            torch.conv1d(letters, weights[f"CNN/W_cnn_{n}"][0].permute(2, 1, 0)).amax(dim=2)
            + weights[f"CNN/b_cnn_{n}"]
            for n in range(len(self._cnn["filters"]))
        )
        activation = {"relu": torch.relu, "tanh": torch.tanh}[self._cnn["activation"]]
        states = activation(torch.cat(list(filtered), dim=1))
        for highway in (f"CNN_high_{n}" for n in range(self._cnn["n_highway"])):
            carry, new = (self._linear(states, highway, part) for part in ("carry", "transform"))
            states = torch.lerp(states, new.relu(), carry.sigmoid())
        return self._linear(states, "CNN_proj", "proj")

    def layers(self, states: Tensor) -> Iterator[Tensor]:
        """Each LSTM layer's (batch, tokens, dimensions), from a fresh state."""
        for layer in range(self._lstm["n_layers"]):
            outputs = torch.stack(list(self._steps(states, layer)), dim=1)
            yield (states := outputs + states if layer else outputs)

    def _steps(self, inputs: Tensor, layer: int) -> Iterator[Tensor]:
        prefix = f"RNN_0/RNN/MultiRNNCell/Cell{layer}/LSTMCell"
        gating, bias, projection = (self._weights[f"{prefix}/{n}"] for n in ("W_0", "B", "W_P_0"))
        memory, output = (inputs.new_zeros(len(inputs), size) for size in projection.shape)
        cell_limit, output_limit = self._lstm["cell_clip"], self._lstm["proj_clip"]
        for token in inputs.unbind(dim=1):
            write, new, keep, read = (torch.cat([token, output], 1) @ gating + bias).chunk(4, 1)
            # TensorFlow adds 1 to the forget gate's bias.
            memory = (keep + 1).sigmoid() * memory + write.sigmoid() * new.tanh()
            memory = memory.clamp(-cell_limit, cell_limit)
            output = (read.sigmoid() * memory.tanh()) @ projection
            yield (output := output.clamp(-output_limit, output_limit))

    def _linear(self, values: Tensor, group: str, name: str) -> Tensor:
        return values @ self._weights[f"{group}/W_{name}"] + self._weights[f"{group}/b_{name}"]


def forward_states(text: Text, source: str) -> Embedded:
    model = _load(source)
    warn_of_capitals(text, source)
    # spaCy splits at white space first, so a word has the same tokens alone as in a window.
    tokenizer = spacy.blank("en").tokenizer
    numbers: dict[tuple[int, ...], int] = {(_SENTENCE_START,): 0}  # by a token's bytes
    pieces = [
        [numbers.setdefault(tuple(token.text.encode()), len(numbers)) for token in tokenizer(word)]
        for word in text.words
    ]
    distinct = list(numbers)
    table = torch.cat(
        [model.embeddings(distinct[part]) for part in split(len(distinct), _TOKENS_AT_ONCE)]
    )

    def window(words: slice) -> Window:
        tokens = (0, *chain.from_iterable(pieces[words]))
        return Window(tokens, len(tokens) - len(pieces[words.stop - 1]), len(tokens))

    def forward(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        return [layer[wanted] for layer in (table[tokens], *model.layers(table[tokens]))]

    layers = pool_windows(map(window, text.windows()), len(text.words), forward)
    return Embedded(dict(enumerate(layers)))


def _load(source: str) -> ForwardElmo:
    files = [_find(source, name) for name in _FILES]
    try:
        model = ForwardElmo(*files)
        list(model.layers(model.embeddings([b"the"])[None]))  # It shows a part that is amiss.
    except (OSError, ValueError, LookupError, TypeError, RuntimeError) as error:
        raise InputError(
            f"{' and '.join(files)} are not the two files of one ELMo ({error!r}). "
            "Download them again."
        ) from error
    return model


def _find(source: str, name: str) -> str:
    remedy = f"Give a folder with one *{_FILES[0]} and one *{_FILES[1]} as the model's source."
    if Path(source).is_dir():
        found = [file for file in Path(source).glob(f"*{name}") if not file.name.startswith(".")]
        if len(found) != 1:
            raise InputError(f"{source} holds {len(found)} files that end in {name}. {remedy}")
        return str(found[0])
    try:
        pooch.get_logger().setLevel(logging.WARNING)
        return str(pooch.retrieve(f"{source}_{name}", None, path=pooch.os_cache("brainalign/elmo")))
    except (OSError, ValueError) as error:
        log.info("%s", " ".join(str(error).split()))
        raise InputError(f"{source}_{name} cannot be downloaded. {remedy}") from error
