"""Word vectors that wait in a file, without a map, whose pages would count as the job's memory."""

import os
from typing import IO

import numpy as np


class SpilledVectors:
    """(words, dimensions), of which any rows are set at a time. Many can share one file."""

    def __init__(self, file: IO[bytes], shape: tuple[int, int]) -> None:
        self._file, self._shape = file, shape
        self._starts: list[int] = []

    def __setitem__(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        self._starts.append(self._file.seek(0, os.SEEK_END))
        np.save(self._file, rows)
        np.save(self._file, vectors)

    def load(self) -> np.ndarray:
        vectors = np.empty(self._shape, np.float32)
        for start in self._starts:
            self._file.seek(start)
            rows = np.load(self._file)
            vectors[rows] = np.load(self._file)
        return vectors
