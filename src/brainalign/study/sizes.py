"""The memory and time of the tasks that lead to the scores, from the sizes of their real inputs."""

import json
from collections.abc import Sequence
from pathlib import Path

from brainalign.encoding.costs import (
    RIDGE_CACHE_MB,
    FitSize,
    banded_mb,
    cached_mb,
    channels_at_once,
    ridge_mb,
    ridge_seconds,
)
from brainalign.encoding.settings import Classification, Search
from brainalign.io.disk import size_on_disk
from brainalign.io.formats.npy import stored_count, stored_shape
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.models.kind import ModelKind, TextSize
from brainalign.models.networks.architecture import Architecture
from brainalign.models.networks.description import known_architecture
from brainalign.models.remote import MOST_WORDS_AT_ONCE, HubModel, RemoteModel
from brainalign.models.speech import Speech
from brainalign.study.task import Needs

_OPERATIONS_PER_SECOND = 5e10
_TOKENS_PER_WORD = 1.5


def megabytes(*paths: Path | str) -> float:
    return sum(map(size_on_disk, paths)) / 1e6


def largest_mb(*paths: Path) -> float:
    """Of the files, and of those in the folders: for a task that holds one at a time."""
    files = (file for path in paths for file in (path.iterdir() if path.is_dir() else [path]))
    return max(map(megabytes, files), default=0)


def embedding_needs(
    model: ModelKind,
    words: Path,
    description: Path | None,
    context: int | str,
    n_companions: int = 0,
) -> Needs:
    def size() -> TextSize:
        return TextSize(stored_shape(words, "words")[0], stored_count(words, "n_distinct"))

    def memory(_: int) -> float:
        text, known = size(), known_architecture(description)
        reading = 10 * megabytes(words)
        if not (known and isinstance(model, HubModel)):
            return reading + model.memory_mb(text)
        longest = min(
            text.n_words, max(MOST_WORDS_AT_ONCE, stored_count(words, "most_story_words"))
        )
        one_layer = 12 * text.n_words * known.n_outputs / ((known.depth or 0) + 1) / 1e6
        return reading + model.network_mb(known, longest * (1 + n_companions)) + one_layer

    if not isinstance(model, RemoteModel):
        return Needs(memory, 60 if model.is_slow else 0.2, can_use_gpu=model.can_use_gpu)
    n_read = 2 if isinstance(context, str) else context + 1  # Full windows overlap by half.

    def seconds(n_words: int, known: Architecture | None = None) -> float:
        n_parameters = known.n_parameters if known else model.size_mb() * 1e6 / 4
        return 2 * n_parameters * n_words * n_read * _TOKENS_PER_WORD / _OPERATIONS_PER_SECOND

    def measured() -> float:
        return seconds(size().n_words, known_architecture(description))

    return Needs(memory, 1 + seconds(3000), measured, model.can_use_gpu)


def listening_needs(model: ModelKind, audio: str, description: Path | None, context: int) -> Needs:
    if not isinstance(model, Speech):
        return Needs(500, 0.2 + megabytes(audio) / 50)

    def facts() -> Architecture:
        return known_architecture(description) or Architecture("", n_parameters=100_000_000)

    def seconds() -> float:
        """A megabyte of MP3 holds a minute of sound, and one of WAV far less."""
        length = megabytes(audio) * (60 if is_format(audio, (".mp3", ".ogg")) else 30)
        n_states = 50 * (30 if model.padding and facts().family == "whisper" else context)
        return 3 * facts().n_parameters * n_states * length * model.rate / _OPERATIONS_PER_SECOND

    return Needs(lambda _: model.network_mb(facts(), 0) + 1000, 60, seconds, can_use_gpu=True)


def fmri_mb(files: Sequence[str]) -> float:
    """Preparing holds two gigabytes of runs, and one more."""
    return 500 + min(6 * megabytes(*files), 2000 + 10 * max(map(megabytes, files)))


def sensors_mb(files: Sequence[str], size: Path | None) -> float:
    """Preparing holds a file three times in float64, and the result six times in float32.

    size: from `measure_recording`. Arrays have none, since they are as large as their result.
    """
    counts: dict[str, int] = json.loads(size.read_text()) if size and size.exists() else {}
    arrays = megabytes(*(file for file in files if not size or is_format(file, ARRAYS)))
    return 500 + 24e-6 * counts.get("loaded", 0) + 6 * (4e-6 * counts.get("prepared", 0) + arrays)


def design_mb(embeddings: Sequence[Path], alignment: Path, components: int | str | None) -> float:
    shapes = (
        max((stored_shape(file, "vectors") for file in folder.glob("layer-*")), default=(0, 0))
        for folder in embeddings
    )
    return sum(layer_design_mb(n_rows, width, alignment, components) for n_rows, width in shapes)


def layer_design_mb(
    n_rows: int, width: int, alignment: Path, components: int | str | None
) -> float:
    """A layer of all stories, its training words in float64, and the delayed samples."""
    n_words, n_delays = (stored_shape(alignment, name)[0] for name in ("samples", "delays"))
    n_samples, longest = (stored_count(alignment, n) for n in ("n_samples", "most_run_samples"))
    n_words = max(n_words, n_samples * (n_rows == n_samples))  # Its rows may be samples.
    reduced = min(components, width) if isinstance(components, int) else width
    search = 0.0
    if components == "auto":
        reduced = min(reduced, n_samples // 2 // max(1, n_delays) + 10, 1024)
        size = FitSize(n_samples, n_delays * reduced, 2000)
        search = ridge_mb(size, Search(), 1) / 4e-6 + 3 * n_samples * size.channels
    reducing = (components is not None) * (4 * n_words + 8 * min(n_words, width)) * width
    # A run's words and its samples are held several times, in float64.
    by_run = longest * (6 * width * n_words / max(1, n_samples) + 12 * n_delays * reduced)
    building = 2 * n_samples * n_delays * reduced + max(by_run, search)
    return 4e-6 * (2 * n_rows * width + max(reducing, building))


def fit_size(recording: Path, designs: Path) -> tuple[FitSize, int]:
    """That of the widest layer, and the number of fits."""
    n_samples, n_channels = stored_shape(recording, "data")
    size = FitSize(n_samples, stored_shape(_largest(designs), "train")[1], n_channels)
    return size, len(list(designs.glob("*.npz")))


def fit_mb(recording: Path, designs: Path, search: Search, threads: int) -> float:
    """The channels at hand, three copies while they are z-scored, the ridge's own, the result."""
    size, largest = fit_size(recording, designs)[0], _largest(designs)
    part = size._replace(channels=channels_at_once(size.samples, size.channels))
    n_parts, n_test = stored_shape(largest, "parts")[0], stored_shape(largest, "test")[0]
    result = 4e-6 * (2 + n_parts) * n_test * size.channels
    ridges = (1 + bool(n_parts)) * (2 * megabytes(largest) + ridge_mb(part, search, threads))
    as_trained = size._replace(samples=stored_shape(largest, "train")[0])
    is_kept = cached_mb(as_trained, search.inner_folds, len(search.penalties)) > 0
    return 4.5 * held_mb(recording) + ridges + result + RIDGE_CACHE_MB * is_kept


def controls_mb(
    recording: Path, designs: Path, banded: Path, n_controls: int, search: Search, threads: int
) -> float:
    """A fit's, with the designs of all folds, three sets of predictions, and the bands."""
    size, largest = fit_size(recording, banded)[0], _largest(banded)
    n_samples, n_columns = stored_shape(largest, "train")
    part = FitSize(n_samples, n_columns, channels_at_once(size.samples, size.channels))
    n_control_columns = n_columns - stored_shape(designs / largest.name, "train")[1]
    n_weightings = 3 * (n_controls + (n_controls > 1))
    bands = megabytes(banded) + banded_mb(part, n_control_columns, n_weightings, search)
    # The ridges of single bands may be kept even where that of all is too large.
    bands += RIDGE_CACHE_MB * (not cached_mb(part, search.inner_folds, len(search.penalties)))
    return fit_mb(recording, banded, search, threads) + 3 * held_mb(recording) + bands


def held_mb(recording: Path) -> float:
    """The part of a recording that is in memory at a time."""
    n_samples, n_channels = stored_shape(recording, "data")
    return 4e-6 * n_samples * channels_at_once(n_samples, n_channels)


def fit_seconds(recording: Path, designs: Path) -> float:
    size, n_fits = fit_size(recording, designs)
    n_parts = stored_shape(_largest(designs), "parts")[0]
    return n_fits * ridge_seconds(size) * (1 + 7 * n_parts)  # Each part adds seven weightings.


def score_mb(recording: Path, designs: Path, how: Classification, by_location: bool) -> float:
    """The recording and its test fold, each trial's margin, the searchlights, and the results."""
    (_, _, n_channels), n_fits = fit_size(recording, designs)
    n_layers = len(list(designs.glob("*_fold-1.npz"))) or n_fits
    margins = how.trials * (2 * n_layers + 2) if by_location else min(how.trials, 1000) * 1.5
    neighbours = 0 if by_location else 15 * min(n_channels, 4.2 * (how.radius / 2) ** 3 + 1)
    tested = 5 * stored_shape(_largest(designs), "test")[0]
    return 2 * held_mb(recording) + 4e-6 * n_channels * (tested + margins + neighbours + 5 * n_fits)


def _largest(designs: Path) -> Path:
    return max(designs.glob("*.npz"), key=megabytes, default=designs / "absent")
