"""Sound files, read a little at a time."""

import io
import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit
from brainalign.io.formats.suffixes import is_format

if TYPE_CHECKING:
    import numpy as np


_BLOCK = 1 << 16  # samples
_MOST_BIT_RATES = 50  # An MP3's highest bit rate is at most 40 times its lowest.


class Sound:
    def __init__(self, path: str | Path) -> None:
        import soundfile

        self.path = path
        try:
            header = soundfile.info(str(path))
            self.sampling_rate: int = header.samplerate
            is_counted = is_format(path, (".wav",))  # Other headers may claim any length.
            length = header.frames if is_counted else sum(map(len, self._blocks()))
        except soundfile.SoundFileError as error:
            raise InputError(
                f"{path} cannot be read as sound ({error}). Save it as WAV, FLAC or MP3."
            ) from error
        self.seconds: float = length / self.sampling_rate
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

        held, n_done = np.zeros(length := round(seconds * self.sampling_rate), np.float32), 0
        blocks = self._blocks()
        for first in range(0, count := self.n_frames(rate), at_once):
            numbers = np.arange(first, min(first + at_once, count)) + 1
            ends = np.rint(numbers * self.sampling_rate / rate).astype(int) - n_done
            parts = [held]
            while (n_lacking := length + ends[-1] - sum(map(len, parts))) > 0:
                parts.append(next(blocks, np.zeros(n_lacking, np.float32)))
            held = np.concatenate(parts)
            yield np.lib.stride_tricks.sliding_window_view(held, length)[ends]
            held, n_done = held[ends[-1] :], n_done + ends[-1]

    def _blocks(self) -> Iterator["np.ndarray"]:
        """From start to end, without a seek, at which an MP3's decoder would lose its state."""
        import numpy as np
        import soundfile

        class Stream(soundfile.SoundFile):  # type: ignore[misc]
            def seekable(self) -> bool:
                return False  # Otherwise each read ends in a seek.

        def decoded(file: Any, rest: _Mp3Rest | None = None) -> Iterator["np.ndarray"]:
            with file:
                block = np.full((_BLOCK, file.channels), np.nan, np.float32)
                try:
                    while len(filled := file.read(out=block)):
                        yield filled.mean(axis=1)
                        block.fill(np.nan)
                except soundfile.SoundFileError:
                    if not rest or rest.read(1):
                        raise
                    yield block[~np.isnan(block[:, 0])].mean(axis=1)  # It ends within a frame.

        if not is_format(self.path, (".mp3",)):
            yield from decoded(Stream(str(self.path)))
            return
        with _Mp3Rest(self.path) as rest:
            yield from decoded(Stream(rest), rest)
            # Of files that were joined, the first one's header counts only its own frames.
            while rest.starts_anew():
                try:
                    part = Stream(rest)
                except soundfile.SoundFileError:
                    return  # What is left is a tag.
                if part.samplerate != self.sampling_rate:
                    raise InputError(f"{self.path} changes its sampling rate. Save it as WAV.")
                yield from decoded(part, rest)


class _Mp3Rest(io.FileIO):
    """The part of a file that is yet to be decoded.

    Without a header, libsndfile stops at a length that it guesses from the size of the file and
    of its first frame. So this claims a size that no guess can fall short of.
    """

    _start = 0

    def starts_anew(self) -> bool:
        """At the present place, if anything was read and anything is left."""
        last, self._start = self._start, super().tell()
        if self.read(3) == b"TAG":  # the 128 bytes that may end a part
            self._start += 128
        self.seek(0)
        return last < self._start < os.path.getsize(self.name)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        end = _MOST_BIT_RATES * os.path.getsize(self.name)
        origin = {os.SEEK_SET: self._start, os.SEEK_CUR: super().tell(), os.SEEK_END: end}[whence]
        return super().seek(origin + offset) - self._start

    def readinto(self, buffer: Any) -> int:
        if super().tell() >= _MOST_BIT_RATES * os.path.getsize(self.name) - len(buffer):
            buffer[:] = bytes(len(buffer))  # The decoder looks there for a tag.
            return len(buffer)
        return super().readinto(buffer) or 0

    def tell(self) -> int:
        return super().tell() - self._start
