"""Which word each epoch belongs to."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.stimulus import Stimulus, letters

log = logging.getLogger(__name__)


class Origins(NamedTuple):
    """The events that a file's epochs were cut at."""

    kept: np.ndarray  # each epoch's number among all events of the recording
    was_epoched: Sequence[bool]  # for each of those events, even if its epoch was then dropped
    samples: np.ndarray  # each epoch's time
    words: Sequence[Any] | None

    @classmethod
    def of_mne(cls, epochs: Any) -> "Origins":
        has_words = epochs.metadata is not None and "word" in epochs.metadata
        return cls(
            np.asarray(epochs.selection),
            ["IGNORED" not in reasons for reasons in epochs.drop_log],
            epochs.events[:, 0],
            list(epochs.metadata["word"]) if has_words else None,
        )


def words_of_epochs(epochs: Origins, words: Stimulus, has_onsets: bool, path: Path) -> np.ndarray:
    """Checked against the words in the metadata, or else against the onsets if they are real."""
    rows = _rows(epochs, len(words.words), path)
    if epochs.words is not None:
        for row, word in zip(rows, epochs.words, strict=True):
            if isinstance(word, str) and letters(word) != letters(words.words[row]):
                raise InputError(
                    f"{path} has the word {word!r} in its metadata where word {row + 1} of the "
                    f"words file is {words.words[row]!r}. Give the words of this recording."
                )
    elif has_onsets:
        order = np.argsort(rows)
        _check_rhythm(epochs.samples[order], np.array(words.onsets)[rows[order]], path)
    return rows


def _rows(epochs: Origins, n_words: int, path: Path) -> np.ndarray:
    """The file remembers the epochs that were dropped, so the others keep their words."""
    epoched, kept = np.flatnonzero(epochs.was_epoched), epochs.kept
    for events in (epoched, np.arange(len(epochs.was_epoched))):
        if len(events) == n_words:
            return np.searchsorted(events, kept)
    finding = f"{path} has {len(kept)} epochs of {len(epoched)} events"
    if len(kept) != n_words:
        raise InputError(
            f"{finding}, but its words file has {n_words} words. Make an epoch for each word of "
            "tables/words.tsv, and of nothing else, before any is rejected."
        )
    if epochs.words is None:
        log.info("%s. Its words file is taken to list the words of these epochs alone.", finding)
    return np.searchsorted(np.sort(kept), kept)


def _check_rhythm(events: np.ndarray, onsets: np.ndarray, path: Path) -> None:
    """Up to a scale, since events keep their sampling rate. Joined runs may jump now and then."""
    steps, gaps = np.diff(events), np.diff(onsets)
    if (steps == 1).mean() > 0.5 or not (gaps > 0).any():  # An array's events are only numbered.
        return
    scale = np.median(steps[gaps > 0] / gaps[gaps > 0])
    if scale <= 0 or np.isclose(steps / scale, gaps, rtol=0.1, atol=0.03).mean() < 0.8:
        raise InputError(
            f"{path}: the epochs are not spaced as the words are, so they may be in another order. "
            "Give them a metadata column word; if the onsets are nominal, set "
            "dataset.seconds_per_word."
        )
