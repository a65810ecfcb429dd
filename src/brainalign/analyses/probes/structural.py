"""The structural probe of Hewitt and Manning (2019).

It learns a linear map under which the squared distance between two words' vectors is the number of
steps between them in the sentence's tree.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
import torch
from scipy.sparse.csgraph import minimum_spanning_tree, shortest_path
from torch import Tensor

from brainalign.analyses.probes.examples import Example
from brainalign.analyses.probes.linear import Score

_RANK, _EPOCHS, _SENTENCES_PER_STEP, _LEARNING_RATE = 64, 12, 20, 2e-3
_FEWEST_STEPS = 300  # A small treebank gets more epochs.

_Edges = set[frozenset[int]]


def probe_trees(
    vectors: np.ndarray, examples: Sequence[Example], n_train: int, seed: int
) -> list[Score]:
    """vectors: of all examples' words. The first `n_train` examples train."""
    lengths = [len(example.label) for example in examples]
    trained = vectors[: sum(lengths[:n_train])]
    scaled = (vectors - trained.mean(0)) / np.maximum(trained.std(0), 1e-6)
    sentences = torch.split(torch.from_numpy(scaled), lengths)
    steps = [_steps(example.label) for example in examples[:n_train]]
    axes, test = _fitted_map(sentences[:n_train], steps, seed), examples[n_train:]
    found = (
        _nearest_tree(_distances(words @ axes).numpy(), example.marked or [])
        for words, example in zip(sentences[n_train:], test, strict=True)
    )
    chains = (set(map(frozenset, pairwise(example.marked or []))) for example in test)
    return [Score("uuas", _share_found(test, found), _share_found(test, chains))]


def _fitted_map(sentences: Sequence[Tensor], steps: Sequence[Tensor], seed: int) -> Tensor:
    generator, width = torch.Generator().manual_seed(seed), sentences[0].shape[1]
    axes = torch.randn(width, _RANK, generator=generator) * (width * _RANK) ** -0.5
    per_epoch = -(-len(sentences) // _SENTENCES_PER_STEP)
    n_epochs = max(_EPOCHS, -(-_FEWEST_STEPS // per_epoch))
    optimiser = torch.optim.Adam([axes.requires_grad_()], _LEARNING_RATE * (768 / width) ** 0.5)
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, n_epochs * per_epoch)
    for _ in range(n_epochs):
        order = torch.randperm(len(sentences), generator=generator)
        for batch in torch.split(order, _SENTENCES_PER_STEP):
            chosen = [sentences[at] for at in batch]
            mapped = (torch.cat(chosen) @ axes).split(list(map(len, chosen)))
            errors = (
                _distances(points) - steps[at] for points, at in zip(mapped, batch, strict=True)
            )
            optimiser.zero_grad()
            torch.autograd.backward([error.abs().mean() for error in errors])
            optimiser.step()
            schedule.step()
    return torch.detach(axes)


def _distances(words: Tensor) -> Tensor:
    """Squared, between every two."""
    norms = words.square().sum(1)
    return torch.addmm(norms[:, None] + norms, words, words.T, alpha=-2)


def _steps(heads: Sequence[int]) -> Tensor:
    is_edge = np.equal.outer(heads, range(len(heads)))
    return torch.from_numpy(shortest_path(is_edge, directed=False)).float()


def _nearest_tree(distances: np.ndarray, among: Sequence[int]) -> _Edges:
    if len(among) < 2:
        return set()
    # To SciPy a distance of zero is no edge.
    tree = minimum_spanning_tree(np.triu(1 + distances[np.ix_(among, among)].astype(float), 1))
    return {frozenset((among[a], among[b])) for a, b in zip(*tree.nonzero(), strict=True)}


def _share_found(examples: Sequence[Example], found: Iterable[_Edges]) -> float:
    """Of the true edges between words that are no punctuation, whichever way they point."""
    n_true = n_found = 0
    for (_, heads, marked, *_), edges in zip(examples, found, strict=True):
        true = {frozenset((at, heads[at])) for at in marked or [] if heads[at] in (marked or [])}
        n_true, n_found = n_true + len(true), n_found + len(true & edges)
    return n_found / n_true
