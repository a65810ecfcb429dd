"""Features that come in a file for each run or sound, put on one timeline."""

import logging
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError, naming
from brainalign.core.timeline import run_ranges
from brainalign.encoding.coverage import length_findings
from brainalign.encoding.frames import by_word, low_passed
from brainalign.encoding.placement import Placement
from brainalign.io.formats.arrays import read_array
from brainalign.io.provenance import PROVENANCE, write_provenance
from brainalign.io.storage import layer_file, load_arrays, save_arrays, stored_layers
from brainalign.study.stored import load_placement

log = logging.getLogger(__name__)


def sample_sounds(
    *, frames: Sequence[Path], alignment: Path, by_words: bool, sampled: Path
) -> None:
    """frames: those of one sound for all runs, or of one for each."""
    placement = load_placement(alignment)[0]
    for layer in stored_layers(frames[0]):
        files = [layer_file(own, layer) for own in frames]
        runs = []
        for number in range(len(placement.timeline.runs)):
            stored = load_arrays(files[number % len(files)])
            runs.append(_of_run(stored["vectors"], stored["rate"], placement, number, by_words))
        save_arrays(layer_file(sampled, layer), vectors=np.vstack(runs), rows="samples")
    shutil.copy(frames[0] / PROVENANCE, sampled)


def sample_files(
    *,
    files: Mapping[int, Sequence[str]],
    rows: str | float,
    alignment: Path,
    by_words: bool,
    name: str,
    sampled: Path,
) -> None:
    """files: each layer's, one for all runs or one for each. rows: what they are, or their rate."""
    placement, counts = load_placement(alignment)[0], load_arrays(alignment)["n_words"].tolist()
    counts = counts if rows == "words" else list(placement.timeline.runs)
    with naming(f"models.{name}"):
        for layer, paths in files.items():
            if isinstance(rows, str):
                vectors = _counted(paths, counts, rows)
            else:
                vectors = _resampled(paths, rows, placement, by_words)
            kind = "words" if rows == "words" else "samples"
            save_arrays(layer_file(sampled, layer), vectors=vectors, rows=kind)
    write_provenance(sampled, "cpu")


def _counted(paths: Sequence[str], counts: Sequence[int], rows: str) -> np.ndarray:
    parts = _matrices(paths)
    counts = counts if len(paths) == len(counts) else [sum(counts)] * len(paths)
    for path, own, count in zip(paths, parts, counts, strict=True):
        if len(own) != count:
            what = "samples, before any are trimmed" if rows == "samples" else "words"
            raise InputError(
                f"{path} has {len(own)} rows, but there are {count} {what}. Give a row for each, "
                "or say under `rows` what the rows are."
            )
    return np.vstack(parts)


def _resampled(
    paths: Sequence[str], rate: float, placement: Placement, by_words: bool
) -> np.ndarray:
    parts, timeline = _matrices(paths), placement.timeline
    for number, (path, own) in enumerate(zip(paths, parts, strict=True)):
        span = timeline.run_starts[number], timeline.run_ends[number if paths[1:] else -1]
        for finding in length_findings(
            f"{path}, at {rate:g} Hz,", len(own) / rate, None, None if by_words else span
        ):
            log.warning("%s Check `rows` and the file.", finding)
    numbers = range(len(timeline.runs))
    return np.vstack(
        [_of_run(parts[n % len(parts)], rate, placement, n, by_words) for n in numbers]
    )


def _of_run(
    frames: np.ndarray, rate: float | np.ndarray, placement: Placement, number: int, by_words: bool
) -> np.ndarray:
    timeline, run = placement.timeline, run_ranges(placement.timeline.runs)[number]
    if by_words:
        return by_word(frames, float(rate), placement.onsets[run.start : run.stop])
    middles = timeline.run_starts[number] + (np.arange(len(run)) + 0.5) * timeline.tr
    return low_passed(frames, float(rate), middles, timeline.tr)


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
