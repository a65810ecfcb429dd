"""Word vectors that remember their words, and each one's place in its window."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np

from brainalign.core.stimulus import letters


class PlacedVectors(np.ndarray):
    """An ordinary array of (words, dimensions), whose `places` and `labels` follow its rows. So the
    functions that fit treat a layer from `embed_words` as the workflow does."""

    _notes: np.ndarray | None = None  # (words, 2)

    @classmethod
    def of(cls, vectors: np.ndarray, places: np.ndarray, words: Sequence[str]) -> "PlacedVectors":
        labels = [zlib.crc32(letters(word).encode()) for word in words]
        return cls._noted(vectors, np.column_stack([places.astype(np.float64), labels]))

    @classmethod
    def _noted(cls, vectors: np.ndarray, notes: np.ndarray) -> "PlacedVectors":
        placed = vectors.view(cls)
        placed._notes = notes
        return placed

    @property
    def places(self) -> np.ndarray | None:
        """As in `Features`."""
        return None if self._notes is None else self._notes[:, 0]

    @property
    def labels(self) -> np.ndarray | None:
        """A number for each word, which equal words share."""
        return None if self._notes is None else self._notes[:, 1].astype(np.int64)

    def __array_finalize__(self, source: Any) -> None:
        if getattr(source, "shape", None) == self.shape:
            self._notes = getattr(source, "_notes", None)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        if plain.shape == self.shape and self._notes is not None:
            return self._noted(plain, self._notes)
        return plain[()] if return_scalar else plain

    def __getitem__(self, index: Any) -> Any:
        part = np.asarray(self)[index]
        rows = index[0] if isinstance(index, tuple) and index else index
        if self._notes is None or np.ndim(part) != 2 or np.ndim(rows) > 1:
            return part
        notes = self._notes[rows]
        return self._noted(part, notes) if notes.shape == (len(part), 2) else part

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        """Stories that were embedded apart may be joined."""
        found = super().__array_function__(function, types, args, kwargs)
        if function in (np.concatenate, np.vstack):
            notes: list[Any] = [getattr(part, "_notes", None) for part in args[0]]
            if all(note is not None for note in notes) and sum(map(len, notes)) == len(found):
                return self._noted(np.asarray(found), np.vstack(notes))
        return found

    def __reduce_ex__(self, protocol: Any) -> Any:
        plain = np.asarray(self)
        if self._notes is None:
            return plain.__reduce_ex__(protocol)
        return self._noted, (plain, self._notes)
