"""The designs of networks with uniform heads. Their vectors are too many to keep."""

import json
import math
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import IO

import numpy as np

from brainalign.analyses.heads.arguments import LEARNED, Reading, Searched, load_heads
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError, naming
from brainalign.core.features import Features
from brainalign.core.progress import with_progress
from brainalign.encoding.components import chosen_design
from brainalign.io.stored_inputs import rows_of_stories
from brainalign.models.embedding import require_finite
from brainalign.models.layers import Uniform
from brainalign.models.networks.description import Description, as_described
from brainalign.study.jobs.embed import read_text
from brainalign.study.selector import load_selector
from brainalign.study.stored_fits import load_placement, save_design


class SpilledVectors:
    """(words, dimensions), of which any rows are set at a time. Many can share one file."""

    def __init__(self, file: IO[bytes], shape: tuple[int, int]) -> None:
        self._file, self._shape = file, shape
        self._starts: list[int] = []

    def __setitem__(self, rows: np.ndarray, vectors: np.ndarray) -> None:
        self._starts.append(self._file.seek(0, os.SEEK_END))
        np.save(self._file, rows)
        np.save(self._file, vectors)

    def load(self) -> np.ndarray:
        vectors = np.empty(self._shape, np.float32)
        for start in self._starts:
            self._file.seek(start)
            rows = np.load(self._file)
            vectors[rows] = np.load(self._file)
        return vectors


def build_designs(
    *,
    searched: Searched,
    reading: Reading,
    heads: Path | None,
    designs: Sequence[Path],
    device: str,
    threads: int,
) -> None:
    """With `heads`, for the network in which all of them are uniform. Without, for each head
    alone at its own layer. designs: a folder for each timeline, with a subfolder for each head."""
    model = as_described(searched.model, searched.description)
    from brainalign.analyses.heads.altered import load_altered
    from brainalign.models.networks.hidden_states import embed_variants, window_places

    facts = Description.load(searched.description).architecture
    depth, layers = facts.depth or 0, json.loads(reading.selection.read_text())
    if searched.values == "identity" and facts.shares_values:
        raise InputError(
            f"heads: the heads of {searched.name} share their value weights, so those of one head "
            f"cannot be the identity. Set models.{searched.name}.uniform_values: learned."
        )
    numbers = [LEARNED] if heads else range((facts.n_heads or 0) + 1)
    text = model.as_read(read_text(reading.words, reading.context, reading.run_starts))
    wanted = [(number, layer) for number in numbers for layer in layers]
    shape = len(text.words), facts.n_outputs // (depth + 1)
    _check_room(designs[0].parent, 4 * len(wanted) * math.prod(shape))
    with tempfile.TemporaryFile(dir=designs[0].parent) as file, naming("heads"):
        vectors = {slot: SpilledVectors(file, shape) for slot in wanted}
        network = load_altered(model, load_heads(heads), searched.values, resolve_device(device))
        embed_variants(
            network,
            text,
            [Uniform(searched.values, [head]) if head else None for head in numbers],
            model.pooling,
            model.window_tokens,
            into=[vectors.get((n, layer + 1)) for n in numbers for layer in range(depth)],
        )
        places = window_places(network, text, model.window_tokens)
        del network
        _save_designs(vectors, places, text.stories, reading, designs, threads)


def _save_designs(
    vectors: Mapping[tuple[int, int], SpilledVectors],
    places: np.ndarray | None,
    lengths: Mapping[str, int],
    reading: Reading,
    folders: Sequence[Path],
    threads: int,
) -> None:
    """Those of the test runs, or else of the last fold."""
    for (alignment, selector_inputs), folder in zip(reading.timelines, folders, strict=True):
        (placement, stories), selector = (
            load_placement(alignment),
            load_selector(selector_inputs, threads),
        )
        split = placement.fits[-1]
        timeline_places = None if places is None else rows_of_stories(places, lengths, stories)
        for number, layer in with_progress(list(vectors), "designs"):
            rows = rows_of_stories(vectors[number, layer].load(), lengths, stories)
            require_finite(rows)
            features = Features(rows, places=timeline_places)
            design = chosen_design(features, placement, split, reading.reduction, selector)
            save_design(folder / str(number), layer, split.number, design)


def _check_room(folder: Path, n_bytes: float) -> None:
    """Before the hours that it may take to fill the disk."""
    if n_bytes > (free := shutil.disk_usage(folder).free):
        raise InputError(
            f"heads: the search needs {n_bytes / 1e9:.1f} GB in {folder} for a while, but "
            f"{free / 1e9:.1f} GB are free. Make room, or give the model fewer layers."
        )
