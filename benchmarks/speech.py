"""Windows of real speech through Whisper and wav2vec 2.0: batched, and one at a time."""

from functools import partial
from itertools import islice

import numpy as np
import torch
from torch.utils.flop_counter import FlopCounterMode

from brainalign.io.audio import Sound
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.products import onednn_linear
from brainalign.models.networks.speech import SpeechNetwork
from timing import data_folder, side_by_side

# The source, the seconds of context, the padding, and the number of frames to time
CASES = [
    ("facebook/wav2vec2-base-960h", 2, True, 32),
    ("openai/whisper-base", 2, False, 64),
    ("openai/whisper-base", 16, True, 8),
]


def best_product() -> float:
    """In GFLOP/s."""
    a, b = torch.randn(2048, 768), torch.randn(3072, 768)
    products = {"default": partial(torch.mm, a, b.T), "oneDNN": partial(onednn_linear, a, b)}
    return 2 * 2048 * 768 * 3072 / min(side_by_side(products, 15)[0].values()) / 1e9


def plain_reader(checkpoint: Checkpoint, seconds: int, padding: bool, sound: Sound):
    """One window at a time, through the network as transformers runs it."""
    network = SpeechNetwork(checkpoint, seconds, padding, "cpu")
    for module in network.model.modules():
        vars(module).pop("forward", None)
    return network, lambda count: list(islice(network.frames(sound, 10, at_once=1), count))


def operations(network: SpeechNetwork, read) -> float:
    """Of one window. Eager attention is made of the products that PyTorch counts."""
    network.model.set_attn_implementation("eager")
    with FlopCounterMode(display=False) as counter:
        read(1)
    network.model.set_attn_implementation("sdpa")
    return counter.get_total_flops()


def batched(network: SpeechNetwork, sound: Sound, count: int) -> np.ndarray:
    rows = np.empty((0, network.model.config.hidden_size))
    for batch in network.frames(sound, 10):
        if len(rows := np.vstack([rows, batch[max(batch)]])) >= count:
            break
    return rows


def main() -> None:
    sound, best = Sound(next(data_folder("alice_audio").glob("*.wav"))), best_product()
    print(f"Float32 on {torch.get_num_threads()} threads. The best product: {best:.0f} GFLOP/s.")
    for source, seconds, padding, count in CASES:
        plain, read = plain_reader(Checkpoint(source), seconds, padding, sound)
        plain.model.requires_grad_(False)
        ours, n_operations = (
            SpeechNetwork(Checkpoint(source), seconds, padding, "cpu"),
            operations(plain, read),
        )
        times, found = side_by_side(
            {"plain": partial(read, count), "ours": partial(batched, ours, sound, count)}
        )
        error = np.abs(
            np.vstack([own[max(own)] for own in found["plain"]]) - found["ours"][:count]
        ).max()
        slow, fast = times["plain"] / count, times["ours"] / len(found["ours"])
        print(
            f"  {source}, {seconds} s, padding {padding}: {1000 * fast:.0f} ms a frame against "
            f"{1000 * slow:.0f}, {slow / fast:.1f} times as fast, "
            f"{n_operations / fast / 1e9 / best:.0%} of the best product, within {error:.0e}"
        )


if __name__ == "__main__":
    main()
