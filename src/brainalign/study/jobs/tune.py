"""Tuning one network, and saving its adapters."""

import json
import logging
import os
import shutil
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError, naming
from brainalign.core.regions import EVERY_CHANNEL
from brainalign.core.spelling import suggestion
from brainalign.io.provenance import provenance
from brainalign.io.stored_inputs import (
    load_recording,
    load_regions,
    load_without_data,
    rows_of_stories,
)
from brainalign.models.networks.description import as_described
from brainalign.models.tuned import SEARCH, Training
from brainalign.study.arguments import TunedNetwork
from brainalign.study.jobs.embed import read_text, story_hashes
from brainalign.study.stored_fits import load_placement
from brainalign.tuning.excerpts import HELD_OUT, Excerpt, Presentation

log = logging.getLogger(__name__)


def tune_network(
    *,
    network: TunedNetwork,
    recordings: Sequence[Sequence[Path]],
    regions: Path | None,
    region: str,
    settings: Training,
    penalties: Sequence[float],
    name: str,
    progress: str,
    adapters: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    """recordings: for each of the network's first alignments, those to tune on.

    progress: a folder that outlasts a job that is killed.
    """
    model = as_described(network.model, network.description)  # before the hub's library is loaded
    import torch
    import transformers

    from brainalign.models.networks.adapters import adapter_config, save_adapters
    from brainalign.models.networks.likelihood import load_language_model
    from brainalign.models.networks.network import Network
    from brainalign.models.networks.products import limit_kernel_caches
    from brainalign.tuning.head import Audience, Listener
    from brainalign.tuning.reader import Reader
    from brainalign.tuning.training import Tuner

    limit_kernel_caches()
    torch.set_num_threads(threads)
    transformers.logging.set_verbosity_error()
    stamp = digest([network, recordings, regions, region, settings, penalties])
    folder, device = _progress_folder(Path(progress), stamp), resolve_device(device)
    with naming(f"models.{name}"):
        if model.checkpoint().config().is_encoder_decoder:
            raise InputError(
                "an encoder-decoder cannot be tuned. Choose a causal or masked network."
            )
        audiences = []
        for at, excerpts in enumerate(_excerpts(network, recordings, settings.validation)):
            listeners = [
                Listener(partial(load_recording, path), _channels(path, regions, region))
                for path in recordings[at]
            ]
            (scratch := folder / f"timeline-{at}").mkdir(exist_ok=True)
            is_shifted = settings.target == "shifted"
            audiences.append(Audience(excerpts, listeners, is_shifted, penalties, scratch))
        load = Network.load
        if settings.target == "text" or settings.text_weight:
            load = load_language_model  # type: ignore[assignment]
        loaded = load(model.checkpoint(), device, is_tuned=True)
        how = model.pooling, settings.tuning_window, network.reduction.standardise
        reader = Reader(loaded, network.layer, *how)
        outcome = Tuner(reader, audiences, settings, folder, threads).search()

    body = reader.network.model
    config = replace(
        adapter_config(body, reader.blocks, outcome.chosen.rank),
        base_model_name_or_path=os.path.abspath(model.source) if model.folder else model.source,
        revision=model.revision,
        task_type="CAUSAL_LM" if loaded.is_causal else None,
    )
    save_adapters(adapters, body, config, outcome.weights)
    if outcome.chosen.validation <= outcome.epochs[0].validation and settings.target != "shifted":
        log.warning(
            "models.%s: tuning did not improve on the held-out training runs. "
            "See tables/tuning_search.tsv, and try another learning_rate.",
            name,
        )
    epochs = [epoch._asdict() | {"is_chosen": epoch is outcome.chosen} for epoch in outcome.epochs]
    sizes = [(len(part.samples), part.fold) for who in audiences for part in who.excerpts]
    facts = {
        "n_channels": sum(audience.n_channels for audience in audiences),
        "held_out": sum(n for n, fold in sizes if fold == HELD_OUT) / sum(n for n, _ in sizes),
        "epochs": epochs,
        "stories": story_hashes(network.words),
    }
    (adapters / SEARCH).write_text(json.dumps(facts | {"provenance": provenance(device)}) + "\n")
    shutil.rmtree(folder)


def presentations(network: TunedNetwork) -> list[Presentation]:
    text = network.model.as_read(read_text(network.words, network.context, network.run_starts))
    found = []
    for placement, stories in map(load_placement, network.alignments):
        rows = rows_of_stories(np.arange(len(text.words)), text.stories, stories)
        restarts = np.flatnonzero(np.isin(rows, text.restarts)).tolist()
        presented = replace(text, words=[text.words[row] for row in rows], restarts=restarts)
        found.append(Presentation(placement, presented, network.reduction))
    return found


def _excerpts(
    network: TunedNetwork, recordings: Sequence[Sequence[Path]], validation: float
) -> list[list[Excerpt]]:
    """Of the first timelines. What one subject is tested or validated on, none is tuned on."""
    every, found, validated = presentations(network), [], None
    tested = [presentation.phrases() if every[1:] else set() for presentation in every]
    for presentation, paths, tested_here in zip(every, recordings, tested, strict=False):
        has_data = np.any([load_without_data(path).has_any_data for path in paths], axis=0)
        untouched = set().union(*tested) - tested_here  # Its own split has seen to those.
        found.append(presentation.excerpts(validation, untouched, validated, has_data))
        if validation and recordings[1:] and not validated:
            held_out = [excerpt.samples for excerpt in found[0] if excerpt.fold == HELD_OUT]
            validated = presentation.phrases(np.concatenate(held_out))
    return found


def _channels(recording: Path, regions: Path | None, region: str) -> np.ndarray:
    """Among the kept ones."""
    is_kept, subject = load_without_data(recording).is_kept, recording.stem
    masks = load_regions(regions, subject).masks if regions else {EVERY_CHANNEL: slice(None)}
    if region not in masks:
        raise InputError(f"{subject} has no region {region}. {suggestion(region, masks)}")
    is_member = np.zeros(len(is_kept), bool)
    is_member[masks[region]] = True
    if not is_member[is_kept].any():
        raise InputError(f"no channel of the region {region} varies in {subject}. Choose another.")
    return np.flatnonzero(is_member[is_kept])


def _progress_folder(progress: Path, stamp: str) -> Path:
    """What other settings have left there is deleted."""
    for other in progress.glob("[0-9a-f]" * len(stamp)):
        if other.name != stamp:
            shutil.rmtree(other)
    (progress / stamp).mkdir(parents=True, exist_ok=True)
    return progress / stamp
