"""A frozen network's vectors for words and sentences, with each sentence read whole."""

from collections.abc import Sequence
from itertools import accumulate, chain

import numpy as np
from torch import Tensor

from brainalign.analyses.probes.examples import EXAMPLES_AT_ONCE, Example
from brainalign.core.blocks import split
from brainalign.models.networks.hidden_states import embed_alone
from brainalign.models.networks.network import Network
from brainalign.models.networks.pooling import pool_windows
from brainalign.models.text import Text

_CPU_TOKENS = 2048


def word_vectors(
    network: Network, sentences: Sequence[Sequence[str]], layers: Sequence[int]
) -> list[np.ndarray]:
    """(words, dimensions) for each of the ascending layers. A word is the mean of its pieces."""
    text = Text(list(chain(*sentences)), restarts=list(accumulate(map(len, sentences[:-1]))))

    def blocks(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        states = network.block_outputs(tokens)
        return [states[n - 1][wanted.to(states[n - 1].device)] for n in layers if n]

    found = [embed_alone(network, text)] if 0 in layers else []
    if any(layers):
        windows, size = network.frame.whole(text), network.batch_tokens(_CPU_TOKENS)
        found += pool_windows(windows, len(text.words), blocks, network.model.device, size)
    return found


def sentence_vectors(
    network: Network, examples: Sequence[Example], layers: Sequence[int]
) -> list[np.ndarray]:
    """(examples, texts, dimensions) for each layer: the mean of the words, or the marked one."""
    parts = []
    for part in split(len(examples), EXAMPLES_AT_ONCE):
        sentences = [words for example in examples[part] for words in example.texts]
        lengths = np.array(list(map(len, sentences)))
        starts, marked = (
            lengths.cumsum() - lengths,
            [example.marked or [] for example in examples[part]],
        )
        parts.append(
            [
                words[starts + np.ravel(marked)]
                if marked[0]
                else np.add.reduceat(words, starts) / lengths[:, None].astype(np.float32)
                for words in word_vectors(network, sentences, layers)
            ]
        )
    shape = len(examples), len(examples[0].texts), -1
    return [np.concatenate(layer).reshape(shape) for layer in zip(*parts, strict=True)]
