"""How much of the accuracy two feature sets share."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.blocks import split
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


def each_shared_accuracy(
    scores: Sequence[Path],
    subjects: Sequence[str],
    pairs: Mapping[str, Sequence[Mapping[str, Any]]],
) -> Iterator[tuple[str, str, dict[str, np.ndarray]]]:
    """By subject and then pair, the order in which `scores` lists three folders for each."""
    for (subject, pair), part in zip(product(subjects, pairs), split(len(scores), 3), strict=True):
        yield subject, pair, shared_accuracy(scores[part], pairs[pair])
