"""A subject's words placed on the samples, with the splits that follow from that."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import cast

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.split import Folding, Split
from brainalign.core.stimulus import Stimulus, letters
from brainalign.core.timeline import Timeline, run_labels, run_ranges
from brainalign.encoding.alignment import UNCOVERED, word_positions, word_samples
from brainalign.encoding.coverage import folds_with_words, uncovered_words, warn_of_uncovered
from brainalign.encoding.delays import check_delays, delays_in_samples
from brainalign.encoding.passages import N_PASSAGES, PassageLength, passages_of_samples
from brainalign.encoding.repeats import Repeats, find_repeats
from brainalign.encoding.separation import (
    can_be_scored,
    folds_of_words,
    leave_enough,
    leave_plenty,
    splits_by_words,
    without_tested_words,
    words_in_reach,
)
from brainalign.encoding.settings import Lags

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Placement:
    timeline: Timeline
    onsets: np.ndarray  # (words,), in seconds
    samples: np.ndarray  # (words,), from `word_samples`
    positions: np.ndarray  # (words,), from `word_positions`
    delays: list[int]  # in samples
    folding: Folding
    folds: list[int]  # the numbers of those that are scored
    moments: list[int] | None = None  # with the next, as in `Repeats`
    first_words: np.ndarray | None = None
    word_folds: np.ndarray | None = None  # (words,), where repeats rule out contiguous folds
    passages: np.ndarray | None = None  # (kept samples,), over which intervals are taken

    @property
    def is_covered(self) -> np.ndarray:
        return np.isin(self.samples, self.timeline.kept_samples)

    def of_rows(self, features: Features) -> "Placement":
        """Itself, unless the features have a row for each sample in place of each word."""
        if not features.is_by_sample:
            return self
        samples = np.arange(self.timeline.n_samples)
        return replace(self, samples=samples, positions=samples + 0.5)

    @cached_property
    def every_split(self) -> list[Split]:
        """With those of the folds that are not scored."""
        if self.moments is None or self.first_words is None:
            return self.folding.splits(self.timeline)
        reach, folding = words_in_reach(self.samples, self.timeline, self.delays), self.folding
        if self.word_folds is not None:
            gap = 0 if self.timeline.texts[1:] else folding.gap
            return splits_by_words(
                self.word_folds, reach, self.moments, cast(int, folding.folds), gap
            )
        splits = folding.splits(self.timeline, self.moments)
        if folding.held_out:  # They share one fit.
            shared = without_tested_words(Split.of_one_fit(splits), reach, self.first_words)
            return [replace(split, train=shared.train, moments=shared.moments) for split in splits]
        return [without_tested_words(split, reach, self.first_words) for split in splits]

    @property
    def splits(self) -> list[Split]:
        return [self.every_split[number - 1] for number in self.folds]

    @property
    def fits(self) -> list[Split]:
        """A split for each fit that the scored folds need."""
        return [Split.of_one_fit(self.splits)] if self.folding.held_out else self.splits


def place_words(
    stimuli: Sequence[tuple[str, Stimulus]],
    timeline: Timeline,
    folding: Folding,
    lags: Lags,
    recording: str,
    samples_are_words: bool = False,
    is_haemodynamic: bool = True,
) -> Placement:
    """Check that the words and the recording belong together.

    stimuli: one for all runs or one for each, with a name for messages, as `recording` is.
    """
    names, texts = zip(*stimuli, strict=True)
    onsets = np.concatenate([text.onsets for text in texts])
    label = f"{recording} ({timeline.n_samples} samples)"
    delays = delays_in_samples(lags.delays, lags.delay_seconds, timeline.tr)
    if samples_are_words:
        samples = positions = np.arange(len(onsets))
    else:
        files = np.array(run_labels([len(text.onsets) for text in texts]))
        runs = files if len(texts) > 1 else None
        samples = word_samples(onsets, timeline, runs, lags.boundary)
        positions = word_positions(onsets, timeline, runs, lags.boundary)
        is_covered = samples != UNCOVERED
        if is_haemodynamic:
            check_delays(delays, lags.delay_seconds, timeline.tr)
        findings = []
        for number, name in enumerate(names):
            in_file, last = files == number, number if len(texts) > 1 else -1
            span = timeline.run_starts[number], timeline.run_ends[last]
            place = f"{label}, in the run of {name}" if len(texts) > 1 else label
            findings.append(uncovered_words(onsets[in_file], is_covered[in_file], span, place))
        warn_of_uncovered(list(filter(None, findings)))
    stories, runs_apart = [text.words for text in texts], timeline
    if timeline.texts:
        stories = [stories[0][span.start : span.stop] for span in run_ranges(timeline.texts)]
        runs_apart = Timeline(timeline.texts, timeline.tr)
    placement = Placement(timeline, onsets, samples, positions, delays, folding, [])
    if repeats := find_repeats(stories, onsets, positions, runs_apart, max(0, *delays)):
        placement = _with_repeats_apart(placement, repeats, label)
    length = PassageLength.of(samples_are_words, is_haemodynamic)
    return replace(
        placement,
        folds=folds_with_words(samples, timeline, delays, placement.every_split, label),
        passages=passages_of_samples(texts, placement.first_words, samples, timeline, length),
    )


def place_trials(
    trials: Sequence[str], timeline: Timeline, folding: Folding, recording: str
) -> Placement:
    """Each is a sample. No fold trains on a sentence that it tests, in whatever text."""
    order, texts = np.arange(len(trials)), np.array(run_labels(timeline.texts))
    placement = Placement(timeline, order.astype(float), order, order, [0], folding, [])
    spellings = ["".join(map(letters, trial.split())) or trial for trial in trials]
    _, firsts, inverse = np.unique(spellings, return_index=True, return_inverse=True)
    if len(firsts) < len(trials):
        placement = replace(
            placement, moments=firsts[inverse].tolist(), first_words=firsts[inverse]
        )
        if not leave_enough(placement.every_split):
            raise InputError(
                f"encoding.folds: the groups of {recording} share so many sentences that a test "
                "fold leaves too little else to train on. Give such trials one group."
            )
    passages = texts[firsts[inverse]] * min(N_PASSAGES, len(timeline.texts)) // len(timeline.texts)
    return replace(placement, folds=[s.number for s in placement.every_split], passages=passages)


def _with_repeats_apart(placement: Placement, repeats: Repeats, label: str) -> Placement:
    folding = placement.folding
    contiguous = replace(placement, moments=repeats.moments, first_words=repeats.first_words)
    finding = f"{label} presents some words more than once."
    if (
        isinstance(folding.folds, int)
        and not folding.held_out
        and not leave_plenty(contiguous.every_split, repeats.moments)
    ):
        is_heard = placement.samples != UNCOVERED
        by_words = replace(contiguous, word_folds=folds_of_words(repeats, is_heard, folding.folds))
        if can_be_scored(by_words.every_split) and leave_enough(by_words.every_split):
            log.warning("%s Each fold tests all presentations of a part of them.", finding)
            return by_words
    if leave_enough(contiguous.every_split):
        log.warning("%s What a fold tests is left out of its training each time.", finding)
        return contiguous
    finding = f"{label} repeats its words so that a test fold leaves too little else to train on."
    if folding.held_out:
        raise InputError(f"encoding.test_runs: {finding} Test on stories that are not trained on.")
    if not folding.is_contiguous:
        raise InputError(f"encoding.folds: {finding} Set it to a number, such as 4.")
    raise InputError(
        f"encoding.folds: {finding} No split keeps the repeats on one side, so a score would "
        "measure recall. Try fewer folds or a smaller gap, or analyse one presentation alone."
    )
