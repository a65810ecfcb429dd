"""Each word's share of the window, times its inverse document frequency."""

import numpy as np

from brainalign.embed.text import Features, Text, word_numbers


def embed(text: Text) -> Features:
    """The documents are the windows so far, so that no row depends on a later word."""
    numbers = word_numbers(text.words)
    vectors = np.zeros((len(numbers), numbers.max() + 1), np.float32)
    n_holding = np.zeros(vectors.shape[1])
    for row, window in enumerate(text.windows()):
        present, counts = np.unique(numbers[window], return_counts=True)
        n_holding[present] += 1
        idf = np.log((row + 2) / (n_holding[present] + 1)) + 1  # smoothed as in scikit-learn
        vectors[row, present] = counts / counts.sum() * idf
    return Features({1: vectors})
