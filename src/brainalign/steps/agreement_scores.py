"""Score the sentence pairs with the base network and each altered one.

The variants share one job because they share the layers below their alteration. So that a new
variant or condition computes only itself, and a stopped job resumes, each condition's scores
under each variant are kept in `store`, named by a hash of all that they depend on.
"""

import hashlib
import json
import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import torch
import transformers

from brainalign.agreement.pairs import Pair, Scores, rows_by_condition, variant_name
from brainalign.agreement.scorer import load_scorer
from brainalign.devices import resolve_device
from brainalign.embed.checkpoint import Checkpoint
from brainalign.embed.uniform import BASE, Uniform
from brainalign.provenance import provenance
from brainalign.storage import load_arrays, save_arrays

log = logging.getLogger(__name__)


def run(
    *,
    pairs: Path,
    description: Path,
    selection: Path,
    scores: Path,
    store: str,
    checkpoint: dict[str, Any],
    uniform: dict[str, Any],
    stamps: Sequence[Any],
    device: str,
    threads: int,
) -> None:
    device = resolve_device(device)
    torch.set_num_threads(threads)
    transformers.logging.set_verbosity_error()
    checkpoint["revision"] = json.loads(description.read_text())["revision"]
    scorer = cache(lambda: load_scorer(Checkpoint(**checkpoint), device, Uniform(**uniform)))
    altered = [BASE, *json.loads(selection.read_text())]
    versions = [torch.__version__, transformers.__version__]

    def stored_file(group: Sequence[Pair], layer: int) -> Path:
        sentences = [(pair.good, pair.bad) for pair in group]
        variant = "base" if layer == BASE else [layer, uniform]
        key = json.dumps([sentences, variant, checkpoint, stamps, versions], sort_keys=True)
        return Path(store, hashlib.sha256(key.encode()).hexdigest()[:32] + ".npz")

    every_pair = [Pair(*row) for row in load_arrays(pairs)["pairs"].tolist()]
    values = np.empty((len(altered), len(every_pair), 2), np.float32)
    skipped = np.empty(len(every_pair), object)
    for condition, rows in rows_by_condition(every_pair).items():
        group = [every_pair[row] for row in rows]
        files = {layer: stored_file(group, layer) for layer in altered}
        if due := [layer for layer in altered if not files[layer].exists()]:
            names = ", ".join(map(variant_name, due))
            log.info("%s: %d pairs through %s on %s", condition, len(group), names, device)
            _store(scorer()(group, due), [files[layer] for layer in due])
        for index, layer in enumerate(altered):
            stored = load_arrays(files[layer])
            values[index, rows], skipped[rows] = stored["values"], stored["skipped"]
    save_arrays(
        scores,
        altered=altered,
        values=values,
        skipped=skipped.astype(str),
        provenance=provenance(device),
    )


def _store(scores: Scores, files: Sequence[Path]) -> None:
    for values, file in zip(scores.values, files, strict=True):
        # Renamed into place, so that a killed job leaves no half of a file.
        partial = file.with_suffix(".partial.npz")
        save_arrays(partial, values=values, skipped=scores.skipped)
        partial.replace(file)
