"""The jobs that take one set's network: its agreement scores, and its saved copy."""

import json
from collections.abc import Sequence
from pathlib import Path

import transformers

from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.heads.arguments import Head, Searched, load_heads
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError, naming
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.models.huggingface import HuggingFace
from brainalign.models.layers import Uniform
from brainalign.models.networks.alteration import overwrite_heads
from brainalign.models.networks.description import as_described
from brainalign.models.networks.likelihood import load_language_model
from brainalign.models.networks.network import Network


def load_altered(
    model: HuggingFace, heads: Sequence[Head], values: str, device: str, predicts: bool = False
) -> Network:
    """predicts: with the part that predicts words."""
    transformers.logging.set_verbosity_error()
    network = (load_language_model if predicts else Network.load)(model.checkpoint(), device)
    overwrite_heads(network, heads, values)
    return network


def score_agreement(
    *,
    searched: Searched,
    heads: Path | None,
    pairs: Path,
    masked_scoring: str,
    scores: Path,
    device: str,
) -> None:
    """Without `heads`, for the network as it is."""
    model = as_described(searched.model, searched.description)
    from brainalign.analyses.agreement.scorer import scorer_of

    with naming("heads.model"):
        how = load_heads(heads), searched.values, resolve_device(device)
        scorer = scorer_of(load_altered(model, *how, predicts=True), Uniform(), masked_scoring)
    found = scorer([Pair(*row) for row in load_arrays(pairs)["pairs"].tolist()], [0])
    good, bad = found.values[0].T
    save_arrays(scores, margins=good - bad, skipped=found.skipped)


def save_network(*, searched: Searched, heads: Path, folder: Path) -> None:
    model = as_described(searched.model, searched.description)

    how = load_heads(heads), searched.values, "cpu"
    try:
        network = load_altered(model, *how, predicts=True)
    except InputError:  # A model such as a sentence-transformer predicts no words.
        network = load_altered(model, *how)
    network.model.save_pretrained(folder)
    network.tokenizer.save_pretrained(folder)
    origin = {"source": str(model.source), "revision": model.revision}
    altered = [{"layer": layer, "head": head} for layer, head in how[0]]
    record = origin | {"uniform_values": searched.values, "uniform_heads": altered}
    (folder / "alteration.json").write_text(json.dumps(record, indent=2) + "\n")
