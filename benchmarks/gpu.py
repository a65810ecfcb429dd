"""Absolute times on a GPU, beside himalaya on the same card and checked against the CPU.

The data is SIMULATED. BERT has random weights, which run as fast as trained ones, so nothing is
downloaded. Without a GPU, the same code runs at a small size on PyTorch's CPU tensors.
"""

import re
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch
import transformers

from brainalign.analyses.agreement.items.generated import generate_pairs
from brainalign.analyses.agreement.items.sampling import choose_pairs
from brainalign.analyses.agreement.masked import score_masked
from brainalign.core import arrays
from brainalign.core.devices import resolve_device
from brainalign.datasets.simulation.story import story_words
from brainalign.encoding import ridge
from brainalign.encoding.banded import Band, nested_predictions
from brainalign.models.layers import Uniform
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.networks.uniform import BASE
from brainalign.models.text import Text
from fold import N_VOXELS, SimulatedFold
from long_design import N_COLUMNS, N_FOLDS, N_SAMPLES, long_problem
from shorthand import embed_words, embed_words_altered, fit_ridge
from timing import PENALTIES, THREADS, side_by_side

TEMPLATES = Path(__file__).parents[1] / "src/brainalign/analyses/agreement/items/templates.yaml"
HAS_GPU = torch.cuda.is_available()
CARD, SMALLER = (resolve_device("cuda"), 1) if HAS_GPU else ("cpu", 12)
N_WORDS, TABLE_1 = 5176 // SMALLER**2, [BASE, 1, 2, 6, 11]


def encoding() -> None:
    n_voxels = N_VOXELS // SMALLER
    for n_columns in (40, 3072 // SMALLER):
        if HAS_GPU:
            torch.cuda.reset_peak_memory_stats()
        fold = SimulatedFold(n_columns, n_voxels, device="cuda")
        found = fold.ridge_and_searchlight()
        peak = torch.cuda.max_memory_allocated() / 1e9
        fold.compare([ridge._BACKENDS["cuda"]], sorted({min(4096, n_voxels), n_voxels}), rounds=3)
        on_cpu = SimulatedFold(n_columns, n_voxels).ridge_and_searchlight()
        accuracy, r = np.abs(np.subtract(found, on_cpu))
        print(
            f"  {peak:.1f} GB on the card. Against the CPU, accuracy is within 0.001 in "
            f"{(accuracy < 0.0011).mean():.2%} of voxels, "
            f"and r within 1e-5 in {(r < 1e-5).mean():.2%}."
        )
    fold = SimulatedFold(n_voxels=n_voxels, device="cuda")
    model, *controls = (
        Band(*(np.roll(x[0], k, 0) for x in (fold.train, fold.test))) for k in (0, 50, 100, 150)
    )
    banded = partial(nested_predictions, model, controls, fold.train[1], PENALTIES, device="cuda")
    print(
        f"Banded ridge with three bands of controls: {side_by_side({'': banded}, 1)[0]['']:.1f} s"
    )


def long_fit() -> None:
    """Whether `penalty_search: shortcut` pays on this card, if himalaya's search fits on it."""
    problem = long_problem(N_SAMPLES // SMALLER, N_COLUMNS // SMALLER, 20_000 // SMALLER)
    fit = partial(
        fit_ridge, *problem, PENALTIES, inner_folds=N_FOLDS, device="cuda", threads=THREADS
    )
    times, fits = side_by_side(
        {own: partial(fit, search=own) for own in ("shortcut", "himalaya")}, 1
    )
    same = np.mean(fits["shortcut"].penalties == fits["himalaya"].penalties)
    print(
        f"{problem[0].shape} for {problem[1].shape[1]} voxels: {times['shortcut']:.1f} s by the "
        f"shortcut, and {times['himalaya']:.1f} s by himalaya, with the same penalty in {same:.2%}"
    )


def save_bert(folder: str) -> None:
    """Its architecture, with a vocabulary of the words that are read here."""
    text = " ".join(word for word, _ in story_words(2)) + TEMPLATES.read_text()
    tokens = [
        "[PAD]",
        "[UNK]",
        "[CLS]",
        "[SEP]",
        "[MASK]",
        *sorted({*re.findall(r"\w+|\S", text.lower())}),
    ]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.BertTokenizer(vocab=vocabulary).save_pretrained(folder)
    transformers.BertConfig().save_pretrained(folder)


def networks(source: str) -> None:
    def load(device: str, dtype: str = "float32") -> Network:
        return Network.load(Checkpoint(source, untrained=True, dtype=dtype), device)

    bert, halved = load(CARD), load(CARD, "bfloat16")
    # Shuffled, since a window that repeats is embedded only once.
    words = np.random.default_rng(0).choice([word for word, _ in story_words(2)], N_WORDS).tolist()
    masked = Network.load(
        Checkpoint(source, untrained=True), CARD, transformers.AutoModelForMaskedLM
    )
    pairs = choose_pairs(generate_pairs(TEMPLATES), "all", max(1, 2000 // SMALLER**3), 0)
    times, results = side_by_side(
        {
            "context 10": partial(embed_words, bert, Text(words, 10)),
            "context 10, bfloat16": partial(embed_words, halved, Text(words, 10)),
            "context 10, 12 altered layers": partial(
                embed_words_altered, bert, Text(words, 10), Uniform()
            ),
            "context 40": partial(embed_words, bert, Text(words, 40)),
            f"agreement, {len(pairs)} pairs, 5 variants": partial(
                score_masked, masked, pairs, TABLE_1, Uniform()
            ),
        }
    )
    print(f"BERT with random weights, {N_WORDS} words. Seconds, medians of 3:")
    for name, seconds in times.items():
        print(f"  {name:50} {seconds:7.2f}")
    on_cpu = embed_words(load("cpu"), Text(words[:200], 10))
    error = np.abs(np.array(results["context 10"])[:, :200] - on_cpu).max()
    print(f"  Vectors within {error:.0e} of the CPU's")


def main() -> None:
    transformers.logging.set_verbosity_error()
    if HAS_GPU:
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}. Simulated, one fold.")
    else:
        print("There is no GPU. These small sizes on the CPU only show that the benchmark runs.")
        arrays._TORCH_DEVICES["cuda"], ridge._BACKENDS["cuda"] = "cpu", "torch"
    encoding()
    long_fit()
    with tempfile.TemporaryDirectory() as folder:
        save_bert(folder)
        networks(folder)


if __name__ == "__main__":
    main()
