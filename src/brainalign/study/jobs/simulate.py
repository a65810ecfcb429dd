"""Writing the files of the SIMULATED data sets."""

import zlib
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.timeline import Timeline
from brainalign.datasets.modality import EpochReading
from brainalign.datasets.simulation.anatomy import CONTEXT, WORD, grey_matter, planted_regions
from brainalign.datasets.simulation.bold import context_features, simulate_bold, word_features
from brainalign.datasets.simulation.meg import simulate_meg
from brainalign.datasets.simulation.story import story_runs, story_words
from brainalign.io.npz import load_arrays, stored_layers
from brainalign.io.recordings.epochs import Bins
from brainalign.io.recordings.masks import read_mask
from brainalign.io.recordings.sensors import read_sensors
from brainalign.io.stored_inputs import load_features
from brainalign.io.tsv import write_tsv
from brainalign.io.words import read_words


def time_story(*, story: str, tags: str | None, tr: float, dataset: str, words: Path) -> None:
    """story: the file that `story_words` reads."""
    table = pd.DataFrame(story_words(tr), columns=["word", "onset"]).assign(dataset=dataset)
    write_tsv(table.assign(pos=Path(tags).read_text().split()) if tags else table, words)


def plant_regions(*, mask: Path, regions: Path, planted: Path) -> None:
    grey_matter().to_filename(mask)
    brain = read_mask(mask)
    names = planted_regions(brain.positions)
    regions.write_text("".join(f"{name}\n" for name in names))
    codes = np.select([names == WORD, names == CONTEXT], [1, 2])
    brain.to_image(codes, 0, "simulated truth: 1 word, 2 context").to_filename(planted)


def simulate_fmri(
    *,
    words: Path,
    embeddings: Path,
    mask: Path,
    regions: Path,
    tr: float,
    subject: str,
    seed: int,
    recording: Path,
) -> None:
    middle_layer = len(stored_layers(embeddings)) // 2
    alone, in_context = (load_features(embeddings, layer).vectors for layer in (0, middle_layer))
    bold = simulate_bold(
        {WORD: word_features(alone), CONTEXT: context_features(alone, in_context)},
        load_arrays(words)["onsets"],
        Timeline(story_runs(tr), tr),
        read_mask(mask).inside,
        np.array(regions.read_text().splitlines()),
        _generator(subject, seed),
    )
    np.save(recording, bold)


def simulate_epochs(
    *, words: str, reading: EpochReading, subject: str, seed: int, recording: Path
) -> None:
    text, times = read_words(Path(words)), np.array(Bins(reading.window, reading.bin).times)
    places, rng = read_sensors(str(reading.sensors)).places, _generator(subject, seed)
    np.save(recording, simulate_meg(text.words, text.columns["pos"], places, times, rng))


def _generator(subject: str, seed: int) -> np.random.Generator:
    return np.random.default_rng([seed, zlib.crc32(subject.encode())])
