"""Sound files, read a little at a time."""

import hashlib
import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit
from brainalign.core.stimulus import Stimulus

if TYPE_CHECKING:
    import numpy as np


class Sound:
    def __init__(self, path: str | Path) -> None:
        self.path = path
        with self._opened() as file:
            self.sampling_rate: int = file.samplerate
            self.seconds: float = file.frames / file.samplerate
        if self.seconds < 1:
            raise InputError(f"{path} holds {self.seconds:.2g} s of sound. Is it complete?")
        check_limit(path, int(self.seconds), "seconds of sound")

    def n_frames(self, rate: float) -> int:
        return math.floor(round(self.seconds * rate, 6))

    def windows(self, seconds: float, rate: float, at_once: int) -> Iterator["np.ndarray"]:
        """Batches of (frames, samples). Frame i's window ends at (i + 1) / rate seconds.

        The channels are averaged, and before the sound's start there is silence.
        """
        import numpy as np

        held, n_read = np.zeros(length := round(seconds * self.sampling_rate), np.float32), 0
        with self._opened() as file:
            for first in range(0, count := self.n_frames(rate), at_once):
                numbers = np.arange(first, min(first + at_once, count)) + 1
                ends = np.rint(numbers * self.sampling_rate / rate).astype(int) - n_read
                new = file.read(ends[-1], "float32", always_2d=True, fill_value=0)
                held, n_read = np.concatenate([held[-length:], new.mean(axis=1)]), n_read + ends[-1]
                yield np.lib.stride_tricks.sliding_window_view(held, length)[ends]

    def as_stimulus(self) -> Stimulus:
        """For a study without words. Each second stands in for one, so that the checks of timing
        still apply, and a sound that is heard twice is still found."""
        with open(self.path, "rb") as file:
            name = hashlib.file_digest(file, "sha256").hexdigest()[:8]
        seconds = range(int(self.seconds))
        words = [f"(second {at} of the sound {name})" for at in seconds]
        return Stimulus(words, list(map(float, seconds)), {}, [False] * len(words))

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        import soundfile

        try:
            with soundfile.SoundFile(str(self.path)) as file:
                yield file
        except soundfile.SoundFileError as error:
            raise InputError(
                f"{self.path} cannot be read as sound ({error}). Save it as WAV, FLAC or MP3."
            ) from error
