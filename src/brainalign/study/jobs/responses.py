"""From a table of responses to its words and to each reader's recording."""

import json
import logging
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.layout import Layout
from brainalign.core.limits import FEWEST_TRAINED
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.core.stimulus import Stimulus
from brainalign.datasets.dataset import Subject
from brainalign.datasets.modality import ResponseReading
from brainalign.encoding.cleaning import run_signature
from brainalign.io.responses import ResponseColumns, read_responses
from brainalign.io.stored_inputs import save_layout, save_recording

_SHORTEST_MILLISECONDS = 20

log = logging.getLogger(__name__)


def split_table(
    *,
    table: str,
    how: ResponseColumns,
    zeros: str | Sequence[str],
    subjects: Sequence[str],
    imported: Sequence[str],
    words: Path,
    recordings: list[Path],
) -> None:
    """Each recording is (words, responses), with NaN for a missing one.

    imported: the models whose files have a row for each word.
    """
    found = read_responses(Path(table), how)
    count = len(found.words)
    values = np.full((len(recordings), count, len(how.responses)), np.nan)
    for matrix, name in zip(values, subjects, strict=True):
        matrix[list(found.values[name])] = list(found.values[name].values())
    for name, matrix in zip(how.responses, np.moveaxis(values, 2, 0), strict=True):
        if zeros == "auto":
            are_skips = _are_zeros_skips(matrix[~np.isnan(matrix)], table, name)
        else:
            are_skips = zeros == "skipped" if isinstance(zeros, str) else name in zeros
        matrix[(matrix == 0) & are_skips] = np.nan
    if imported and found.has_two_orders:
        raise InputError(
            f"The rows of {table} are not in the order of reading, so the files of "
            f"{', '.join(imported)} could follow either order. Sort the table by text and "
            "position, and give the features in that order."
        )
    if found.gaps:
        how.fail(
            "positions",
            f"{found.gaps[0]}: the position skips a number, as {len(found.gaps)} do in all.",
            "A word without a row is missing from the context of later ones, so give it a row "
            "with empty responses. If no word is missing",
        )
    text = Stimulus(found.words, list(map(float, range(count))), found.columns, [False] * count)
    words.write_text(json.dumps(asdict(text)))
    for path, matrix in zip(recordings, values, strict=True):
        np.save(path, matrix)


def _are_zeros_skips(values: np.ndarray, table: str, name: str) -> bool:
    """By a low quantile of the others, since a few fixations are always too short to be real."""
    others = values[values != 0]
    if len(others) in (0, len(values)) or others.min() < 0:
        return False
    (low, median), n_zeros = np.quantile(others, [0.05, 0.5]), len(values) - len(others)
    if low >= _SHORTEST_MILLISECONDS:
        log.warning(
            "%s: %d zeros under %s are taken for skipped words, and are left out.",
            *(table, n_zeros, name),
        )
        return True
    are_counts = len(set(others)) <= 10 or (others == others.round()).all()
    if median > 2 * _SHORTEST_MILLISECONDS or (not are_counts and low > median / 5):
        raise InputError(
            f"dataset.zeros: the {n_zeros} zeros under {name} in {table} may be skipped words or "
            "measurements. Set it to skipped or to values, or list the columns with skips."
        )
    return False


def prepare_responses(
    *, subject: Subject, reading: ResponseReading, folds: object, recording: Path, layout: Path
) -> None:
    raw = np.load(file := Path(subject.runs[0][0]))
    save_recording(recording, cleaned := clean_responses(raw, reading.responses, file.stem))
    assert subject.timeline
    shapes, signatures = [f"{len(raw)} x {raw.shape[1]}"], run_signature(cleaned.data)[None]
    save_layout(layout, Layout(subject.timeline, shapes, signatures=signatures))


def clean_responses(raw: np.ndarray, names: Sequence[str], reader: str) -> Recording:
    """Each column is z-scored over the samples that it has."""
    is_observed, data = np.isfinite(raw), np.zeros(raw.shape, np.float32)
    is_missing = is_observed.sum(axis=0) < 2 * FEWEST_TRAINED
    for column in np.flatnonzero(~is_missing):
        rows = is_observed[:, column]
        data[rows, column] = zscore(raw[rows, column, None])[:, 0]
    is_kept = data.any(axis=0)
    if not is_kept.all():
        finding = (
            f"The reader {reader} has too few values, or only one, under "
            f"{', '.join(np.array(names)[~is_kept])}."
        )
        if not is_kept.any():
            raise InputError(f"{finding} Leave this reader out of dataset.subjects.")
        log.warning("%s These responses are left out.", finding)
    data, is_observed = data[:, is_kept], is_observed[:, is_kept]
    return Recording(
        data,
        np.zeros(len(data), int),
        ~is_kept & ~is_missing,
        is_missing,
        is_observed=is_observed,
    )
