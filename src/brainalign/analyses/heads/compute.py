"""Choosing heads by their gains, and what a set of heads changes."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from brainalign.analyses.heads.arguments import Head
from brainalign.stats.intervals import Spread, interval_columns

MEAN = "mean"  # in place of a layer


def best_heads(gains: np.ndarray, layers: Sequence[int], size: int) -> list[Head]:
    """The best first. gains: (heads, layers), each less that of its layer as learned."""
    order = np.argsort(-gains, axis=None, kind="stable")[: min(size, int((gains > 0).sum()))]
    return _named(order, gains.shape, layers)


def random_heads(
    n_heads: int, layers: Sequence[int], size: int, rng: np.random.Generator
) -> list[Head]:
    order = np.sort(rng.choice(n_heads * len(layers), size, replace=False))
    return _named(order, (n_heads, len(layers)), layers)


def change_rows(changes: np.ndarray, layers: Sequence[int], spread: Spread) -> pd.DataFrame:
    """From (layers, subjects, 1 + passages) to a row for their mean, and one for each layer."""
    found = interval_columns(np.concatenate([changes.mean(axis=0, keepdims=True), changes]), spread)
    return pd.DataFrame({"layer": [MEAN, *layers], "r_change": found.pop("mean"), **found})


def _named(places: np.ndarray, shape: tuple[int, ...], layers: Sequence[int]) -> list[Head]:
    heads, columns = np.unravel_index(places, shape)
    return [(int(layers[at]), int(head) + 1) for head, at in zip(heads, columns, strict=True)]
