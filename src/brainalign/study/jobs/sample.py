"""Features that come in a file for each run or sound, put on one timeline."""

import shutil
from collections.abc import Iterable, Mapping, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import TypeVar

import numpy as np

from brainalign.core.errors import InputError, naming
from brainalign.core.timeline import run_ranges
from brainalign.encoding.frames import by_word, low_passed
from brainalign.encoding.placement import Placement
from brainalign.io.checks import ALL_CHECKS, Checks
from brainalign.io.formats.arrays import read_array
from brainalign.io.npz import layer_file, load_arrays, save_arrays, stored_layers
from brainalign.io.provenance import PROVENANCE, write_provenance
from brainalign.models.imported_rows import refuse_moved_runs
from brainalign.study.jobs.sound_length import check_lengths
from brainalign.study.stored_fits import load_placement

_Part = TypeVar("_Part")


def sample_sounds(
    *,
    frames: Sequence[Path],
    starts: Sequence[float],
    alignment: Path,
    by_words: bool,
    sampled: Path,
) -> None:
    """frames, starts: those of one sound for all runs, or of one for each."""
    placement = load_placement(alignment)[0]
    for layer in stored_layers(frames[0]):
        stored = (
            load_arrays(layer_file(folder, layer)) for folder in _for_each_run(frames, placement)
        )
        parts = ((arrays["vectors"], float(arrays["rate"])) for arrays in stored)
        vectors = _on_timeline(parts, starts, placement, by_words)
        save_arrays(layer_file(sampled, layer), vectors=vectors, rows="samples")
    shutil.copy(frames[0] / PROVENANCE, sampled)


def sample_files(
    *,
    files: Mapping[int, Sequence[str]],
    rows: str | float,
    starts: Sequence[float],
    alignment: Path,
    by_words: bool,
    name: str,
    sampled: Path,
    checks: Checks = ALL_CHECKS,
    words: Path | None = None,
    notebook: str = "",
) -> None:
    """files: each layer's, one for all runs or one for each. rows: what they are, or their rate.

    words: the study's, if one file holds the samples of all runs.
    """
    placement, n_words = load_placement(alignment)[0], load_arrays(alignment)["n_words"].tolist()
    with naming(f"models.{name}"):
        for layer, paths in files.items():
            if isinstance(rows, str):
                counts = n_words if rows == "words" else placement.timeline.runs
                vectors = _counted(paths, counts, rows)
                if words and n_words[1:]:
                    read = load_arrays(words, ["cells"])["words"][load_arrays(alignment)["rows"]]
                    stories = [part.tolist() for part in np.split(read, np.cumsum(n_words)[:-1])]
                    refuse_moved_runs(stories, vectors, paths[0], Path(notebook))
            elif load_arrays(alignment)["is_interpolated"].all():
                raise InputError(
                    "frames at a rate need the words' onsets. Give a row for each word."
                )
            else:
                matrices = _matrices(paths)
                lengths = [
                    (path, len(matrix) / rows) for path, matrix in zip(paths, matrices, strict=True)
                ]
                onsets = np.split(placement.onsets, np.cumsum(n_words)[:-1])
                timeline = None if by_words else placement.timeline
                keys = f"`rows`, which is {rows:g} Hz, and dataset.audio_start"
                check_lengths(lengths, starts, onsets, timeline, checks, keys)
                parts = ((matrix, rows) for matrix in _for_each_run(matrices, placement))
                vectors = _on_timeline(parts, starts, placement, by_words)
            kind = "words" if rows == "words" else "samples"
            save_arrays(layer_file(sampled, layer), vectors=vectors, rows=kind)
    write_provenance(sampled, "cpu")


def _counted(paths: Sequence[str], counts: Sequence[int], rows: str) -> np.ndarray:
    parts = _matrices(paths)
    counts = counts if len(paths) == len(counts) else [sum(counts)] * len(paths)
    for path, part, count in zip(paths, parts, counts, strict=True):
        if len(part) != count:
            what = "samples, before any are trimmed" if rows == "samples" else "words"
            raise InputError(
                f"{path} has {len(part)} rows, but there are {count} {what}. Give a row for each, "
                "or say under `rows` what the rows are."
            )
    return np.vstack(parts)


def _on_timeline(
    parts: Iterable[tuple[np.ndarray, float]],
    starts: Sequence[float],
    placement: Placement,
    by_words: bool,
) -> np.ndarray:
    """parts: each run's frames and their rate."""
    timeline, found = placement.timeline, []
    runs = zip(run_ranges(timeline.runs), timeline.run_starts, strict=True)
    for (run, first), (frames, rate), start in zip(runs, parts, cycle(starts)):
        if by_words:
            found.append(by_word(frames, rate, placement.onsets[run.start : run.stop] - start))
        else:
            middles = first - start + (np.arange(len(run)) + 0.5) * timeline.tr
            found.append(low_passed(frames, rate, middles, timeline.tr))
    return np.vstack(found)


def _for_each_run(parts: Sequence[_Part], placement: Placement) -> list[_Part]:
    return list(islice(cycle(parts), len(placement.timeline.runs)))


def _matrices(paths: Sequence[str]) -> list[np.ndarray]:
    found: list[np.ndarray] = []
    for path in paths:
        values = read_array(Path(path))
        if not values.size or values.squeeze().ndim > 2 or not np.isfinite(values).all():
            raise InputError(f"{path} is no matrix of rows x dimensions without NaN or infinity.")
        found.append(values.reshape(len(values), -1).astype(np.float32))
        if found[-1].shape[1] != found[0].shape[1]:
            raise InputError(
                f"{path} has {found[-1].shape[1]} columns, but {paths[0]} has "
                f"{found[0].shape[1]}. Give both as rows x dimensions."
            )
    return found
