"""Plain features of the sound: its loudness, and its spectrum."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from brainalign.core.keys import key
from brainalign.models.audio_model import LOW_PASS, AudioModel, Frames
from brainalign.models.kind import Contexts, Machine

if TYPE_CHECKING:
    from brainalign.io.audio import Sound

_WINDOW_SECONDS, _N_BANDS, _HIGHEST_HZ = 0.025, 32, 8000
_QUIETEST = 1e-10  # in power, so that digital silence has a logarithm
_DESCRIPTIONS = {
    "envelope": "the root mean square",
    "log_mel": f"the logarithm of the power in {_N_BANDS} mel bands up to 8 kHz",
}


@dataclass(frozen=True, kw_only=True)
class Acoustic(AudioModel):
    heading = "Speech and sound"
    environment = "torch"
    without = ("contexts", "restart_each_run")
    methods = "acoustic"

    contexts: Contexts = key([1])
    feature: Literal["envelope", "log_mel"] = key(
        "envelope", "The sound's `envelope`, which follows its loudness, or its `log_mel` spectrum."
    )

    def context_unit(self) -> str:
        return ""

    def frame_rate(self) -> float:
        return 100

    def listen(self, sound: "Sound", context: int, machine: Machine) -> Frames:
        import numpy as np

        batches = sound.windows(_WINDOW_SECONDS, self.frame_rate(), at_once=1000)
        if self.feature == "envelope":
            yield from ({0: np.sqrt(np.mean(batch**2, axis=1, keepdims=True))} for batch in batches)
            return
        from transformers.audio_utils import mel_filter_bank

        rate = sound.sampling_rate
        n_bins = round(_WINDOW_SECONDS * rate) + 1  # of windows padded to twice their length
        highest = min(_HIGHEST_HZ, rate / 2)
        bands = mel_filter_bank(n_bins, _N_BANDS, 0, highest, rate, "slaney", "slaney")
        for windows in batches:
            spectrum = np.fft.rfft(
                windows * np.hanning(windows.shape[1]), 2 * windows.shape[1], norm="forward"
            )
            yield {0: np.log10(np.abs(spectrum) ** 2 @ bands + _QUIETEST)}

    def methods_details(self) -> list[str]:
        taken = f"Every 10 ms we took {_DESCRIPTIONS[self.feature]} of the last 25 ms of sound."
        return [taken, LOW_PASS]
