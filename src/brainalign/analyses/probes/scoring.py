"""One task on every layer and variant of one network."""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.analyses.probes.examples import Examples
from brainalign.core.errors import naming
from brainalign.io.npz import save_arrays
from brainalign.io.provenance import provenance
from brainalign.models.networks.description import Description
from brainalign.study.variants import Arrays, Tested, Variants

COLUMNS = ("altered", "layer", "measure", "score", "baseline")


def score_task(
    *,
    name: str,
    examples: Path,
    kind: str,
    task: str,
    seed: int,
    tested: Tested,
    selection: Path,
    scores: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    """A variant is probed at its altered layer and at those above. The others are the base's."""
    variants, given = Variants(tested, device, threads, digest), Examples.load(examples)
    from brainalign.analyses.probes.compute import probe_layers
    from brainalign.models.networks.alteration import altering
    from brainalign.models.networks.likelihood import load_language_model
    from brainalign.models.networks.network import Network

    last = Description.load(tested.description).architecture.depth or 0
    scored = sorted({*json.loads(selection.read_text()), *variants.altered[1:]})
    scored = [last] if kind == "swag" else scored
    load = partial(
        load_language_model if kind == "swag" else Network.load,
        variants.checkpoint,
        variants.device,
    )

    def score(altered: list[int]) -> Iterator[Arrays]:
        network = load()
        for first in altered:
            layers = [layer for layer in scored if layer >= first]
            with altering(network, first, tested.uniform):
                found = probe_layers(network, given, kind, task, layers, seed)
            rows = [
                (first, n, *row)
                for n, of_layer in zip(layers, found, strict=True)
                for row in of_layer
            ]
            yield dict(zip(COLUMNS, zip(*rows, strict=True), strict=True))

    with naming(f"probes.tasks.{name}"):
        results = variants.results(name, [given, kind, task, seed, scored], score)
    save_arrays(
        scores,
        **{column: np.hstack([result[column] for result in results]) for column in COLUMNS},
        n_train=len(given.train),
        n_test=len(given.test),
        provenance=provenance(variants.device),
    )
