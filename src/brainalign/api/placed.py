"""Word vectors that remember each word's place in its window."""

from typing import Any

import numpy as np


class PlacedVectors(np.ndarray):
    """An ordinary array of (words, dimensions), whose `places` follow its rows. So the functions
    that fit treat a layer from `embed_words` as the workflow does."""

    places: np.ndarray | None = None  # as in `Features`

    @classmethod
    def of(cls, vectors: np.ndarray, places: np.ndarray) -> "PlacedVectors":
        placed = vectors.view(cls)
        placed.places = places
        return placed

    def __array_finalize__(self, source: Any) -> None:
        if getattr(source, "shape", None) == self.shape:
            self.places = getattr(source, "places", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        if plain.shape == self.shape and self.places is not None:
            return self.of(plain, self.places)
        return plain[()] if return_scalar else plain

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        rows = index[0] if isinstance(index, tuple) and index else index
        if self.places is None or np.ndim(part) != 2 or np.ndim(rows) > 1:
            return part
        places = self.places[rows]
        return self.of(part, places) if np.shape(places) == part.shape[:1] else part

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """Stories that were embedded apart may be joined."""
        found = super().__array_function__(function, types, args, kwargs)
        if function in (np.concatenate, np.vstack):
            places: list[Any] = [getattr(part, "places", None) for part in args[0]]
            if all(own is not None for own in places) and sum(map(len, places)) == len(found):
                return self.of(np.asarray(found), np.hstack(places))
        return found

    def __reduce_ex__(self, protocol: Any) -> Any:
        plain = np.asarray(self)
        if self.places is None:
            return plain.__reduce_ex__(protocol)
        return self.of, (plain, self.places)
