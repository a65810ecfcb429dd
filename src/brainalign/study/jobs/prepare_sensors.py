"""Reading and z-scoring one subject's MEG, EEG or iEEG: as an epoch for each word, or whole."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.geometry import SensorBins, SensorSeries
from brainalign.core.layout import Layout
from brainalign.datasets.dataset import Subject
from brainalign.datasets.modality import EpochReading
from brainalign.encoding.cleaning import clean_present, run_signature
from brainalign.io.delimited import read_number
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.io.recordings.continuous import read_continuous
from brainalign.io.recordings.epochs import Bins, Opening, read_binned_array, read_with_mne
from brainalign.io.recordings.implants import electrode_names, positions_in_table, read_sidecar
from brainalign.io.recordings.sensor_runs import with_common_sensors
from brainalign.io.recordings.sensors import Sensors
from brainalign.io.stored import save_layout, save_recording
from brainalign.io.words import read_words


def prepare_epochs(
    *,
    subject: Subject,
    reading: EpochReading,
    folds: int | Literal["runs"],
    recording: Path,
    layout: Path,
) -> None:
    files, bins = [run[0] for run in subject.runs], Bins(reading.window, reading.bin)
    texts = [read_words(Path(file), reading.word_format) for file in subject.words]
    timeline = subject.timing.timeline_of_words([len(text.words) for text in texts], subject.words)
    has_onsets = reading.word_format.seconds_per_word is None
    starts = _starts(subject)
    read = [
        (read_binned_array(Path(file), len(text.words), bins, reading.variable), None)
        if is_format(file, ARRAYS)
        else read_with_mne(Path(file), text, bins, start, how, has_onsets)
        for file, text, start, how in zip(
            files, texts, starts, _openings(subject, reading), strict=True
        )
    ]
    runs, found = _with_sensors(read, subject, reading, reading.is_implanted)
    # Electrodes that lie one behind the other are not one place.
    locations = found.names if reading.is_implanted else found.locations
    geometry = SensorBins(
        found.names, locations, found.places.tolist(), bins.times, reading.is_implanted
    )
    if reading.is_implanted:
        positions, is_in_mni = _positions(subject, found)
        geometry = replace(geometry, positions=positions, is_in_mni=is_in_mni or reading.is_in_mni)
    _save(
        runs,
        Layout(timeline, [], geometry),
        folds,
        files[0],
        "words have no epoch",
        recording,
        layout,
    )


def prepare_continuous(
    *,
    subject: Subject,
    reading: EpochReading,
    folds: int | Literal["runs"],
    recording: Path,
    layout: Path,
) -> None:
    files, timing = [run[0] for run in subject.runs], subject.timing
    if timing.runs and not files[1:] and subject.is_start_known:  # Its runs may each have a start.
        given: Sequence[float | None] = np.ravel(timing.start_time)[:1].tolist()
    else:
        given = _starts(subject)
    read = [
        read_continuous(Path(file), timing.tr, start, reading.variable, how, onsets)
        for file, start, how, onsets in zip(
            files,
            given,
            _openings(subject, reading),
            _onsets(subject, reading),
            strict=True,
        )
    ]
    runs, found = _with_sensors([own[:2] for own in read], subject, reading, needs_no_places=True)
    if not subject.is_start_known and any(found_starts := [own.start_time for own in read]):
        timing = replace(timing, start_time=found_starts if files[1:] else found_starts[0])
    timeline = timing.timeline(list(map(len, runs)), files)
    # A sample is taken at an instant, and so holds the words from half a period before it.
    starts = np.subtract(timeline.start_time, timing.tr / 2).tolist()
    places = Layout(
        replace(timeline, start_time=starts), [], SensorSeries(found.names, reading.is_implanted)
    )
    _save(runs, places, folds, files[0], "samples are marked bad", recording, layout)


def _starts(subject: Subject) -> Sequence[float | None]:
    """The time of each file's first sample, where it is known without the file."""
    files, timing = [run[0] for run in subject.runs], subject.timing
    if not subject.is_start_known:
        return [None] * len(files)
    starts = timing.file_starts(files)
    return starts if starts[1:] else starts * len(files)


def _onsets(subject: Subject, reading: EpochReading) -> list[Sequence[float]]:
    """Of each file's words. An array needs none, and with `run_column` they share a file."""
    words, how = subject.companions.get("words", []), reading.word_format
    if not words or how.run_column or is_format(subject.runs[0][0], ARRAYS):
        return [()] * len(subject.runs)
    return [read_words(Path(file), how).onsets for file in words]


def _openings(subject: Subject, reading: EpochReading) -> list[Opening]:
    tables: Sequence[str | None] = subject.companions.get("channels", [])
    tables = tables or [None] * len(subject.runs)
    sidecar = read_sidecar(next(map(Path, subject.companions.get("sidecar", [])), None))
    mains = read_number(str(sidecar.get("PowerLineFrequency")))
    how = Opening(reading.sensor_types, None, reading.high_gamma, reading.is_implanted, mains)
    return [
        how._replace(channel_table=own, counts_gaps=subject.onsets_count_gaps) for own in tables
    ]


def _with_sensors(
    read: Sequence[tuple[np.ndarray, Sensors | None]],
    subject: Subject,
    reading: EpochReading,
    needs_no_places: bool,
) -> tuple[list[np.ndarray], Sensors]:
    """The electrodes of an array are those of its table, in that order."""
    files = [run[0] for run in subject.runs]
    runs, found = with_common_sensors(read, files, reading.sensors, needs_no_places)
    for table in subject.companions.get("electrodes", []) if read[0][1] is None else []:
        if len(names := electrode_names(Path(table))) != len(found.names):
            raise InputError(
                f"{table} has {len(names)} electrodes, but {files[0]} has {len(found.names)}. "
                "Give a row for each, in the array's order."
            )
        found = found._replace(names=names)
    return runs, found


def _positions(subject: Subject, found: Sensors) -> tuple[list[list[float]], bool]:
    if tables := subject.companions.get("electrodes"):
        system = next(map(Path, subject.companions.get("coordinates", [])), None)
        positions, is_in_mni = positions_in_table(Path(tables[0]), system, found.names)
        return positions.tolist(), is_in_mni
    return [] if found.positions is None else found.positions.tolist(), False


def _save(
    runs: Sequence[np.ndarray],
    places: Layout,
    folds: int | Literal["runs"],
    name: str,
    absence: str,
    recording: Path,
    layout: Path,
) -> None:
    timeline = places.timeline
    raw = np.concatenate(runs).reshape(timeline.n_samples, -1)[timeline.kept_samples]
    save_recording(recording, cleaned := clean_present(raw, timeline, folds, name, absence))
    by_run = np.split(cleaned.data, np.cumsum(timeline.kept_runs)[:-1])
    shapes = [" x ".join(map(str, values.shape)) for values in runs]
    signatures = np.array(list(map(run_signature, by_run)))
    save_layout(layout, replace(places, shapes=shapes, signatures=signatures))
