"""fMRIPrep's derivatives of a BIDS data set."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path
from typing import Literal, cast

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import Positive, key
from brainalign.datasets.bids_files import applying_to, entities_of, repetition_time
from brainalign.datasets.bids_order import BidsOrder
from brainalign.datasets.bids_scans import Wishes, chosen_scans, runs_by_subject
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.files import Files, folder_key
from brainalign.datasets.modality import FmriReading
from brainalign.datasets.own_files import OwnTiming, Times
from brainalign.datasets.run_order import Run
from brainalign.datasets.subjects import check_alike, choose_runs, choose_subjects, make_subject
from brainalign.io.formats.suffixes import CIFTI, NIFTI, is_format
from brainalign.io.patterns import fill, placeholders
from brainalign.io.recordings.presentation import read_presentation
from brainalign.io.recordings.steady_state import has_flags
from brainalign.io.words import read_words

_CHOICES = (("task", "task"), ("session", "ses"), ("space", "space"), ("resolution", "res"))
_VERSIONS = ("rec", "part", "den", "desc", "atlas", "seg", "stat")  # of one and the same run
_SCANNER_SPACES = ("native", "boldref", "scanner", "orig", "func", "run", "sbref")
_CONFOUNDS = ("_desc-confounds_timeseries.tsv", "_desc-confounds_regressors.tsv")


@dataclass(frozen=True, kw_only=True)
class Bids(Files):
    heading = "BIDS"
    without = ("recordings", "runs", "pretrimmed", "variable", "mask_order")

    folder: str = folder_key()
    raw: str | None = key(
        None,
        "The BIDS data set that the derivatives come from, for its events.",
        unset="the folder above `derivatives`",
    )
    task: str | list[str] | None = key(
        None, "The BIDS task, or a list of them.", unset="the only one"
    )
    session: str | list[str] | None = key(None, "The BIDS session, or a list of them.", unset="all")
    resolution: str | None = key(
        None,
        "The label after `res-` in the derivatives' names.",
        more="`native` stands for files without one.",
        unset="the only one",
    )
    entities: dict[str, str] = key(
        {}, "Further parts that the derivatives' names must have, as in `{acq: mb4}`."
    )
    cifti: Literal["dense", "parcels"] | None = key(
        None,
        "`dense` reads the .dtseries.nii files, and `parcels` the .ptseries.nii files.",
        unset="CIFTI only if nothing else fits",
    )
    words: str = key("", unset="its `events.tsv`")
    start_time: Times | None = key(  # type: ignore[assignment]
        None, unset="0, or [by its events](formats.md#bids)"
    )
    tr: Positive | None = key(None)  # type: ignore[assignment]
    high_pass: Positive | None = key(1 / 128)

    def describe(self, folder: str) -> Dataset:
        settings = replace(
            self,
            recordings=self.folder,
            subjects=[name.removeprefix("sub-") for name in self.subjects or []],
            per_subject={
                name.removeprefix("sub-"): timing for name, timing in self.per_subject.items()
            },
        )
        root = Path(os.path.expanduser(self.folder))
        roots = [root, *_raw_folder(root, self.raw)]
        scans = chosen_scans(root, settings.subjects or [], self._wishes(), self.cifti)
        space = entities_of(scans[0]).get("space", "native")
        settings = replace(settings, space=space, start_time=self.start_time or 0)
        found = runs_by_subject(scans)
        names = choose_subjects(settings, found, f"{root}/sub-{{subject}}/.../*_bold")
        sessions, tasks = (
            chosen if isinstance(chosen, list) else [] for chosen in (self.session, self.task)
        )
        runs = choose_runs(settings, found, names, BidsOrder(roots, sessions, tasks))
        first = next((Path(run.file) for of_subject in runs.values() for run in of_subject), None)
        if self.audio and not self.words and first and not _has_word_events(self, first, roots):
            return self.with_stimulus().describe(folder)
        check_alike(runs, self.words or None)
        subjects = {
            name: _subject(settings, name, of_subject, roots) for name, of_subject in runs.items()
        }
        dataset = settings.with_timelines(subjects, {})
        subjects = dict(dataset.subjects)
        for name in names if self.words and self.start_time is None else []:
            if settings.per_subject.get(name, OwnTiming()).start_time is None:
                subjects[name] = _with_late_events(subjects[name], roots)
        reads_words = any(subject.late_events for subject in subjects.values())
        reading = replace(
            cast(FmriReading, dataset.reading),
            is_scanner_space=space in _SCANNER_SPACES,
            word_format=dataset.word_format if reads_words else None,
        )
        return replace(dataset, subjects=subjects, reading=reading, timed_apart=names)

    def chosen(self, placeholder: str) -> Sequence[str]:
        if placeholder == "task" and isinstance(self.task, list):
            return self.task
        return super().chosen(placeholder)

    def adds_recording(self, path: Path) -> bool:
        return path.is_relative_to(os.path.abspath(os.path.expanduser(self.folder)))

    def _wishes(self) -> Wishes:
        wishes = {entity: (key, getattr(self, key)) for key, entity in _CHOICES}
        # Two versions of one run must not pass for two runs.
        for entity, label in (dict.fromkeys(_VERSIONS) | self.entities).items():
            wishes[entity] = (f"entities.{entity}", label)
        return wishes


def _has_word_events(settings: Bids, scan: Path, roots: Sequence[Path]) -> bool:
    try:
        events = applying_to(scan, roots, ("_events.tsv",))
        return bool(events and read_words(events[0], settings.word_format()))
    except InputError:  # Most name only the sound that was played.
        return False


def _raw_folder(root: Path, raw: str | None) -> list[Path]:
    if raw is not None:
        return [Path(os.path.expanduser(raw))]
    parts = root.parts if "derivatives" in root.parts else root.absolute().parts
    if "derivatives" not in parts:
        return []
    return [Path(*parts[: len(parts) - 1 - parts[::-1].index("derivatives")])]


def _subject(settings: Bids, name: str, runs: Sequence[Run], roots: Sequence[Path]) -> Subject:
    scans = [Path(run.file) for run in runs]

    def for_each_scan(key: str, what: str, *endings: str) -> list[File]:
        found = {scan: applying_to(scan, roots, endings) for scan in scans}
        for scan in scans:
            if not found[scan]:
                raise InputError(f"{scan} has no {what} ({endings[0]}). Set dataset.{key}.")
        return [File(found[scan][0]) for scan in scans]

    given = {}
    if not settings.words:
        given["words"] = for_each_scan("raw or dataset.words", "events", "_events.tsv")
    if settings.confounds and not settings.confounds_file:
        given["confounds_file"] = for_each_scan("confounds_file", "confounds", *_CONFOUNDS)
    is_volume = scans and is_format(scans[0], NIFTI) and not is_format(scans[0], CIFTI)
    if is_volume and not (settings.mask or settings.labels):
        endings = ("_desc-brain_mask.nii.gz", "_desc-brain_mask.nii")
        masks = [applying_to(scan, roots[:1], endings) for scan in scans]
        given["mask"] = [File(found[0]) for found in masks if found]
    if runs and settings.per_subject.get(name, OwnTiming()).tr is None:
        settings = replace(settings, tr=repetition_time(scans, roots, settings.tr))
    flags = {
        number: File(table)
        for number, scan in enumerate(scans)
        for table in applying_to(scan, roots, _CONFOUNDS)[:1]
        if has_flags(str(table))
    }
    if "shared_words" not in settings.skip_checks:  # Planning gives no warnings.
        _refuse_shared_words(settings, runs)
    return replace(make_subject(settings, name, runs, given=given), flags=flags)


def _refuse_shared_words(settings: Bids, runs: Sequence[Run]) -> None:
    """BIDS numbers the runs of each direction apart, so `{run}` need not name one run."""
    pattern = settings.words
    for a, b in combinations(runs if "run" in placeholders(pattern) else [], 2):
        is_one_task = all(a.values.get(name) == b.values.get(name) for name in ("session", "task"))
        if is_one_task and fill(pattern, a.values) == fill(pattern, b.values):
            settings.fail(
                "shared_words",
                f"{Path(a.file).name} and {Path(b.file).name} have one run number, and so would "
                "get the same words.",
                "Write {index}, {dir} or {acq} in dataset.words. If both had the same words",
            )


def _with_late_events(subject: Subject, roots: Sequence[Path]) -> Subject:
    """If a stimulus starts after its scan, the job finds out which of the two the words follow."""
    late = {}
    for number, run in enumerate(subject.runs):
        for events in applying_to(Path(run[0]), roots, ("_events.tsv",))[:1]:
            is_words = any(events.is_file() and events.samefile(words) for words in subject.words)
            if not is_words and read_presentation(events):
                late[number] = File(events)
    if not late:
        return subject
    timeline = None if len(subject.words) == len(subject.runs) else subject.timeline
    companions = {**subject.companions, "words": subject.words}
    return replace(subject, companions=companions, late_events=late, timeline=timeline)
