"""One sound through one model, written as it is computed so that memory does not grow."""

from contextlib import ExitStack
from pathlib import Path

from brainalign.core.devices import resolve_device
from brainalign.core.errors import naming
from brainalign.io.audio import Sound
from brainalign.io.large import appending_rows
from brainalign.io.npz import layer_file, save_arrays
from brainalign.io.provenance import write_provenance
from brainalign.models.audio_model import AudioModel
from brainalign.models.embedding import require_finite
from brainalign.models.kind import Machine
from brainalign.models.networks.description import as_described


def listen(
    *,
    audio: str,
    model: AudioModel,
    description: Path | None,
    context: int,
    layers: list[int] | None,
    name: str,
    frames: Path,
    device: str,
    threads: int,
) -> None:
    """layers: those to keep. None is all."""
    model, sound = as_described(model, description), Sound(audio)
    machine = Machine(resolve_device(device) if model.can_use_gpu else "cpu", threads)
    n_frames, writers = sound.n_frames(model.frame_rate()), {}
    with naming(f"models.{name}"), ExitStack() as files:
        for batch in model.listen(sound, context, machine):
            for layer in batch.keys() & (layers or batch):
                require_finite(rows := batch[layer], f"layer {layer} of {audio}")
                if layer not in writers:
                    save_arrays(path := layer_file(frames, layer), rate=model.frame_rate())
                    shape = n_frames, rows.shape[1]
                    writers[layer] = files.enter_context(appending_rows(path, "vectors", shape))
                writers[layer](rows)
    write_provenance(frames, machine.device)
