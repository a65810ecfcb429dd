"""Batched embedding with the real BERT, against one window at a time and the processor's limit."""

from functools import partial
from typing import Any

import numpy as np
import torch
import transformers

from brainalign.datasets.simulation.story import story_words
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.networks.products import onednn_linear
from brainalign.models.text import Text
from shorthand import embed_words
from timing import peak_gigabytes, side_by_side

BERT, N_WORDS, CONTEXT = "google-bert/bert-base-uncased", 1000, 10
N_SLOW = 200  # words for the slow path, whose time per word does not depend on the others


@torch.inference_mode()
def one_window_at_a_time(tokenizer: Any, model: Any, words: list[str]) -> np.ndarray:
    rows = []
    for index, word in enumerate(words):
        window = " ".join(words[max(0, index - CONTEXT + 1) : index + 1])
        output = model(**tokenizer(window, return_tensors="pt"), output_hidden_states=True)
        pieces = slice(-1 - len(tokenizer.tokenize(word)), -1)
        rows.append(torch.cat(output.hidden_states[1:])[:, pieces].mean(1))
    return torch.stack(rows, dim=1).numpy()


def best_rate() -> float:
    """Operations per second: the best of three libraries and three sizes, five times each."""
    products = torch.nn.functional.linear, onednn_linear, lambda a, b: a.numpy() @ b.numpy().T
    rates = []
    for rows, inner, columns in [(1024, 768, 3072), (2048, 2048, 2048), (4096, 768, 768)]:
        arrays = torch.randn(rows, inner), torch.randn(columns, inner)
        times, _ = side_by_side(
            {str(n): partial(own, *arrays) for n, own in enumerate(products)}, 5
        )
        rates.append(2 * rows * inner * columns / min(times.values()))
    return max(rates)


def operations(bert: Network, text: Text) -> float:
    """Of the linear layers, as far as they are really run."""
    count = 0

    def add(layer: Any, _: Any, output: torch.Tensor) -> None:
        nonlocal count
        count += 2 * layer.in_features * output.numel()

    layers = (layer for layer in bert.model.modules() if isinstance(layer, torch.nn.Linear))
    hooks = [layer.register_forward_hook(add) for layer in layers]
    embed_words(bert, text)
    for hook in hooks:
        hook.remove()
    return count


def main() -> None:
    transformers.logging.set_verbosity_error()
    text = Text([word for word, _ in story_words(tr=2)[:N_WORDS]], CONTEXT)
    bert = Network.load(Checkpoint(BERT))
    n_operations, peak = operations(bert, text), peak_gigabytes()
    plain, halved = (
        transformers.AutoModel.from_pretrained(BERT),
        Network.load(Checkpoint(BERT, dtype="bfloat16")),
    )
    few = Text(text.words[:N_SLOW], CONTEXT)
    times, results = side_by_side(
        {
            "one window at a time": partial(one_window_at_a_time, bert.tokenizer, plain, few.words),
            "batched": lambda: np.array(embed_words(bert, text)[1:]),
            "batched, bfloat16": lambda: np.array(embed_words(halved, few)[1:]),
        }
    )
    print(
        f"BERT at context {CONTEXT}, {torch.get_num_threads()} threads. "
        "Milliseconds per word, medians of 3:"
    )
    each = {name: 1000 * times[name] / results[name].shape[1] for name in times}
    for name, time in each.items():
        print(f"  {name:40} {time:6.1f} {each['one window at a time'] / time:6.1f} x")
    exact, batched, rounded = (own[:, :N_SLOW] for own in results.values())
    cosine = (exact * rounded).sum(2) / np.linalg.norm([exact, rounded], axis=3).prod(axis=0)
    gain = each["one window at a time"] / each["batched"]
    rate, best = n_operations / times["batched"], best_rate()
    print(
        f"  Float32 within {np.abs(exact - batched).max():.0e}, in {peak:.2f} GB. bfloat16 has a "
        f"cosine of {cosine.mean():.5f}, at least {cosine.min():.4f}.\n"
        f"  {rate / 1e9:.0f} GFLOP/s, {rate / best:.0%} of the best product's {best / 1e9:.0f}; at "
        f"that rate it would be {gain * best / rate:.1f} x."
    )


if __name__ == "__main__":
    main()
