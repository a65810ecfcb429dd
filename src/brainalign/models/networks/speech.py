"""The states of a speech network at the end of each window of sound."""

from functools import partial

import numpy as np
import torch
import transformers
from scipy.signal import resample_poly

from brainalign.core.blocks import gpu_batch, split, with_shrinking_batch
from brainalign.core.progress import with_progress
from brainalign.io.audio import Sound
from brainalign.models.audio_model import Frames
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.pooling import a_part_per_thread
from brainalign.models.networks.products import use_fastest_products

_STATES_PER_SECOND, _PADDED_SECONDS = 50, 30
_CPU_STATES, _GPU_STATES = 1600, 48_000  # in one batch, at most


class SpeechNetwork:
    def __init__(self, checkpoint: Checkpoint, seconds: int, padding: bool, device: str) -> None:
        transformers.logging.set_verbosity_error()
        config, self._seconds = checkpoint.config(), seconds
        self._extractor = checkpoint.feature_extractor()
        self._is_whisper = config.is_encoder_decoder
        model = checkpoint.model(config, transformers.AutoModel, device)
        self.model = model.get_encoder() if self._is_whisper else model
        self._read_seconds = _PADDED_SECONDS if self._is_whisper and padding else seconds
        if self._is_whisper:  # It takes as many states as it has positions.
            n_states = config.max_source_positions = _STATES_PER_SECOND * self._read_seconds
            self.model.config.max_source_positions = n_states
            table = self.model.embed_positions
            table.weight.data, table.num_embeddings = table.weight.data[:n_states], n_states
        if device == "cpu":
            use_fastest_products(self.model)

    def frames(self, sound: Sound, rate: float, at_once: int | None = None) -> Frames:
        at_once = n_fitting = at_once or self._windows_at_once()
        batches = sound.windows(self._seconds, rate, at_once)

        def in_parts(windows: np.ndarray, size: int) -> list[np.ndarray]:
            nonlocal n_fitting
            n_fitting = size  # The next batch starts from the size that this one ends with.
            parts = (windows[part] for part in split(len(windows), size))
            states = [self._last_states(part, sound.sampling_rate, rate) for part in parts]
            return [np.concatenate(layer) for layer in zip(*states, strict=True)]

        for _ in with_progress(range(0, sound.n_frames(rate), at_once), "batches"):
            layers = with_shrinking_batch(partial(in_parts, next(batches)), n_fitting)
            yield dict(enumerate(layers, 1))

    @torch.inference_mode()
    def _last_states(
        self, windows: np.ndarray, sampling_rate: int, rate: float
    ) -> list[np.ndarray]:
        """Each layer's mean over the windows' last frame."""
        # Window by window, since a filter over the whole sound would let later samples in.
        wanted = self._extractor.sampling_rate
        resampled = list(resample_poly(windows, wanted, sampling_rate, axis=1))
        length = {"max_length": self._read_seconds * wanted} if self._is_whisper else {}
        given = self._extractor(resampled, sampling_rate=wanted, return_tensors="pt", **length)
        values = given[self._extractor.model_input_names[0]].to(self.model.device, self.model.dtype)
        n_last = max(1, round(_STATES_PER_SECOND / rate))

        def forward(part: torch.Tensor, _: torch.Tensor) -> list[torch.Tensor]:
            layers = self.model(part, output_hidden_states=True).hidden_states[1:]
            spoken = (layer[:, : _STATES_PER_SECOND * self._seconds] for layer in layers)
            return [layer[:, -n_last:].float().mean(1) for layer in spoken]

        return [layer.cpu().numpy() for layer in a_part_per_thread(forward)(values, values)]

    def _windows_at_once(self) -> int:
        n_states = _CPU_STATES
        if self.model.device.type == "cuda":
            config = self.model.config
            # The first convolution of wav2vec 2.0 has 64 steps of 512 channels for each state.
            values = config.hidden_size * (config.num_hidden_layers + 24) + 100_000
            n_states = gpu_batch(4 * values, _GPU_STATES)
        return max(1, n_states // (_STATES_PER_SECOND * self._read_seconds))
