import json
from pathlib import Path

import numpy as np

WORDS, CONTEXTS = json.loads(Path("words.json").read_text())


def one_at_a_time(layers_of):
    """By context, (layers, words, dimensions). `layers_of` sees a window's words and no others."""
    windows = {k: [WORDS[max(0, n - k + 1) : n + 1] for n in range(len(WORDS))] for k in CONTEXTS}
    return {k: np.stack([layers_of(window) for window in windows[k]], axis=1) for k in CONTEXTS}


def save(network, **models):
    arrays = {f"{name} {k}": rows for name, by_k in models.items() for k, rows in by_k.items()}
    np.savez(network, **arrays)
