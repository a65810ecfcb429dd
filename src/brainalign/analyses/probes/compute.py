"""Training and scoring the probe that suits each kind of task."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from itertools import compress

import numpy as np
from sklearn.metrics import f1_score

from brainalign.analyses.probes.benchmarks import LAYOUTS
from brainalign.analyses.probes.examples import Example, Examples
from brainalign.analyses.probes.linear import (
    Score,
    classifier,
    probe_sentences,
    probe_words,
    sentence_columns,
)
from brainalign.analyses.probes.structural import probe_trees
from brainalign.analyses.probes.vectors import sentence_vectors, word_vectors
from brainalign.core.errors import InputError
from brainalign.models.embedding import require_finite
from brainalign.models.networks.likelihood import token_surprisals
from brainalign.models.networks.network import Network
from brainalign.models.networks.pieces import plain_tokens

log = logging.getLogger(__name__)


def score_choices(network: Network, examples: Sequence[Example]) -> list[Score]:
    frame, windows = network.frame, []
    for number, ((start, *endings), *_) in enumerate(examples, 1):
        n_before = len(plain_tokens(frame.tokenizer, " ".join(start)))
        for ending in endings:
            tokens = plain_tokens(frame.tokenizer, " ".join(start + ending))
            windows.append(frame.around(tokens, max(1, len(tokens) - n_before)))
            if len(windows[-1].tokens) > frame.limit:
                raise InputError(f"item {number} exceeds the model's {frame.limit} tokens.")
    # The unknown token stands for many, and so seems likely.
    n_endings = len(windows) // len(examples)
    is_kept = ~np.reshape(list(map(frame.holds_unknown, windows)), (-1, n_endings)).any(axis=1)
    if not is_kept.any():
        raise InputError("the model lacks a token of every item. Give a model of their language.")
    if not is_kept.all():
        log.warning(
            "%d of %d items hold a token that the model lacks, and are left out of the accuracy.",
            *((~is_kept).sum(), len(examples)),
        )
    examples = list(compress(examples, is_kept))
    windows = list(compress(windows, is_kept.repeat(n_endings)))
    nats, scores = token_surprisals(network, windows), []
    for measure, pool in (("accuracy", np.mean), ("accuracy_by_sum", np.sum)):
        costs = np.reshape(list(map(pool, nats)), (len(examples), -1))
        require_finite(costs)
        right = costs[range(len(examples)), [example.label for example in examples]]
        is_alone = (costs <= right[:, None]).sum(1) == 1  # A tie is wrong.
        scores.append(Score(measure, is_alone.mean(), 1 / costs.shape[1]))
    return scores


def probe_answers(vectors: np.ndarray, examples: Examples, measures: Sequence[str]) -> list[Score]:
    """The baseline likes all answers alike, and so finds each right or picks one by chance."""
    columns, n_train = sentence_columns(vectors), len(examples.train)
    probe = classifier().fit(
        columns[:n_train], [example.label == "1" for example in examples.train]
    )
    liking = probe.decision_function(columns[n_train:])
    return [
        Score(
            name,
            *(measured(name, examples.test, guesses) for guesses in (liking, np.ones_like(liking))),
        )
        for name in measures
    ]


def measured(name: str, answers: Sequence[Example], liking: np.ndarray) -> float:
    """liking: for each answer, above 0 where the probe takes it for right."""
    is_right, questions = np.array([answer.label == "1" for answer in answers]), defaultdict(list)
    for row, candidate in enumerate(answers):
        questions[candidate.question].append(row)
    if name == "f1":
        return float(f1_score(is_right, liking > 0, zero_division=0))
    if name == "whole_questions":
        return float(
            np.mean([(is_right == (liking > 0))[rows].all() for rows in questions.values()])
        )
    credit = np.array([answer.overlap for answer in answers]) if name == "answer_f1" else is_right
    best = (credit[rows][liking[rows] == liking[rows].max()] for rows in questions.values())
    return float(np.mean([credits.mean() for credits in best]))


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
