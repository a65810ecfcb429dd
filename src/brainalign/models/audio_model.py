"""What the kinds that listen to `dataset.audio` share."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from brainalign.models.kind import Machine, ModelKind

if TYPE_CHECKING:
    import numpy as np

    from brainalign.io.audio import Sound

Frames = Iterator[Mapping[int, "np.ndarray"]]  # batch by batch, each layer's (frames, dimensions)

LOW_PASS = "Its frames were low-pass filtered to the recording's rate with a Lanczos window."


@dataclass(frozen=True, kw_only=True)
class AudioModel(ModelKind):
    def reads(self) -> str:
        return "audio"

    def frame_rate(self) -> float:
        raise NotImplementedError

    def listen(self, sound: "Sound", context: int, machine: Machine) -> Frames:
        """A frame's rows must come from the sound up to that frame's end alone."""
        raise NotImplementedError
