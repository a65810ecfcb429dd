"""The paper's shared accuracy."""

import numpy as np


def shared_accuracy(
    first: np.ndarray, second: np.ndarray, joint: np.ndarray
) -> dict[str, np.ndarray]:
    """From the accuracies of two sets and of both together. Chance is 0.5."""
    accuracies = {"accuracy_first": first, "accuracy_second": second, "accuracy_joint": joint}
    return {"shared": first + second - joint, **accuracies}
