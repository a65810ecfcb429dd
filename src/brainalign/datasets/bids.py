"""fMRIPrep's derivatives of a BIDS data set."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from brainalign.config.validation import REQUIRED
from brainalign.datasets import files
from brainalign.datasets.bids_files import applying_to, entities_of, repetition_time
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.patterns import in_natural_order, natural_key
from brainalign.datasets.subjects import (
    Run,
    check_alike,
    choose_runs,
    choose_subjects,
    make_subject,
)
from brainalign.errors import InputError

_NOT_TAKEN = ("recordings", "runs", "pretrimmed", "variable", "mask_order")
DEFAULTS: dict[str, Any] = {
    **{key: value for key, value in files.DEFAULTS.items() if key not in _NOT_TAKEN},
    "folder": REQUIRED,
    "raw": None,
    "task": None,
    "session": None,
    "space": None,
    "resolution": None,
    "entities": None,
    "words": None,
    "tr": None,
    "high_pass": 1 / 128,
}

_SCANS = ("desc-preproc_bold.nii", "desc-preproc_bold.nii.gz", "_bold.func.gii")
_CHOICES = {"task": "task", "session": "ses", "space": "space", "resolution": "res"}
_PLACEHOLDERS = {"sub": "subject", "ses": "session", "task": "task", "run": "run"}


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    settings = {**files.DEFAULTS, **settings, "recordings": settings["folder"]}
    settings["subjects"] = [name.removeprefix("sub-") for name in settings["subjects"] or []]
    timings = (settings["per_subject"] or {}).items()
    settings["per_subject"] = {name.removeprefix("sub-"): own for name, own in timings}
    root = Path(os.path.expanduser(settings["folder"]))
    scans = _chosen_scans(root, settings)
    settings["space"] = entities_of(scans[0]).get("space", "native")
    found = _runs_by_subject(scans, settings["task"])
    pattern = f"{root}/sub-{{subject}}/.../*_bold"
    runs = choose_runs(settings, found, choose_subjects(settings, found, pattern))
    check_alike(runs, settings["words"])
    roots = [root, *_raw_folder(root, settings["raw"])]
    subjects = {name: _subject(settings, name, own, roots) for name, own in runs.items()}
    return files.with_timelines(settings, subjects, {})


def _chosen_scans(root: Path, settings: Mapping[str, Any]) -> list[Path]:
    listed = [*root.glob("sub-*/func/sub-*"), *root.glob("sub-*/ses-*/func/sub-*")]
    scans = [path for path in listed if path.name.endswith(_SCANS) and "_echo-" not in path.name]
    if not scans:
        raise InputError(
            f"dataset.folder: {root} holds no sub-*/func/*_desc-preproc_bold.nii.gz or "
            "*_bold.func.gii. Give fMRIPrep's output folder."
        )
    if settings["subjects"]:  # Others' tasks and spaces need no choice.
        own = [scan for scan in scans if entities_of(scan)["sub"] in settings["subjects"]]
        scans = (
            own if {entities_of(scan)["sub"] for scan in own} == {*settings["subjects"]} else scans
        )
    wishes = {entity: (key, settings[key]) for key, entity in _CHOICES.items()}
    # Two reconstructions of one run must not pass for two runs.
    for entity, label in ({"rec": None, "part": None} | (settings["entities"] or {})).items():
        wishes[entity] = (f"entities.{entity}", label)
    for entity, (key, wish) in wishes.items():
        values = {scan: entities_of(scan).get(entity, "native") for scan in scans}
        known = in_natural_order(set(values.values()))
        wanted = [wish] if isinstance(wish, str) else wish
        if not set(wanted or []) <= set(known) or (not wanted and known[1:] and key != "session"):
            raise InputError(f"dataset.{key}: choose from {', '.join(known)}, which {root} holds.")
        scans = [scan for scan in scans if values[scan] in (wanted or known)]
    return scans


def _runs_by_subject(scans: Sequence[Path], tasks: str | list[str] | None) -> dict[str, list[Run]]:
    """By session, then task as listed, then run, whatever else their names hold."""
    by_stem: dict[str, dict[str, str]] = {}
    for scan in scans:
        hemisphere = entities_of(scan).get("hemi", "")
        stem = scan.name.replace(f"_hemi-{hemisphere}", "").partition(".")[0]
        by_stem.setdefault(stem, {})[hemisphere] = str(scan)
    found: dict[str, list[Run]] = {}
    for stem in in_natural_order(by_stem):
        pairs = dict(part.partition("-")[::2] for part in stem.split("_"))
        values = {name: pairs[entity] for entity, name in _PLACEHOLDERS.items() if entity in pairs}
        found.setdefault(values["subject"], []).append(Run(values, by_stem[stem]))
    listed = tasks if isinstance(tasks, list) else []

    def place(run: Run) -> list[Any]:
        session, task, number = (run.values.get(key, "") for key in ("session", "task", "run"))
        return [natural_key(session), listed.index(task) if listed else task, natural_key(number)]

    return {name: sorted(runs, key=place) for name, runs in found.items()}


def _raw_folder(root: Path, raw: str | None) -> list[Path]:
    if raw is not None:
        return [Path(os.path.expanduser(raw))]
    parts = root.parts if "derivatives" in root.parts else root.absolute().parts
    if "derivatives" not in parts:
        return []
    return [Path(*parts[: len(parts) - 1 - parts[::-1].index("derivatives")])]


def _subject(
    settings: Mapping[str, Any], name: str, runs: Sequence[Run], roots: Sequence[Path]
) -> Subject:
    scans = [Path(min(run.files.values())) for run in runs]

    def for_each_scan(key: str, what: str, *endings: str) -> list[str]:
        found = {scan: applying_to(scan, roots, endings) for scan in scans}
        for scan in scans:
            if not found[scan]:
                raise InputError(f"{scan} has no {what} ({endings[0]}). Set dataset.{key}.")
        return [str(found[scan][0]) for scan in scans]

    given = {}
    if not settings["words"]:
        given["words"] = for_each_scan("raw or dataset.words", "events", "_events.tsv")
    if settings["confounds"] and not settings["confounds_file"]:
        endings = ("_desc-confounds_timeseries.tsv", "_desc-confounds_regressors.tsv")
        given["confounds_file"] = for_each_scan("confounds_file", "confounds", *endings)
    if runs and "" in runs[0].files and not (settings["mask"] or settings["labels"]):
        endings = ("_desc-brain_mask.nii.gz", "_desc-brain_mask.nii")
        masks = [applying_to(scan, roots[:1], endings) for scan in scans]
        given["mask"] = [str(own[0]) for own in masks if own]
    has_own_tr = "tr" in (settings["per_subject"] or {}).get(name, {})
    tr = settings["tr"] if has_own_tr or not runs else repetition_time(scans, roots, settings["tr"])
    return make_subject({**settings, "tr": tr}, name, runs, given=given)
