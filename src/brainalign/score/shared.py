"""How much of the accuracy two feature sets share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.storage import layer_file, load_arrays

MEASURES = ("shared", "accuracy_first", "accuracy_second", "accuracy_joint")


def shared_accuracy(
    scores: Sequence[Path], sets: Sequence[Mapping[str, Any]]
) -> dict[str, np.ndarray]:
    """From the scores of the first set, the second, and both together. Chance is 0.5."""
    first, second, joint = (
        load_arrays(layer_file(folder, layer))
        for folder, layer in zip(scores, [*(each["layer"] for each in sets), 0], strict=True)
    )
    parts = [each["accuracy"] for each in (first, second, joint)]
    return joint | dict(zip(MEASURES, [parts[0] + parts[1] - parts[2], *parts], strict=True))
