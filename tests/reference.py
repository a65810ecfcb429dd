"""The method written plainly in float64, with loops and nothing from brainalign."""

import numpy as np
import torch
from scipy.stats import zscore
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

PENALTIES = 10.0 ** np.arange(-6, 10)


@torch.no_grad()
def word_vectors(tokenizer, model, words, context):
    """(layers + 1, words, dimensions), one window at a time."""
    rows = []
    for index, word in enumerate(words):
        pieces = tokenizer.encode(word, add_special_tokens=False)
        alone = model.embeddings(torch.tensor([pieces]))[0].mean(0)
        window = tokenizer(" ".join(words[max(0, index - context + 1) : index + 1]))["input_ids"]
        states = model(torch.tensor([window]), output_hidden_states=True).hidden_states
        rows.append([alone, *(state[0, -1 - len(pieces) : -1].mean(0) for state in states[1:])])
    return np.array([[vector.numpy() for vector in row] for row in rows]).swapaxes(0, 1)


def design(vectors, onsets, runs, tr, start, trim, train, test, delays, components):
    """The training and test design of a fold. `runs` labels every untrimmed sample."""
    times = start + tr * np.arange(len(runs))
    words_in = [np.flatnonzero((onsets >= time) & (onsets < time + tr)) for time in times]
    kept = np.concatenate(
        [np.flatnonzero(runs == run)[trim[0] : -trim[1] or None] for run in np.unique(runs)]
    )
    if components:
        seen = vectors[np.concatenate([words_in[sample] for sample in kept[train]])]
        axes = np.linalg.svd(seen - seen.mean(0), full_matrices=False)[2][:components]
        vectors = (vectors - seen.mean(0)) @ axes.T

    def features(sample, delay):
        earlier = sample - delay
        if earlier < 0 or runs[earlier] != runs[sample] or not len(words_in[earlier]):
            return np.zeros(vectors.shape[1])
        return vectors[words_in[earlier]].mean(0)

    rows = [np.concatenate([features(sample, delay) for delay in delays]) for sample in kept]
    return split_and_scale(np.array(rows), runs[kept], train, test)


def split_and_scale(values, runs, train, test):
    def by_run(values, runs):
        return np.concatenate([zscore(values[runs == run]) for run in np.unique(runs)])

    return zscore(by_run(values[train], runs[train])), zscore(by_run(values, runs)[test])


def ridge(design, targets, penalties=PENALTIES):
    """The summed 1 - R² (penalties, channels), the best penalties and their weights."""
    design, targets = design.astype(float), targets.astype(float)

    def fitted(penalty, rows):
        return Ridge(penalty, fit_intercept=False, solver="svd").fit(design[rows], targets[rows])

    loss = np.zeros((len(penalties), targets.shape[1]))
    for train, held in KFold(10).split(design):
        for row, penalty in enumerate(penalties):
            predicted = fitted(penalty, train).predict(design[held])
            loss[row] += 1 - r2_score(targets[held], predicted, multioutput="raw_values")
    best = loss.argmin(0)
    weights = {row: fitted(penalties[row], slice(None)).coef_ for row in set(best)}
    return loss, penalties[best], np.array([weights[row][c] for c, row in enumerate(best)]).T


def accuracy(recorded, predicted, neighbours, pairs):
    """`neighbours`: channel lists. `pairs`: the own and the other samples of each trial."""
    recorded, predicted = recorded.astype(float), predicted.astype(float)
    score = np.zeros(len(neighbours))
    for own, other in pairs:
        to_own = ((recorded[own] - predicted[own]) ** 2).sum(0)
        to_other = ((recorded[own] - predicted[other]) ** 2).sum(0)
        for output, channels in enumerate(neighbours):
            near, far = to_own[channels].sum(), to_other[channels].sum()
            score[output] += 1.0 if near < far else 0.5 if near == far else 0.0
    return score / len(pairs)
