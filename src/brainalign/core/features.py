"""What a model makes of the words that a subject met, at one layer and context."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Features:
    # (words, dimensions), or with `is_by_sample` (untrimmed samples, dimensions)
    vectors: np.ndarray
    # (dimensions,), for word properties, which PCA leaves alone: those summed in a sample.
    is_summed: np.ndarray | None = None
    is_by_sample: bool = False
