"""Checks that the words and the recording belong together."""

import logging
from collections.abc import Sequence

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.split import Split
from brainalign.core.timeline import Timeline
from brainalign.encoding.alignment import delayed_features

_MOST_FINDINGS = 4

log = logging.getLogger(__name__)


def uncovered_words(
    onsets: np.ndarray, is_covered: np.ndarray, span: Sequence[float], label: str
) -> str:
    """A finding, if any, for the words of one file and the `span` of their runs in seconds."""
    n_uncovered = int((~is_covered).sum())
    finding = (
        f"{n_uncovered} of {len(onsets)} words lie outside {label}: the samples span "
        f"{span[0]:g} to {span[1]:g} s, the words {onsets.min():g} to {onsets.max():g} s."
    )
    if 2 * n_uncovered > len(onsets):
        raise InputError(
            f"{finding} A recording must cover at least half of its words. Check dataset.tr and "
            "dataset.start_time, that onsets are in seconds, and that the matrix is not transposed."
        )
    return finding if n_uncovered else ""


def warn_of_uncovered(findings: Sequence[str]) -> None:
    for finding in findings[:_MOST_FINDINGS]:
        log.warning("%s They still serve as context.", finding)
    if n_more := len(findings[_MOST_FINDINGS:]):
        log.warning("Words lie outside %d more runs. `brainalign check` shows which.", n_more)


def folds_with_words(
    samples: np.ndarray,
    timeline: Timeline,
    delays: Sequence[int],
    folds: Sequence[Split],
    label: str,
) -> list[int]:
    """The numbers, from 1, of the folds to score. samples: (words,), from `word_samples`.

    A fold with next to no words predicts nothing, and would pull every score towards chance.
    """
    reached = delayed_features(np.ones((len(samples), 1)), samples, timeline, delays)
    follows_words = reached.any(axis=1)
    fullest = max(follows_words[fold.test].sum() / max(1, len(fold.test)) for fold in folds)

    def has_words(samples: Sequence[int], fold: Split) -> bool:
        length = min(len(samples), len(fold.test))
        return bool(follows_words[samples].sum() >= max(1, fullest * length / 4))

    usable = [
        number
        for number, fold in enumerate(folds, start=1)
        if has_words(fold.test, fold) and has_words(fold.train, fold)
    ]
    if not usable:
        raise InputError(
            f"The words fall almost all in one of the {len(folds)} folds of {label}. Check that "
            "dataset.tr and the onsets are in seconds, and that the matrix is not transposed."
        )
    if len(usable) < len(folds):
        log.warning(
            "%d of the %d folds of %s have few or no words and are not scored. "
            "Check dataset.tr and dataset.start_time, or trim the recording.",
            *(len(folds) - len(usable), len(folds), label),
        )
    return usable


def refuse_transposed(onsets: np.ndarray, timeline: Timeline, n_channels: int, name: str) -> None:
    """For a bare matrix, whose axes only the length of the words can tell apart."""
    n_needed = max(1, (onsets.max() - timeline.run_starts[0]) / timeline.tr)
    if 0.97 < n_channels / n_needed < 1.2 and not 0.85 < timeline.n_samples / n_needed < 1.25:
        raise InputError(
            f"{name} looks transposed: the words last {n_needed:.0f} samples, and it has "
            f"{timeline.n_samples} rows and {n_channels} columns. Save it as samples x channels, "
            f"or if it is so already, set dataset.runs to [{timeline.n_samples}]."
        )
