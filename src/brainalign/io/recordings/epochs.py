"""MEG or EEG as words x sensors x time bins: from an array, epochs, or a continuous file."""

import logging
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.limits import check_matrix_limits
from brainalign.core.stimulus import Stimulus
from brainalign.io.checks import ALL_CHECKS, Checks
from brainalign.io.formats.arrays import read_array
from brainalign.io.formats.suffixes import is_format
from brainalign.io.recordings.clocks import Gap, find_clock
from brainalign.io.recordings.edf import EDF, has_mixed_rates, read_edf
from brainalign.io.recordings.eeglab import read_eeglab
from brainalign.io.recordings.epoch_words import Origins, words_of_epochs
from brainalign.io.recordings.implants import (
    apply_channel_table,
    positions_in_file,
    take_high_gamma,
)
from brainalign.io.recordings.sensors import Sensors, sensors_of

# MNE warns of a damaged file, and goes on with the part that it could read.
_DAMAGE = ".*(Invalid tag|truncat|missing split)"

log = logging.getLogger(__name__)


class Opening(NamedTuple):
    """Which channels of a file are read, and what is done to them first."""

    sensor_types: Sequence[str]
    channel_table: str | None = None  # BIDS's channels.tsv
    high_gamma: Sequence[float] | None = None  # the band whose envelope is taken
    is_implanted: bool = False
    mains: float | None = None  # in Hz, where a sidecar gives it
    counts_gaps: bool | None = None  # whether the words' onsets do, if the config says
    checks: Checks = ALL_CHECKS


class Opened(NamedTuple):
    source: Any  # MNE's epochs or continuous recording
    origins: Origins | None  # of the epochs
    gaps: list[Gap]  # of a continuous recording
    picks: list[int]  # the channels to read
    sensors: Sensors


@dataclass(frozen=True)
class Bins:
    window: Sequence[float]  # seconds from a word's onset
    width: float

    @property
    def count(self) -> int:
        return round((self.window[1] - self.window[0]) / self.width)

    @property
    def times(self) -> list[float]:
        return [round(self.window[0] + (n + 0.5) * self.width, 9) for n in range(self.count)]

    def means(self, times: np.ndarray, path: Path) -> np.ndarray:
        """The (times, bins) matrix that averages over each [start, start + width)."""
        bins = np.floor(np.round((times - self.window[0]) / self.width, 6))
        members = bins[:, None] == np.arange(self.count)
        if not members.any(axis=0).all():
            raise InputError(
                f"{path} has {len(times)} samples from {times[0]:g} to {times[-1]:g} s, which "
                "leave a bin empty. Narrow dataset.window, or widen dataset.bin."
            )
        return np.asarray(members / members.sum(axis=0))


def read_binned_array(path: Path, n_words: int, bins: Bins, variable: str | None) -> np.ndarray:
    values = read_array(path, variable)
    if values.ndim != 3 or len(values) != n_words or values.shape[2] != bins.count:
        raise InputError(
            f"{path} has the shape {values.shape}, but must be {n_words} words x sensors x "
            f"{bins.count} bins. Check that it is not transposed, that it has a row for each word "
            "of tables/words.tsv, and that dataset.window and dataset.bin describe its last axis."
        )
    check_matrix_limits(path, n_words, values[0].size)
    return values


def read_with_mne(
    path: Path,
    words: Stimulus,
    bins: Bins,
    start_time: float | None,
    how: Opening,
    has_onsets: bool = True,
) -> tuple[np.ndarray, Sensors]:
    """A word without an epoch is all NaN, and so is a sensor marked bad."""
    with opened(path, how) as (source, origins, gaps, picks, sensors):
        check_matrix_limits(path, len(words.words), len(picks) * bins.count)
        values = np.full((len(words.words), len(picks), bins.count), np.nan, np.float32)
        is_timed = not (words.is_interpolated and all(words.is_interpolated))
        if origins:
            means = bins.means(source.times, path)
            for index, row in enumerate(
                words_of_epochs(origins, words, has_onsets and is_timed, path)
            ):
                values[row] = source.get_data(picks, item=index)[0] @ means
        elif not is_timed:
            raise InputError(
                f"{path} is continuous, but its words have no onsets. Name their column in "
                "dataset.onset_column, or give epochs."
            )
        else:
            clock = find_clock(source, gaps, words.onsets, start_time, how.counts_gaps, path)
            _fill_from_raw(values, source, picks, clock.in_file(words.onsets), bins, path)
            values[words.is_interpolated] = np.nan  # A guessed onset would smear the bins.
    values[:, np.isin(np.array(source.ch_names)[picks], source.info["bads"])] = np.nan
    return values, sensors


@contextmanager
def opened(path: Path, how: Opening) -> Iterator[Opened]:
    import mne

    with _reading(path), mne.use_log_level("warning"):
        source, origins, gaps = _open(path)
        for at in (gap.at for gap in gaps if 0 < gap.at < source.duration):
            source.annotations.append(at, 1 / source.info["sfreq"], "BAD_gap")  # No epoch spans it.
        if how.channel_table:
            apply_channel_table(source, Path(how.channel_table))
        types = source.get_channel_types()
        if not (picks := [index for index, kind in enumerate(types) if kind in how.sensor_types]):
            raise InputError(
                f"dataset.sensor_types: {path} has no channel of type "
                f"{' or '.join(how.sensor_types)}. Choose from {', '.join(dict.fromkeys(types))}."
            )
        if bad := [
            source.ch_names[at] for at in picks if source.ch_names[at] in source.info["bads"]
        ]:
            log.warning("%s: the sensors %s are marked bad.", path, ", ".join(bad))
        if not origins:
            if has_mixed_rates(source):
                source.load_data()
            source.apply_proj()  # as MNE's own epochs do
        if how.high_gamma:
            if not origins:
                bridge_bad_stretches(source, picks)
            take_high_gamma(source, picks, how.high_gamma, how.mains, path)
        sensors = sensors_of(source.info, picks)
        if how.is_implanted:  # Seen from above, they would pass for sensors on the scalp.
            sensors = Sensors(
                sensors.names, np.nan * sensors.places, *positions_in_file(source.info, picks)
            )
        yield Opened(source, origins, gaps, picks, sensors)


def read_extent(path: Path) -> tuple[int, int, float]:
    """The number of all its channels, of its times through all epochs, and the sampling rate."""
    import mne

    with _reading(path), mne.use_log_level("warning"):
        source, origins, _ = _open(path)
    n_times = len(source.events) * len(source.times) if origins else int(source.n_times)
    return len(source.ch_names), n_times, source.info["sfreq"]


def bridge_bad_stretches(raw: Any, picks: Sequence[int]) -> np.ndarray:
    """Put a straight line in their place, or a filter would spread their artefacts.

    Returns which times are marked as bad.
    """
    is_marked = np.isnan(raw.load_data().get_data(picks[:1], reject_by_annotation="NaN")[0])
    times, good = np.arange(raw.n_times), np.flatnonzero(~is_marked)
    if is_marked.any() and len(good):
        raw.apply_function(lambda series: np.interp(times, good, series[good]), picks)
    return np.asarray(is_marked)


def _open(path: Path) -> tuple[Any, Origins | None, list[Gap]]:
    """Epochs and where they come from, or a continuous recording and its gaps."""
    import mne

    if is_format(path, (".set",)):
        return read_eeglab(path)
    if is_format(path, EDF):
        raw, gaps = read_edf(path)
        return raw, None, gaps
    content = mne.what(path) if ".fif" in path.name.lower() else "raw"
    if content == "evoked":
        raise InputError(f"{path} holds averages. Give the epochs, or the continuous recording.")
    if content == "epochs":
        epochs = mne.read_epochs(path, preload=False)
        return epochs, Origins.of_mne(epochs), []
    return mne.io.read_raw(path), None, []


def _fill_from_raw(
    values: np.ndarray, raw: Any, picks: list[int], onsets: np.ndarray, bins: Bins, path: Path
) -> None:
    """`onsets` count from the file's first sample. Words in a gap or a bad stretch get no epoch."""
    rate = raw.info["sfreq"]
    first, stop = (int(np.ceil(round(edge * rate, 6))) for edge in bins.window)
    means = bins.means(np.arange(first, max(stop, first + 1)) / rate, path)
    for row in np.flatnonzero(~np.isnan(onsets)):
        at = round(onsets[row] * rate)
        if at + first >= 0 and at + stop <= raw.n_times:
            epoch = raw.get_data(picks, at + first, at + stop, reject_by_annotation="NaN")
            if not np.isnan(epoch).all(axis=0).any():
                values[row] = epoch @ means


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", _DAMAGE)
            yield
    except (InputError, MemoryError):
        raise
    except Exception as error:  # Each of MNE's many readers fails in its own way.
        raise InputError(
            f"{path} cannot be read by MNE ({error}). It may be cut short, or lack a file "
            "that belongs with it."
        ) from error
