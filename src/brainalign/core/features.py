"""What a model makes of the words that a subject met, at one layer and context."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Features:
    """One layer's vectors, with what a fit must know about them.

    vectors: (words, dimensions), or with `is_by_sample` (untrimmed samples, dimensions).
    is_summed: (dimensions,), given only for word properties, which PCA leaves alone. It marks
    those that are summed in a sample and not averaged.
    places: (words,), given only for long windows: each word's place in its window, as a share of
    the window's length. It is regressed out of the vectors.
    """

    vectors: np.ndarray
    is_summed: np.ndarray | None = None
    is_by_sample: bool = False
    places: np.ndarray | None = None
