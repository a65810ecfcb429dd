"""Read, bin and z-score one subject's MEG or EEG. A sample is a word."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.errors import InputError
from brainalign.formats.suffixes import ARRAYS, is_format
from brainalign.prepare.cleaning import clean, report_left_out
from brainalign.prepare.epochs import Bins, read_binned_array, read_with_mne
from brainalign.prepare.layout import Layout
from brainalign.prepare.recording import Recording
from brainalign.prepare.sensors import Sensors, numbered_sensors, read_sensors
from brainalign.timeline import Timeline, run_labels
from brainalign.timing import Timing
from brainalign.words import read_words
from brainalign.words.entries import WordFormat

log = logging.getLogger(__name__)


def run(
    *,
    recording: Path,
    layout: Path,
    files: Sequence[str],
    word_files: Sequence[str],
    word_format: dict[str, Any],
    timing: dict[str, Any],
    window: list[float],
    bin: float,
    variable: str | None,
    sensors: str | None,
    sensor_types: list[str],
    folds: int | str,
) -> None:
    clock, bins = Timing(**timing), Bins(window, bin)
    texts = [read_words(Path(file), WordFormat(**word_format)) for file in word_files]
    timeline = clock.timeline_of_words([len(text.words) for text in texts], word_files)
    has_onsets = "seconds_per_word" not in word_format
    runs, found = [], []
    for file, text, start in zip(files, texts, clock.file_starts(files), strict=True):
        if is_format(file, ARRAYS):
            values = read_binned_array(Path(file), len(text.words), bins, variable)
            own = None
        else:
            values, own = read_with_mne(Path(file), text, bins, start, sensor_types, has_onsets)
            if sensors:
                values, own = _those_in_layout(values, own, sensors, file)
        runs.append(values)
        found.append(_sensors(own, sensors, values.shape[1], file))
        if found[-1].names != found[0].names:
            raise InputError(f"{file} has other sensors than {files[0]}. Give every run the same.")
    raw = np.concatenate(runs).reshape(timeline.n_samples, -1)[timeline.kept_samples]
    _clean_present_words(raw, timeline, folds, files[0]).save(recording)
    Layout(
        timeline,
        [" x ".join(map(str, values.shape)) for values in runs],
        sensor_names=found[0].names,
        sensor_locations=found[0].locations,
        sensor_places=found[0].places,
        times=bins.times,
    ).save(layout)


def _those_in_layout(
    values: np.ndarray, own: Sensors, source: str, file: str
) -> tuple[np.ndarray, Sensors]:
    """Eye and muscle channels are often typed as EEG."""
    layout = read_sensors(source)
    rows = layout.rows_of(own.names)
    lacking = [name for name, row in zip(own.names, rows, strict=True) if row is None]
    finding = f"dataset.sensors: {source} lacks {', '.join(lacking[:10])} of {file}."
    if 2 * len(lacking) > len(rows):
        raise InputError(f"{finding} Give a layout with this recording's names.")
    if lacking:
        log.warning("%s These %d are left out.", finding, len(lacking))
    return values[:, [row is not None for row in rows]], layout.take(
        [row for row in rows if row is not None]
    )


def _sensors(own: Sensors | None, source: str | None, count: int, file: str) -> Sensors:
    sensors = own or (read_sensors(source) if source else numbered_sensors(count))
    if len(sensors.names) != count:
        raise InputError(
            f"dataset.sensors: {source} has {len(sensors.names)} sensors, but {file} has {count}. "
            "Give a table with a row for each, in the array's order."
        )
    if np.isnan(sensors.places).all():
        log.warning(
            "The sensors have no places, so each is scored alone and no topography is drawn. "
            "Set dataset.sensors, for example to neuromag306."
        )
    return sensors


def _clean_present_words(
    raw: np.ndarray, timeline: Timeline, folds: int | str, name: str
) -> Recording:
    runs = np.array(run_labels(timeline.kept_runs))
    is_present = ~np.isnan(raw).all(axis=1)
    is_present &= np.bincount(runs, is_present)[runs] > 1  # One word alone cannot be z-scored.
    finding = f"{name}: {(~is_present).sum()} of {len(raw)} words have no epoch."
    if 2 * is_present.sum() < len(raw) or any(
        4 * is_present[fold.test].sum() < len(fold.test) for fold in timeline.folds(folds, gap=0)
    ):
        raise InputError(
            f"{finding} Half must have one, and a quarter of each fold. Check dataset.start_time "
            "and that onsets are in seconds, or leave the words or the run out."
        )
    if not is_present.all():
        log.warning("%s They still serve as context.", finding)
    lengths = np.unique(runs[is_present], return_counts=True)[1].tolist()
    cleaned = clean(
        raw[is_present], Timeline(lengths, 1), folds=folds if isinstance(folds, int) else 1
    )
    report_left_out(cleaned, name)
    data = np.zeros((len(raw), cleaned.data.shape[1]), np.float32)
    data[is_present] = cleaned.data
    return replace(cleaned, data=data, runs=runs, is_present=is_present)
