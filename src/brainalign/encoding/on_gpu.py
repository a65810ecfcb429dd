"""Searchlight accuracy on a GPU: all trials at once, where the CPU takes them one by one."""

import warnings

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from brainalign.core.arrays import on_device
from brainalign.core.blocks import gpu_batch, split, with_shrinking_batch
from brainalign.encoding.trials import Trials

_BYTES_PER_MARGIN = 4 * 6  # with the arrays that form it


class Searchlights:
    """Neighbourhoods (outputs, channels) that stay on the GPU."""

    def __init__(self, neighbourhoods: sparse.csr_array) -> None:
        ordered = neighbourhoods.sorted_indices()
        parts = ordered.indptr, ordered.indices, ordered.data.astype(np.float32)
        edges, members, marks = (on_device(part, "cuda") for part in parts)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # "in beta state"
            self._members = torch.sparse_csr_tensor(edges, members, marks, ordered.shape)

    def accuracy(self, recorded: Tensor, predicted: Tensor, trials: Trials) -> np.ndarray:
        """As `searchlight_accuracy` gives it."""
        matched, other = (
            on_device(trials.sets[side].T, "cuda") for side in (trials.matched, trials.other)
        )

        def votes(size: int) -> Tensor:
            margins = (
                _margins(recorded, predicted, matched[:, part], other[:, part])
                for part in split(len(trials.matched), size)
            )
            return torch.stack([(self._members @ part).sign_().sum(1) for part in margins]).sum(0)

        size = gpu_batch(_BYTES_PER_MARGIN * recorded.shape[1], len(trials.matched))
        wins_less_losses = with_shrinking_batch(votes, size).double().cpu().numpy()
        return 0.5 + wins_less_losses / (2 * len(trials.matched))


def _margins(recorded: Tensor, predicted: Tensor, matched: Tensor, other: Tensor) -> Tensor:
    """(channels, trials), from the samples (set size, trials) of each side.

    (y - b)² - (y - a)² = (b - a)(b + a - 2y), which keeps the precision of tiny predictions.
    """
    margins = predicted.new_zeros(matched.shape[1], predicted.shape[1])
    rest = predicted - 2 * recorded
    for matched_samples, other_samples in zip(matched, other, strict=True):
        rival = predicted[other_samples]
        margins.addcmul_(rival - predicted[matched_samples], rival.add_(rest[matched_samples]))
    return margins.T.contiguous()
