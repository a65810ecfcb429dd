"""Running a model on a text."""

from collections.abc import Sequence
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
    return [
        _checked(embedded, text) for embedded in models[0].embed_with(models[1:], text, machine)
    ]


def require_finite(values: Any, what: str = "the model's output") -> None:
    if not np.isfinite(values).all():
        raise InputError(
            f"{what} holds NaN or infinity. Check the model's files; "
            "if its dtype is float16, choose bfloat16 or float32."
        )


def _checked(embedded: Embedded, text: Text) -> Embedded:
    for layer, vectors in embedded.layers.items():
        if np.ndim(vectors) != 2 or len(vectors) != len(text.words):
            raise InputError(
                f"layer {layer} has the shape {np.shape(vectors)}, but needs a row for each of the "
                f"{len(text.words)} words."
            )
        require_finite(vectors, f"layer {layer}")
    return embedded
