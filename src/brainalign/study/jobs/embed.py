"""Embedding the stories with one model at one context."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError, naming
from brainalign.core.stimulus import Stimulus
from brainalign.io.npz import load_arrays
from brainalign.models.kind import Machine, ModelKind
from brainalign.models.layers import LayerRequest
from brainalign.models.networks.description import as_described, known_architecture
from brainalign.models.passages import Store, update_embeddings, write_embeddings
from brainalign.models.text import Text
from brainalign.study.arguments import MOST_WORDS_AT_ALL_LAYERS, Companion, RunStarts


def embed_stories(
    *,
    words: Path,
    description: Path | None,
    model: ModelKind,
    context: int | str,
    run_starts: Sequence[RunStarts],
    layers: LayerRequest | None,
    name: str,
    spares: str,
    companions: Sequence[Companion],
    notebook: str,
    embeddings: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    """layers: those to keep of a long text, or by their depths. None is all."""
    text = read_text(words, context, run_starts)

    def store(companion: Companion) -> Store:
        described = as_described(companion.model, description)
        # Where context restarts is part of each passage, and so no part of the stamp.
        stamp = digest([replace(described, restart_each_run=False), context])
        kept, is_long = None, len(text.words) > MOST_WORDS_AT_ALL_LAYERS
        if companion.layers and (is_long or companion.layers.depths):
            # With the word embedding, which figures and controls compare with.
            kept = sorted({0, *companion.layers.wanted(known_architecture(description))})
        return Store(described, Path(companion.spares), stamp, kept)

    first, *others = map(store, [Companion(model, layers, spares), *companions])
    machine = Machine(
        resolve_device(device) if model.can_use_gpu else "cpu", threads, Path(notebook)
    )
    with naming(f"models.{name}"):
        if model.is_slow:
            update_embeddings(embeddings, first, text, machine, others)
        else:
            write_embeddings(embeddings, first.model, text, machine, first.layers)


def read_text(words: Path, context: int | str, run_starts: Sequence[RunStarts]) -> Text:
    """Context restarts with each story, and at its `run_starts`."""
    stored = load_arrays(words)
    edges, of_file = stored["text_edges"].tolist(), stored["file_stories"].tolist()
    rows = dict(zip(stored["stories"].tolist(), map(range, edges[:-1], edges[1:]), strict=True))
    onsets = np.split(stored["file_onsets"], np.cumsum([len(rows[story]) for story in of_file]))
    firsts: dict[str, list[int]] = {}
    for starts in run_starts:
        clock = np.arange(len(onsets[starts.file])) if starts.is_in_words else onsets[starts.file]
        # Rounded as in the alignment, so that an onset on a run's boundary starts that run.
        found = np.searchsorted(np.maximum.accumulate(clock).round(6), np.round(starts.starts, 6))
        if firsts.setdefault(of_file[starts.file], found.tolist()) != found.tolist():
            raise InputError(
                "restart_each_run: the subjects' runs start at different words of one story. "
                "Set dataset.runs for all, or give each run its words file."
            )
    restarts = edges[:-1] + [rows[story].start + at for story in firsts for at in firsts[story]]
    columns = dict(zip(stored["column_names"].tolist(), stored["cells"].tolist(), strict=True))
    lengths = {story: len(span) for story, span in rows.items()}
    return Text(stored["words"].tolist(), context, restarts, columns, lengths)


def story_hashes(words: Path) -> list[str]:
    """Of their words alone, so that they are the same in every study."""
    text = read_text(words, 1, [])
    return [Stimulus([*text.words[at.start : at.stop]], []).story() for at in text.story_ranges()]
