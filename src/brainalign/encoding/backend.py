"""What every call of himalaya shares: the only module that touches its global backend."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from himalaya.backend import get_backend, set_backend

_BACKENDS = {"cpu": "numpy", "cuda": "torch_cuda"}


@contextmanager
def backend_of(device: str) -> Iterator[Any]:
    previous = get_backend()
    try:
        with warnings.catch_warnings():  # A kernel is in float64 on purpose.
            warnings.filterwarnings("ignore", "GPU backend .* single precision")
            yield set_backend(_BACKENDS[device])
    finally:
        set_backend(previous)


def r2_gain(truth: Any, predictions: Any) -> Any:
    """R² above that of predicting zero, for (penalties, samples, channels) on any backend.

    It ranks penalties as R² does. R² itself cannot tell the largest ones apart in float32.
    """
    is_varying = (truth != truth[0]).any(0)
    variation = ((truth - truth.mean(0)) ** 2).sum(0)
    gain = (predictions * (2 * truth - predictions)).sum(1)
    return gain * is_varying / (variation + ~is_varying)
