"""One task on some layers of a network."""

from collections.abc import Sequence

import numpy as np

from brainalign.analyses.probes.answers import probe_answers
from brainalign.analyses.probes.benchmarks import LAYOUTS
from brainalign.analyses.probes.choices import score_choices
from brainalign.analyses.probes.examples import Examples
from brainalign.analyses.probes.linear import Score, probe_sentences, probe_words
from brainalign.analyses.probes.structural import probe_trees
from brainalign.analyses.probes.vectors import sentence_vectors, word_vectors
from brainalign.models.embedding import require_finite
from brainalign.models.networks.network import Network


def probe_layers(
    network: Network, examples: Examples, kind: str, task: str, layers: Sequence[int], seed: int
) -> list[list[Score]]:
    """The scores of each of the ascending layers. Multiple choice takes the last layer alone."""
    if kind == "swag":
        return [score_choices(network, examples.test)]
    every, n_train = [*examples.train, *examples.test], len(examples.train)
    if kind in LAYOUTS:
        labels, measures = [example.label for example in every], LAYOUTS[kind][task].measures
        found = _finite(sentence_vectors(network, every, layers))
        if every[0].question:
            return [probe_answers(vectors, examples, measures) for vectors in found]
        return [probe_sentences(vectors, labels, n_train, measures) for vectors in found]
    sentences = [example.texts[0] for example in every]
    found = _finite(word_vectors(network, sentences, layers))
    if kind == "structural":
        return [probe_trees(vectors, every, n_train, seed) for vectors in found]
    words = [word for sentence in sentences for word in sentence]
    labels = [label for example in every for label in example.label]
    n_words = sum(map(len, sentences[:n_train]))
    return [probe_words(vectors, words, labels, n_words, seed) for vectors in found]


def _finite(layers: list[np.ndarray]) -> list[np.ndarray]:
    for vectors in layers:
        require_finite(vectors)
    return layers
