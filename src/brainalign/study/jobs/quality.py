"""Counting what was analysed and what was left out, and checking that it can be scored."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from brainalign.core.errors import InputError
from brainalign.core.geometry import SensorBins
from brainalign.core.limits import FEWEST_TESTED, FEWEST_TRAINED
from brainalign.core.recording import Recording
from brainalign.core.spelling import counted, listed
from brainalign.core.split import Split
from brainalign.encoding.checks import check_folds
from brainalign.encoding.cleaning import COPY_DISTANCE
from brainalign.encoding.coverage import refuse_transposed
from brainalign.encoding.settings import Encoding, Scoring
from brainalign.io.npz import load_arrays
from brainalign.io.stored_inputs import load_layout, load_without_data
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Prepared
from brainalign.study.stored_fits import load_placement

log = logging.getLogger(__name__)


def check_quality(
    *,
    group: Prepared,
    alignments: Sequence[Path],
    files: Sequence[Sequence[str]],
    names: Sequence[Sequence[str]],
    is_bare: Sequence[bool],
    channels: Sequence[str] | None,
    encoding: Encoding,
    scoring: Scoring,
    is_pooled: bool,
    table: Path,
) -> None:
    """files, names: of each subject's runs. is_bare: whether nothing else tells a matrix's axes."""
    rows, signatures, stimuli, tested, unscored = [], {}, {}, {}, {}
    for n, subject in enumerate(group.subjects):
        brain, layout = load_without_data(group.recordings[n]), load_layout(group.layouts[n])
        (placement, stories), aligned = load_placement(alignments[n]), load_arrays(alignments[n])
        timeline, n_channels, file = layout.timeline, len(brain.is_kept), files[n][0]
        if is_bare[n] and not layout.regions:
            refuse_transposed(placement.onsets, timeline, n_channels, file)
        if list(timeline.runs) != list(placement.timeline.runs):
            raise InputError(
                f"The runs of {subject} differ in their lengths from those of another subject who "
                "heard the same stories. Check the files, or read them with dataset.kind: files."
            )
        check_folds(timeline, encoding, scoring, file, placement.every_split)
        if channels and len(channels) != n_channels:
            raise InputError(
                f"dataset.channels names {len(channels)} channels, but {file} has "
                f"{n_channels}. Give one name for each, and check that it is not transposed."
            )
        signatures[subject] = layout.signatures
        stimuli[subject] = stories, timeline.runs, timeline.trim
        tested[subject] = [stories[at % len(stories)] for at in placement.folding.held_out]
        has_data, is_scored = brain.has_any_data, _scored_folds(brain, placement.splits, subject)
        unscored[subject] = (~is_scored).sum()
        with_data = np.array(timeline.kept_samples)[has_data]
        are_words = timeline.texts or isinstance(layout.geometry, SensorBins)
        rows.append(
            {
                "subject": subject,
                "n_samples": has_data.sum(),
                "n_runs": len(timeline.runs),
                "n_folds": is_scored.any(axis=0).sum(),
                "n_channels": brain.is_kept.sum(),
                "n_constant": brain.is_constant.sum(),
                "n_nan": brain.is_missing.sum(),
                "n_words": len(placement.samples),
                "n_words_uncovered": (~np.isin(placement.samples, with_data)).sum(),
                "dataset": group.dataset,
                "n_words_interpolated": aligned["is_interpolated"].sum(),
                "n_pauses": int(aligned["n_pauses"]),
                "shapes": "; ".join(layout.shapes),
                "runs": "; ".join(map(str, timeline.runs)),
                "tr": None if are_words else timeline.tr,
                "files": "; ".join(names[n]),
            }
        )
    first = group.subjects[0]
    for subject in group.subjects:
        if is_pooled and stimuli[subject] != stimuli[first]:
            raise InputError(
                f"scoring.pool_subjects: {first} and {subject} differ in their words or runs, so "
                "they cannot share trials. Set it to false."
            )
    if others := [subject for subject in group.subjects if tested[subject] != tested[first]]:
        log.warning(
            "encoding.test_runs: %s and %s are tested on different words, so the group's mean is "
            "over different stories.",
            *(first, others[0]),
        )
    if short := [name for name, count in unscored.items() if count]:
        log.warning(
            "%s, such as %s, had too few words with a response in some folds. %d such folds, "
            "counted for each response, are not scored.",
            *(counted(len(short), "reader"), short[0], sum(unscored.values())),
        )
    _refuse_copies(signatures)
    write_tsv(pd.DataFrame(rows), table)


def _scored_folds(brain: Recording, splits: Sequence[Split], subject: str) -> np.ndarray:
    """(responses, folds), or one row where all channels have the same samples."""
    if not brain.is_by_response:
        return np.ones((1, len(splits)), bool)
    responses = [response for response, _ in brain.parts()]
    folds = [(np.array(split.train), np.array(split.test)) for split in splits]
    if not (
        found := np.array([[response.can_score(*f) for f in folds] for response in responses])
    ).any():
        raise InputError(
            f"The reader {subject} has no fold with {FEWEST_TESTED} words to test and "
            f"{FEWEST_TRAINED} in other folds to train on. Choose other folds, or leave this "
            "reader out of dataset.subjects."
        )
    return found


def _refuse_copies(signatures: Mapping[str, Any]) -> None:
    """In the cleaned data, so that a copy in other units or another format is found too."""
    runs = [
        (f"run {number} of {subject}" if len(by_run) > 1 else subject, signature)
        for subject, by_run in signatures.items()
        for number, signature in enumerate(by_run, start=1)
        if np.isfinite(signature).all()
    ]
    if not runs:
        return
    tree = KDTree([signature for _, signature in runs])
    for copies in dict.fromkeys(map(tuple, tree.query_ball_point(tree.data, COPY_DISTANCE))):
        if len(copies) > 1:
            raise InputError(
                f"The recordings of {listed(runs[at][0] for at in copies)} hold the same data, "
                "and would count as separate measurements. Correct the files, or leave the copies "
                "out of dataset.subjects or dataset.run_names."
            )
