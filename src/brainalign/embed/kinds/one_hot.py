"""A dimension for each distinct word: the word's own, and each one's share of the window."""

import numpy as np

from brainalign.embed.text import Features, Text, word_numbers


def embed(text: Text) -> Features:
    numbers = word_numbers(text.words)
    alone = np.zeros((len(numbers), numbers.max() + 1), np.float32)
    alone[np.arange(len(numbers)), numbers] = 1
    means = np.zeros_like(alone)
    for row, window in zip(means, text.windows(), strict=True):
        np.add.at(row, numbers[window], 1 / len(numbers[window]))
    return Features({0: alone, 1: means})
