"""Reading and cleaning one subject's fMRI, a run at a time."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, cycle
from pathlib import Path
from typing import Literal

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.layout import Layout
from brainalign.core.timeline import Timeline
from brainalign.core.timing import Timing
from brainalign.datasets.dataset import Subject
from brainalign.datasets.modality import FmriReading
from brainalign.encoding.cleaning import (
    Cleaner,
    Hearing,
    n_bright_at_start,
    report_left_out,
    run_signature,
)
from brainalign.io.large import Spool
from brainalign.io.recordings.confounds import read_confounds
from brainalign.io.recordings.harry_potter import check_times
from brainalign.io.recordings.presentation import refuse_one_clock, start_time
from brainalign.io.recordings.scans import Companions, Scans, read_scans, read_stacked_repeats
from brainalign.io.recordings.steady_state import read_flags
from brainalign.io.stored_inputs import save_layout, writing_recording
from brainalign.io.words import read_words
from brainalign.study.jobs.copies import refuse_copies

log = logging.getLogger(__name__)


def prepare_fmri(
    *,
    subject: Subject,
    reading: FmriReading,
    folds: int | Literal["runs"],
    recording: Path,
    layout: Path,
) -> None:
    files, companions = [run[0] for run in subject.runs], subject.companions
    clock = _timing(subject, reading)
    repeats = [repeat.files for at in sorted(subject.repeats) for repeat in subject.repeats[at]]
    scans = read_scans(
        [*subject.runs, *repeats],
        companions,
        tr=clock.tr,
        trim=clock.left_to_trim,
        variable=reading.variable,
        mask_order=reading.mask_order,
        smoothing=reading.smoothing,
        is_scanner_space=reading.is_scanner_space,
        checks=subject.checks,
        keep=Spool(recording.parent).keep,
    )
    lengths = [len(matrix) for matrix in scans.matrices[: len(files)]]
    if companions.get("meta"):
        check_times(Path(files[0]), clock.timeline([sum(clock.runs or lengths)], files))
    timeline = clock.timeline(lengths, files)
    stored = clock.as_stored(timeline)
    n_channels, spool = scans.matrices[0].shape[1], Spool(recording.parent)
    cleaner = Cleaner(stored, n_channels, clock.high_pass, folds, reading.detrend)
    were_kept: dict[tuple[str, ...], np.ndarray] = {}  # after each hearing, by its files

    def noting(number: int, hearings: Iterator[Hearing]) -> Iterator[Hearing]:
        later = (repeat.files for repeat in subject.repeats.get(number, []))
        read = chain([subject.runs[number % len(files)]], later)
        for hearing, paths in zip(hearings, cycle(read)):
            yield hearing
            were_kept[tuple(paths)] = cleaner.findings().is_kept

    runs = deque(
        spool.keep(cleaner.next_run(noting(number, hearings)))
        for number, hearings in enumerate(_hearings(subject, reading, scans, stored))
    )
    neighbours = scans.neighbours(companions, n_channels)
    found, signatures = replace(cleaner.findings(scans.positions), neighbours=neighbours), []
    report_left_out(found, _file_at_fault(were_kept, found.is_kept, scans.n_vertices))
    refuse_copies(cleaner, files)
    with writing_recording(recording, found) as write:
        while runs:
            run = runs.popleft()
            write(kept := run if found.is_kept.all() else run.compress(found.is_kept, axis=1))
            signatures.append(run_signature(kept))
    geometry, shapes = scans.geometry(subject.hemispheres), scans.shapes[: len(files)]
    places = Layout(timeline, shapes, geometry, scans.regions, np.array(signatures), scans.header)
    save_layout(layout, places)


def _file_at_fault(
    were_kept: Mapping[tuple[str, ...], np.ndarray], is_kept: np.ndarray, n_vertices: Sequence[int]
) -> str:
    """The first in which a channel was lost. A surface has a file for each hemisphere."""
    lost = {paths: ~(kept | is_kept) for paths, kept in were_kept.items()}
    paths = max(lost, key=lambda paths: lost[paths].any())
    return paths[int(np.searchsorted(np.cumsum(n_vertices), lost[paths].argmax(), "right"))]


def _hearings(
    subject: Subject, reading: FmriReading, scans: Scans, stored: Timeline
) -> Iterator[Iterator[Hearing]]:
    """Those of each run. The matrices leave `scans`, so that each is freed after its turn."""
    files, lengths = [run[0] for run in subject.runs], stored.runs
    firsts, later = deque(scans.matrices[: len(files)]), deque(scans.matrices[len(files) :])
    scans.matrices.clear()
    if len(files) < len(lengths):
        if subject.repeats:
            raise InputError("dataset.recordings: {repeat} needs a file for each run. Add {run}.")
        firsts = deque(np.split(firsts.pop(), np.cumsum(lengths)[:-1]))
    wanted, flags = reading.confounds, _flags(subject, lengths)
    with_bright: dict[int, str] = {}  # by run, a file that has them
    tables = _confounds(subject.companions, wanted, lengths) if wanted else [None] * len(lengths)

    def hearing(
        number: int, file: str, raw: np.ndarray, table: np.ndarray | None, flags: np.ndarray
    ) -> Hearing:
        if n_bright := n_bright_at_start(raw, stored.trim, flags):
            with_bright.setdefault(number, file)
        return raw, _with_flags(table, flags | (np.arange(len(raw)) < n_bright))

    def repeats(number: int) -> Iterator[Hearing]:
        for repeat in subject.repeats.get(number, []):
            raw, table, run_flags = later.popleft(), None, np.zeros(lengths[number], bool)
            if len(raw) != lengths[number]:
                raise InputError(
                    f"{repeat.files[0]} has {len(raw)} samples, but {files[number]} has "
                    f"{lengths[number]}. Repeats are averaged, so cut them to the same samples."
                )
            if repeat.confounds and wanted:
                table = read_confounds(Path(repeat.confounds), wanted, len(raw))
                run_flags = np.array(read_flags(Path(repeat.confounds), len(raw), subject.checks))
            yield hearing(number, repeat.files[0], raw, table, run_flags)

    for number, (table, run_flags) in enumerate(zip(tables, flags, strict=True)):
        raw = firsts.popleft()
        name = reading.stacked_repeats
        stacked = read_stacked_repeats(files[number], name, raw.shape) if name else iter(())
        first = next(stacked, raw)  # Where a file holds its repeats, its recording is their mean.
        stored_hearings = (
            hearing(number, files[number % len(files)], values, table, run_flags)
            for values in chain([first], stacked)
        )
        yield chain(stored_hearings, repeats(number))
    if with_bright:
        log.warning(
            "%s: run %d starts with far brighter volumes, as a scanner gives before its steady "
            "state. They are regressed out, in each of the %d runs that have such.",
            *(with_bright[min(with_bright)], min(with_bright) + 1, len(with_bright)),
        )


def _timing(subject: Subject, reading: FmriReading) -> Timing:
    """With the start of each run whose words are timed from a stimulus that came later."""
    if not (subject.late_events and reading.word_format):
        return subject.timing
    words, starts = subject.companions["words"], [0.0] * len(subject.runs)
    if len(words) != len(starts):
        refuse_one_clock(list(subject.late_events.values()), words[0])
        return subject.timing
    for number, events in subject.late_events.items():
        onsets = read_words(Path(words[number]), reading.word_format).onsets
        starts[number] = start_time(Path(events), words[number], onsets)
    return replace(subject.timing, start_time=starts if starts[1:] else starts[0])


def _flags(subject: Subject, runs: Sequence[int]) -> list[np.ndarray]:
    """For each run, the samples that a table of confounds marks as non-steady-state."""
    tables = subject.flags or dict(enumerate(subject.companions.get("confounds_file", [])))
    n_files = len(subject.runs if subject.flags else tables)
    lengths = runs if n_files == len(runs) else [sum(runs)]
    flags = [
        read_flags(Path(tables[number]), length, subject.checks)
        if number in tables
        else [False] * length
        for number, length in enumerate(lengths)
    ]
    return np.split(np.concatenate(flags), np.cumsum(runs)[:-1])


def _with_flags(confounds: np.ndarray | None, flags: np.ndarray) -> np.ndarray:
    """A regressor for each flagged volume takes it out, and leaves the clock as it is."""
    spikes = (np.arange(len(flags))[:, None] == np.flatnonzero(flags)).astype(float)
    return np.asarray(spikes if confounds is None else np.hstack([confounds, spikes]))


def _confounds(
    companions: Companions, wanted: str | Sequence[str], runs: Sequence[int]
) -> list[np.ndarray]:
    files = companions["confounds_file"]
    if len(files) == 1:
        return np.split(read_confounds(Path(files[0]), wanted, sum(runs)), np.cumsum(runs)[:-1])
    if len(files) != len(runs):
        raise InputError(f"dataset.confounds_file matches {len(files)} files for {len(runs)} runs.")
    return [read_confounds(Path(file), wanted, n) for file, n in zip(files, runs, strict=True)]
