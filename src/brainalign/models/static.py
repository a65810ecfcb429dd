"""Static word vectors: the word's own, and their mean over the window."""

import itertools
import logging
import os
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import Filled
from brainalign.core.stimulus import bare
from brainalign.models.capitals import (
    Lowercase,
    lowercase_key,
    lowered,
    lowering_sentences,
    warn_of_capitals,
)
from brainalign.models.kind import Machine, ModelKind, source_key
from brainalign.models.text import Embedded, Text

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Static(ModelKind):
    own_layers = (0, 1)
    table = "unknown_words"
    methods = "the word vectors in {source}"

    source: Filled = source_key()
    lowercase: Lowercase = lowercase_key()

    def located(self, section: str, columns: Callable[[], Collection[str]]) -> "Static":
        source = os.path.expanduser(self.source)
        if not os.path.isfile(source):
            raise InputError(f"{section}.source: there is no file {source}. Correct the path.")
        return replace(self, source=File(source))

    def embed(self, text: Text, machine: Machine) -> Embedded:
        """An unknown word gets zeros, and is left out of the means."""
        import numpy as np

        from brainalign.io.vector_files import read_vectors

        text = lowered(text, self.lowercase)
        forms = {word: _forms(word) for word in text.words}
        vectors = read_vectors(
            Path(self.source), {form for of_word in forms.values() for form in of_word}
        )
        if not vectors:
            raise InputError(
                f"{self.source} knows none of the words. Check that it is of their language."
            )
        found = [next((form for form in forms[word] if form in vectors), "") for word in text.words]
        warn_of_capitals(
            text, self.source, lambda word: next(filter(vectors.__contains__, _forms(word)), None)
        )
        zeros = np.zeros_like(next(iter(vectors.values())))
        alone = np.stack([vectors.get(form, zeros) for form in found])
        notes = {"is_known": (is_known := np.array([bool(form) for form in found]))}
        means = np.empty_like(alone)
        for row, window in enumerate(text.windows()):
            means[row] = alone[window].sum(axis=0) / max(1, is_known[window].sum())
        if not is_known.all():
            n_words, n_unknown, commonest = self.summary(text.words, notes).values()
            log.warning("%s lacks %d of %d words: %s", self.source, n_unknown, n_words, commonest)
        return Embedded({0: alone, 1: means}, notes=notes)

    def primer(self, words: Sequence[str]) -> list[str]:
        return []

    def methods_details(self) -> list[str]:
        return lowering_sentences(self.lowercase)

    def summary(self, words: Sequence[str], notes: Mapping[str, Any]) -> dict[str, Any]:
        unknown = Counter(itertools.compress(words, ~notes["is_known"]))
        commonest = " ".join(word for word, _ in unknown.most_common(10))
        return {"n_words": len(words), "n_unknown": unknown.total(), "commonest_unknown": commonest}


def _forms(word: str) -> list[str]:
    """The spellings to look up, the closest first."""
    plain = bare(word).replace("\u2019", "'")
    return [word, plain, plain.lower()]
