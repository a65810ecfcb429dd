"""Features that count the study's own words: one-hot vectors and TF-IDF."""

from collections.abc import Sequence
from dataclasses import dataclass

from brainalign.core.stimulus import word_numbers
from brainalign.models.kind import Machine, ModelKind, TextSize
from brainalign.models.text import Embedded, Text


@dataclass(frozen=True, kw_only=True)
class OneHot(ModelKind):
    own_layers = (0, 1)
    methods = "one-hot word vectors"

    def embed(self, text: Text, machine: Machine) -> Embedded:
        import numpy as np

        numbers = np.array(word_numbers(text.words))
        alone = np.zeros((len(numbers), numbers.max() + 1), np.float32)
        alone[np.arange(len(numbers)), numbers] = 1
        means = np.zeros_like(alone)
        for row, window in zip(means, text.windows(), strict=True):
            np.add.at(row, numbers[window], 1 / len(numbers[window]))
        return Embedded({0: alone, 1: means})

    def primer(self, words: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(words))

    def memory_mb(self, size: TextSize) -> float:
        return 10 * size.n_words * size.n_distinct / 1e6


@dataclass(frozen=True, kw_only=True)
class Tfidf(ModelKind):
    own_layers = (1,)
    methods = "tf-idf vectors"

    def embed(self, text: Text, machine: Machine) -> Embedded:
        """The documents are the story's windows so far: no later word or other story has a say."""
        import numpy as np

        numbers, windows = np.array(word_numbers(text.words)), text.windows()
        vectors = np.zeros((len(numbers), numbers.max() + 1), np.float32)
        for story in text.story_ranges():
            n_holding = np.zeros(vectors.shape[1])
            for n_before, row in enumerate(story):
                present, counts = np.unique(numbers[windows[row]], return_counts=True)
                n_holding[present] += 1
                idf = np.log((n_before + 2) / (n_holding[present] + 1)) + 1  # as in scikit-learn
                vectors[row, present] = counts / counts.sum() * idf
        return Embedded({1: vectors})

    def primer(self, words: Sequence[str]) -> list[str]:
        return list(dict.fromkeys(words))

    def memory_mb(self, size: TextSize) -> float:
        return 6 * size.n_words * size.n_distinct / 1e6
