"""Embedding all 12 altered layers, and all 144 altered heads, against one pass of BERT."""

from functools import partial

import torch
import transformers

from brainalign.datasets.simulation.story import story_words
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.hidden_states import embed_variants
from brainalign.models.networks.network import Network
from brainalign.models.text import Text
from shorthand import embed_words, embed_words_altered
from timing import side_by_side

N_WORDS = {1: 1500, 10: 300}  # by context
ALTERATIONS = {"all heads": Uniform(), "heads 1 to 6": Uniform(heads=range(1, 7))}


def main() -> None:
    transformers.logging.set_verbosity_error()
    bert = Network.load(Checkpoint("google-bert/bert-base-uncased"))
    print(f"BERT in float32, {torch.get_num_threads()} threads. Seconds, medians of 3:")
    for context, n_words in N_WORDS.items():
        arguments = (bert, Text([word for word, _ in story_words(tr=2)[:n_words]], context))
        contenders = {"unaltered": partial(embed_words, *arguments)}
        for name, uniform in ALTERATIONS.items():
            contenders[f"12 altered, {name}"] = partial(embed_words_altered, *arguments, uniform)
        three, each = (
            [None, Uniform(), Uniform("learned")],
            [Uniform(heads=[n]) for n in range(1, 13)],
        )
        contenders["unaltered and two alterations"] = partial(embed_variants, *arguments, three)
        contenders["unaltered and 144 heads"] = partial(embed_variants, *arguments, [None, *each])
        times, _ = side_by_side(contenders)
        for name, seconds in times.items():
            label = f"{n_words} words, context {context}, {name}"
            print(f"  {label:55} {seconds:6.2f} {seconds / times['unaltered']:6.2f} x the cost")


if __name__ == "__main__":
    main()
