"""Small ridges, kept for the job's next subject. Preparing one costs more than a few channels."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from brainalign.encoding.costs import RIDGE_CACHE_MB, FitSize, cached_mb
from brainalign.encoding.ridge import Ridge


class _RidgeCache:
    def __init__(self) -> None:
        self.is_enabled = False  # A notebook would never get the memory back.
        self._ridges: dict[tuple[Any, ...], Ridge] = {}
        self._megabytes = 0.0

    def ridge(
        self,
        design: np.ndarray,
        penalties: Sequence[float],
        *,
        inner_folds: int,
        moments: np.ndarray | None,
        device: str = "cpu",
        **options: Any,
    ) -> Ridge:
        """The arguments are those of `Ridge`."""
        new = Ridge(
            design, penalties, inner_folds=inner_folds, moments=moments, device=device, **options
        )
        size = cached_mb(FitSize(len(design), design.shape[1], 0), inner_folds, len(penalties))
        if not (self.is_enabled and size and device == "cpu") or options.get("decomposition"):
            return new
        content = hashlib.sha256(design.tobytes()).digest(), design.shape, design.dtype
        folds = inner_folds, None if moments is None else moments.tobytes()
        key = (*content, *folds, tuple(penalties), *sorted(options.items()))
        # The first ones stay. Subjects ask in turn, so the oldest is the next to be needed.
        if key not in self._ridges and self._megabytes + size <= RIDGE_CACHE_MB:
            self._ridges[key] = new
            self._megabytes += size
        return self._ridges.get(key, new)


RIDGE_CACHE = _RidgeCache()
