"""From a table of trials to its sentences, and to each subject's mean response to each."""

import json
import logging
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from scipy import sparse

from brainalign.core.errors import InputError
from brainalign.core.geometry import Geometry
from brainalign.core.layout import Layout
from brainalign.core.limits import FEWEST_TESTED, FEWEST_TRAINED
from brainalign.core.recording import Recording
from brainalign.core.scaling import is_constant, zscore
from brainalign.core.stimulus import Stimulus
from brainalign.datasets.dataset import Subject
from brainalign.datasets.modality import TrialReading
from brainalign.encoding.cleaning import report_left_out, run_signature
from brainalign.io.recordings.scans import Scans, read_scans
from brainalign.io.responses import EVERYONE
from brainalign.io.stored_inputs import save_layout, save_recording
from brainalign.io.trials import TrialColumns, read_trials
from brainalign.study.jobs.responses import clean_responses

log = logging.getLogger(__name__)


def split_trials(
    *,
    tables: Mapping[str, str],
    how: TrialColumns,
    subjects: Sequence[str],
    imported: Sequence[str],
    words: Path,
    rows: Sequence[Path],
) -> None:
    """rows: for each subject, as in `TrialTable`. imported: models with a row for each trial."""
    found = read_trials(tables, how)
    orders = {
        tuple(dict.fromkeys(row[0] for row in of_subject)) for of_subject in found.rows.values()
    }
    if imported and len(tables) > 1 and any(list(order) != sorted(order) for order in orders):
        raise InputError(
            f"The subjects' tables list the trials in different orders, so the files of "
            f"{', '.join(imported)} could follow any. Give one table with a subject_column, and "
            "the features in the order in which it first lists each trial."
        )
    if imported and not found.follows_its_rows:
        raise InputError(
            f"A group's rows lie apart in {next(iter(tables.values()))}, so the files of "
            f"{', '.join(imported)} could follow either order. Sort the table by group, and give "
            "the features in that order."
        )
    unused = set(found.other_columns) & {"subject", "participant", "subject_id", "participant_id"}
    if unused and found.has_repeats and not how.subject_column and EVERYONE in tables:
        log.warning(
            "Rows with the same sentence are averaged as one subject's repeats. If the column %s "
            "tells people apart, set dataset.subject_column.",
            min(unused),
        )
    order = list(map(float, range(len(found.sentences))))
    text = Stimulus(list(found.sentences), order, dict(found.columns), [False] * len(order))
    words.write_text(json.dumps(asdict(text)))
    for name, path in zip(subjects, rows, strict=True):
        np.save(path, np.array(found.rows.get(name) or found.rows[EVERYONE], float))


def prepare_trials(
    *, subject: Subject, reading: TrialReading, folds: object, recording: Path, layout: Path
) -> None:
    rows, file = np.load(subject.companions["trials"][0]), subject.runs[0][0]
    trials, values, scans = rows[:, 0].astype(int), rows[:, 1:], Scans()
    if not reading.responses:
        how = {"variable": reading.variable, "mask_order": reading.mask_order}
        scans = read_scans(subject.runs, subject.companions, tr=None, **how)  # type: ignore[arg-type]
        if len(values := scans.matrices.pop()) != len(trials):
            raise InputError(
                f"{file} has {len(values)} samples, but the table has {len(trials)} rows for this "
                "subject. Give a sample for each row, and check that it is not transposed."
            )
    assert subject.timeline
    members = sparse.csr_array(
        (np.ones(len(trials), np.float32), (trials, np.arange(len(trials)))),
        (subject.timeline.n_samples, len(trials)),
    )
    is_given = np.isfinite(values)
    counts = members @ is_given
    means = members @ np.where(is_given, values, 0) / np.where(counts, counts, np.nan)
    if reading.responses:
        cleaned = clean_responses(means, reading.responses, Path(file).stem)
    else:
        cleaned = _clean_channels(means, file)
        neighbours = scans.neighbours(subject.companions, values.shape[1])
        cleaned = replace(cleaned, positions=scans.positions, neighbours=neighbours)
    save_recording(recording, _with_reliability(cleaned, values, members, counts))
    geometry = scans.geometry(subject.hemispheres) if scans.shapes else Geometry()
    shapes = scans.shapes or [" x ".join(map(str, values.shape))]
    signatures = run_signature(cleaned.data)[None]
    places = Layout(subject.timeline, shapes, geometry, scans.regions, signatures, scans.header)
    save_layout(layout, places)


def _clean_channels(means: np.ndarray, file: str) -> Recording:
    """A row of NaN is a trial that the subject lacks. It stays, as zeros."""
    is_present = ~np.isnan(means).all(axis=1)
    if is_present.sum() < 2 * FEWEST_TRAINED:
        raise InputError(f"{file} has only {is_present.sum()} trials. Leave this subject out.")
    present = means[is_present]
    is_missing = np.isnan(present).any(axis=0)
    found = Recording(np.empty(0), np.zeros(len(means), int), is_constant(present), is_missing)
    report_left_out(found, file)
    data = np.zeros((len(means), found.is_kept.sum()), np.float32)
    data[is_present] = zscore(present[:, found.is_kept])
    return replace(found, data=data, is_observed=None if is_present.all() else is_present)


def _with_reliability(
    cleaned: Recording, values: np.ndarray, members: sparse.csr_array, counts: np.ndarray
) -> Recording:
    """The r between two presentations of a trial, over all such pairs.

    counts: (trials, channels). The noise in their means is that of their harmonic mean of repeats.
    """
    if ((most := counts.max(axis=1)) > 1).sum() < FEWEST_TESTED:
        return cleaned
    is_given = np.isfinite(values)
    with np.errstate(divide="ignore", invalid="ignore"):
        centre = np.where(is_given, values, 0).sum(axis=0, dtype=float) / is_given.sum(axis=0)
        centred = np.where(is_given, values - centre.astype(values.dtype), 0)
        squares = members @ centred**2
        variance, n_pairs = squares.sum(axis=0) / counts.sum(axis=0), (counts * (counts - 1)).sum(0)
        reliability = ((members @ centred) ** 2 - squares).sum(axis=0) / n_pairs / variance
        null_variance = np.nan_to_num(2 / n_pairs, posinf=0)
    return replace(
        cleaned,
        n_repeats=np.array([1 / np.mean(1 / most[most > 0])]),
        reliability=reliability[None],
        reliability_variance=null_variance[None],
    )
