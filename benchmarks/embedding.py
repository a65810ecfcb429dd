"""Batched embedding against one window at a time, with the real BERT."""

import numpy as np
import torch
import transformers

from brainalign.embed.checkpoint import Checkpoint
from brainalign.embed.kinds.huggingface import embed_words
from brainalign.embed.network import Network
from brainalign.embed.text import Text
from brainalign.simulate.story import story_words
from timing import side_by_side

N_WORDS, CONTEXT = 500, 10


@torch.inference_mode()
def one_window_at_a_time(bert: Network, words: list[str]) -> np.ndarray:
    rows = []
    for index, word in enumerate(words):
        window = " ".join(words[max(0, index - CONTEXT + 1) : index + 1])
        output = bert.model(
            **bert.tokenizer(window, return_tensors="pt"), output_hidden_states=True
        )
        pieces = slice(-1 - len(bert.tokenizer.tokenize(word)), -1)
        rows.append(torch.cat(output.hidden_states[1:])[:, pieces].mean(1))
    return torch.stack(rows, dim=1).numpy()


def main() -> None:
    transformers.logging.set_verbosity_error()
    bert = Network.load(Checkpoint("google-bert/bert-base-uncased"))
    words = [word for word, _ in story_words(tr=2)[:N_WORDS]]
    times, vectors = side_by_side(
        {
            "one window at a time": lambda: one_window_at_a_time(bert, words),
            "batched": lambda: embed_words(bert, Text(words, CONTEXT))[1:],
        }
    )
    print(
        f"BERT in float32, {N_WORDS} words, context {CONTEXT}, {torch.get_num_threads()} threads. "
        "Milliseconds per word, medians of 3:"
    )
    for name, seconds in times.items():
        ratio = times["one window at a time"] / seconds
        print(f"  {name:40} {1000 * seconds / N_WORDS:6.1f} {ratio:6.1f} x")
    print(f"Vectors within {np.abs(np.subtract(*vectors.values())).max():.0e}")


if __name__ == "__main__":
    main()
