"""Networks that listen: Whisper's encoder, wav2vec 2.0, HuBERT and WavLM."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

from brainalign.core.keys import Distinct, key, limits
from brainalign.models.audio_model import LOW_PASS, AudioModel, Frames
from brainalign.models.kind import Machine
from brainalign.models.remote import TRANSFORMERS_REFERENCE, Transformer

if TYPE_CHECKING:
    from brainalign.io.audio import Sound


@dataclass(frozen=True, kw_only=True)
class Speech(AudioModel, Transformer):
    heading = "Speech and sound"
    without = (
        "adapters",
        *("lowercase", "spaces", "restart_each_run"),
        *("window_tokens", "device_map", "trust_remote_code"),
    )
    first_layer = 1
    takes_full_context = False
    methods = "the hidden states of the speech network {source}, through transformers"
    references = (TRANSFORMERS_REFERENCE,)

    contexts: Distinct[Annotated[int, limits(minimum=1, maximum=30)]] = key([2])  # type: ignore[assignment]
    rate: Annotated[float, limits(minimum=1, maximum=50)] = key(
        10, "Frames per second. Each has a window of its own, so the work grows with this number."
    )
    padding: bool = key(
        True,
        "`true` fills each of Whisper's windows with silence to the 30 s that it was trained on.",
        more="`false` is many times faster for short windows, but gives other vectors.",
    )

    def context_unit(self) -> str:
        return "second"

    def frame_rate(self) -> float:
        return self.rate

    def listen(self, sound: "Sound", context: int, machine: Machine) -> Frames:
        from brainalign.models.networks.speech import SpeechNetwork

        network = SpeechNetwork(self.checkpoint(), context, self.padding, machine.device)
        return network.frames(sound, self.rate)

    def fetch(self) -> None:
        from brainalign.models.networks.hub import fetch_weights

        self.checkpoint().feature_extractor()
        if not self.untrained:
            fetch_weights(self.source, self.revision)

    def methods_details(self) -> list[str]:
        framed = (
            f"The frame rate was {self.rate:g} Hz. A frame's vector was the mean of the "
            "states in that frame, from a window of sound that ended with it."
        )
        return [framed, *["Windows were not padded."] * (not self.padding), LOW_PASS]
