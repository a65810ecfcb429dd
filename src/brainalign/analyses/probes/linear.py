"""Linear probes for the labels of words and of sentences."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import pearsonr, spearmanr
from sklearn import metrics
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

_INVERSE_PENALTY = 0.01
_MEASURES: dict[str, Callable[[Any, Any], float]] = {
    "accuracy": metrics.accuracy_score,
    "matthews": metrics.matthews_corrcoef,
    "f1": partial(metrics.f1_score, pos_label="1", zero_division=0),
    "macro_f1": partial(metrics.f1_score, average="macro", zero_division=0),
    "pearson": lambda true, predicted: pearsonr(true, predicted).statistic,
    "spearman": lambda true, predicted: spearmanr(true, predicted).statistic,
}


class Score(NamedTuple):
    measure: str
    score: float
    baseline: float  # what a guess without the network gets


def probe_words(
    vectors: np.ndarray, words: Sequence[str], labels: Sequence[str], n_train: int, seed: int
) -> list[Score]:
    """The first `n_train` rows train. The control task is that of Hewitt and Liang (2019)."""
    given = np.array(labels)
    types, of_word = np.unique([word.casefold() for word in words], return_inverse=True)
    control = np.random.default_rng(seed).choice(given[:n_train], len(types))[of_word]
    (real,), (random,) = (
        _scores(vectors, labels, n_train, ["accuracy"]) for labels in (given, control)
    )
    selectivity = Score("selectivity", real.score - random.score, np.nan)
    return [real, random._replace(measure="control_accuracy"), selectivity]


def probe_sentences(
    vectors: np.ndarray, labels: Sequence[str | float], n_train: int, measures: Sequence[str]
) -> list[Score]:
    return _scores(sentence_columns(vectors), np.array(labels), n_train, measures)


def classifier() -> Any:
    return make_pipeline(StandardScaler(), LogisticRegression(C=_INVERSE_PENALTY, max_iter=1000))


def sentence_columns(vectors: np.ndarray) -> np.ndarray:
    """vectors: (examples, texts, dimensions). A pair also gets its difference and its product."""
    parts = list(vectors.swapaxes(0, 1))
    if len(parts) == 2:
        parts += [np.abs(parts[0] - parts[1]), parts[0] * parts[1]]
    return np.hstack(parts)


def _scores(
    vectors: np.ndarray, labels: np.ndarray, n_train: int, measures: Sequence[str]
) -> list[Score]:
    train, test = (vectors[:n_train], labels[:n_train]), vectors[n_train:]
    guess = None
    if labels.dtype.kind == "f":
        probe = make_pipeline(StandardScaler(), RidgeCV(np.logspace(0, 6, 7)))
    else:
        probe = classifier()
        guess = DummyClassifier().fit(*train).predict(test)
    predicted = guess
    if len(set(train[1])) > 1:  # A tiny control task may have drawn one label for all.
        predicted = probe.fit(*train).predict(test)
    with warnings.catch_warnings(action="ignore"):  # about the guess, which is one label
        return [
            Score(
                name,
                _MEASURES[name](labels[n_train:], predicted),
                0 if guess is None else _MEASURES[name](labels[n_train:], guess),
            )
            for name in measures
        ]
