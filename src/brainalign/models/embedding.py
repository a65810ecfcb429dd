"""Running a model on a text."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np

from brainalign.core.errors import InputError
from brainalign.models.kind import Machine, ModelKind
from brainalign.models.text import Embedded, Text


def embed_text(model: ModelKind, text: Text, machine: Machine) -> Embedded:
    """model: `narrowed` to the attention and the context."""
    return embed_together([model], text, machine)[0]


def embed_together(models: Sequence[ModelKind], text: Text, machine: Machine) -> list[Embedded]:
    """models: those with one `shared_pass`."""
    if models[0].phrases and not models[0].reads_phrases:
        return [_checked(_mean_of_words(model, text, machine), text) for model in models]
    return [
        _checked(embedded, text) for embedded in models[0].embed_with(models[1:], text, machine)
    ]


def require_finite(values: Any, what: str = "the model's output") -> None:
    if not np.isfinite(values).all():
        raise InputError(
            f"{what} holds NaN or infinity. Check the model's files; "
            "if its dtype is float16, choose bfloat16 or float32."
        )


def _mean_of_words(model: ModelKind, phrases: Text, machine: Machine) -> Embedded:
    """Each phrase is read by itself, and each of its words with all before it."""
    split = [phrase.split() for phrase in phrases.words]
    lengths, words = np.array(list(map(len, split))), list(chain(*split))
    starts = lengths.cumsum() - lengths
    found = model.embed(Text(words, int(lengths.max()), starts.tolist()), machine)
    sums = {layer: np.add.reduceat(vectors, starts) for layer, vectors in found.layers.items()}
    return Embedded({layer: sums[layer] / np.c_[lengths].astype(np.float32) for layer in sums})


def _checked(embedded: Embedded, text: Text) -> Embedded:
    for layer, vectors in embedded.layers.items():
        if np.ndim(vectors) != 2 or len(vectors) != len(text.words):
            raise InputError(
                f"layer {layer} has the shape {np.shape(vectors)}, but needs a row for each of the "
                f"{len(text.words)} words."
            )
        require_finite(vectors, f"layer {layer}")
    return embedded
