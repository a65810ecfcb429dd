"""Reading and z-scoring one subject's MEG, EEG or iEEG: as an epoch for each word, or whole."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.geometry import SensorBins, SensorSeries
from brainalign.core.layout import Layout
from brainalign.core.recording import Recording
from brainalign.core.timeline import Timeline
from brainalign.datasets.dataset import Subject
from brainalign.datasets.modality import EpochReading
from brainalign.encoding.cleaning import Cleaner, clean_present, run_signature
from brainalign.io.delimited import read_number
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.io.recordings.continuous import read_continuous
from brainalign.io.recordings.epochs import Bins, Opening, read_binned_array, read_with_mne
from brainalign.io.recordings.implants import electrode_names, positions_in_table
from brainalign.io.recordings.sensor_runs import with_common_sensors
from brainalign.io.recordings.sensors import Sensors
from brainalign.io.recordings.sidecars import read_sidecar
from brainalign.io.stored_inputs import save_layout, save_recording
from brainalign.io.words import read_words
from brainalign.study.jobs.copies import refuse_copies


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
    runs, found = _with_sensors(read, files, subject, reading, reading.is_implanted)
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
        files,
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
    if not files[1:] and subject.is_start_known:  # Its runs may each have a start.
        given: Sequence[float | None] = np.ravel(timing.start_time)[:1].tolist()
    else:
        given = _starts(subject)
    hows = list(zip(given, _openings(subject, reading), _onsets(subject, reading), strict=True))
    later = [(at, repeat.files[0]) for at, repeats in subject.repeats.items() for repeat in repeats]
    read, hearings = [], [*enumerate(files), *later]
    for at, file in hearings:
        start, how, onsets = hows[at]
        read.append(read_continuous(Path(file), timing.tr, start, reading.variable, how, onsets))
        if (len(read[-1].values), read[-1].start_time) != (
            len(read[at].values),
            read[at].start_time,
        ):
            raise InputError(
                f"{file} has another start or length than {files[at]}. Repeats are averaged, so "
                "cut them to the same samples."
            )
    names = [file for _, file in hearings]
    heard, found = _with_sensors([run[:2] for run in read], names, subject, reading, True)
    runs, read = heard[: len(files)], read[: len(files)]
    if not subject.is_start_known and any(found_starts := [run.start_time for run in read]):
        timing = replace(timing, start_time=found_starts if files[1:] else found_starts[0])
    lengths = list(map(len, runs))
    if not files[1:]:
        timing = replace(timing, runs=timing.runs or read[0].runs or None)
    elif any(run.runs for run in read):
        raise InputError(f"{files[0]} holds several runs. Remove {{run}} from dataset.recordings.")
    timeline = timing.timeline(lengths, files)
    # A sample is taken at an instant, and so holds the words from half a period before it.
    starts = np.subtract(timeline.start_time, timing.tr / 2).tolist()
    places = Layout(
        replace(timeline, start_time=starts), [], SensorSeries(found.names, reading.is_implanted)
    )
    repeats = None
    if later:
        by_run = [
            [hearing for (at, _), hearing in zip(hearings, heard, strict=True) if at == number]
            for number in range(len(files))
        ]
        runs, repeats = _averaged(by_run, timeline, files)
    _save(runs, places, folds, files, "samples are marked bad", recording, layout, repeats)


def _averaged(
    by_run: Sequence[Sequence[np.ndarray]], timeline: Timeline, files: Sequence[str]
) -> tuple[list[np.ndarray], Recording]:
    """Each run's mean over its hearings, at the samples that all have, and how well they agree."""
    if len(by_run) != len(timeline.runs):
        raise InputError("dataset.recordings: {repeat} needs a file for each run. Add {run}.")
    shared, means = [], []
    for hearings, file, n_kept in zip(by_run, files, timeline.kept_runs, strict=True):
        rows = np.arange(n_kept) + timeline.trim[0]
        shared.append(
            rows[~np.any([np.isnan(hearing[rows]).all(axis=1) for hearing in hearings], axis=0)]
        )
        if len(shared[-1]) < 2:
            raise InputError(f"The repeats of {file} share no good samples. Remove the worst.")
    cleaner = Cleaner(Timeline(list(map(len, shared)), 1), by_run[0][0].shape[1])
    for hearings, rows in zip(by_run, shared, strict=True):
        means.append(np.full_like(hearings[0], np.nan))
        means[-1][rows] = cleaner.next_run((hearing[rows], None) for hearing in hearings)
        means[-1][:, cleaner.findings().is_missing] = np.nan
    refuse_copies(cleaner, files)
    return means, cleaner.findings()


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
    how = how._replace(counts_gaps=subject.onsets_count_gaps, checks=subject.checks)
    return [how._replace(channel_table=table) for table in tables]


def _with_sensors(
    read: Sequence[tuple[np.ndarray, Sensors | None]],
    files: Sequence[str],
    subject: Subject,
    reading: EpochReading,
    needs_no_places: bool,
) -> tuple[list[np.ndarray], Sensors]:
    """The electrodes of an array are those of its table, in that order."""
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
    return [] if found.positions is None else found.positions.tolist(), found.is_in_mni


def _save(
    runs: Sequence[np.ndarray],
    places: Layout,
    folds: int | Literal["runs"],
    files: Sequence[str],
    absence: str,
    recording: Path,
    layout: Path,
    repeats: Recording | None = None,
) -> None:
    """repeats: what the cleaning of the single hearings has found."""
    timeline = places.timeline
    raw = np.concatenate(runs).reshape(timeline.n_samples, -1)[timeline.kept_samples]
    cleaned = clean_present(raw, timeline, folds, files, absence)
    if repeats:
        filled = {name: value for name, value in vars(cleaned).items() if value is not None}
        cleaned = replace(repeats, **filled)
    save_recording(recording, cleaned)
    by_run = np.split(cleaned.data, np.cumsum(timeline.kept_runs)[:-1])
    shapes = [" x ".join(map(str, values.shape)) for values in runs]
    signatures = np.array(list(map(run_signature, by_run)))
    save_layout(layout, replace(places, shapes=shapes, signatures=signatures))
