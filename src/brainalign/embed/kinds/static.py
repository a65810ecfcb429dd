"""Static word vectors: the word's own, and their mean over the window."""

import logging
from collections import Counter
from pathlib import Path

import numpy as np

from brainalign.embed.text import Features, Text, bare
from brainalign.embed.vector_files import read_vectors
from brainalign.errors import InputError

log = logging.getLogger(__name__)


def embed(text: Text, *, source: str) -> Features:
    """An unknown word gets zeros, and is left out of the means."""
    forms = {word: _forms(word) for word in text.words}
    vectors = read_vectors(Path(source), {form for group in forms.values() for form in group})
    if not vectors:
        raise InputError(f"{source} knows none of the words. Check that it is of their language.")
    found = [next((form for form in forms[word] if form in vectors), "") for word in text.words]
    zeros = np.zeros_like(next(iter(vectors.values())))
    alone = np.stack([vectors.get(form, zeros) for form in found])
    is_known = np.array([bool(form) for form in found])
    means = np.empty_like(alone)
    for row, window in enumerate(text.windows()):
        means[row] = alone[window].sum(axis=0) / max(1, is_known[window].sum())

    unknown = Counter(word for word, form in zip(text.words, found, strict=True) if not form)
    commonest = " ".join(word for word, _ in unknown.most_common(10))
    if unknown:
        log.warning("%s lacks %d of %d words: %s", source, unknown.total(), len(found), commonest)
    summary = {"n_words": len(found), "n_unknown": unknown.total(), "commonest_unknown": commonest}
    return Features({0: alone, 1: means}, summary=summary)


def _forms(word: str) -> list[str]:
    """The spellings to look up, the closest first."""
    plain = bare(word).replace("\u2019", "'")
    return [word, plain, plain.lower()]
