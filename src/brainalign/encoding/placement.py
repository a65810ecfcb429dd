"""A subject's words placed on the samples, with the splits that follow from that."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.split import Folding, Split
from brainalign.core.stimulus import Stimulus
from brainalign.core.timeline import Timeline, run_labels, run_ranges
from brainalign.encoding.alignment import word_positions, word_samples
from brainalign.encoding.coverage import folds_with_words, uncovered_words, warn_of_uncovered
from brainalign.encoding.delays import check_delays, delays_in_samples
from brainalign.encoding.repeats import first_hearings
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
    moments: list[int] | None = None  # from `first_hearings`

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
    def splits(self) -> list[Split]:
        every = self.folding.splits(self.timeline, self.moments)
        return [every[number - 1] for number in self.folds]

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
        is_covered = np.isin(samples, timeline.kept_samples)
        if is_haemodynamic:
            check_delays(delays, lags.delay_seconds, timeline.tr)
        findings = []
        for number, name in enumerate(names):
            own, last = files == number, number if len(texts) > 1 else -1
            span = timeline.run_starts[number], timeline.run_ends[last]
            place = f"{label}, in the run of {name}" if len(texts) > 1 else label
            is_trimmed = any(timeline.trim)
            findings.append(uncovered_words(onsets[own], is_covered[own], span, is_trimmed, place))
        warn_of_uncovered(list(filter(None, findings)))
    stories, runs_apart = [text.words for text in texts], timeline
    if timeline.texts:
        stories = [stories[0][own.start : own.stop] for own in run_ranges(timeline.texts)]
        runs_apart = Timeline(timeline.texts, timeline.tr)
    moments = first_hearings(stories, positions, runs_apart, max(0, *delays))
    moments = moments and _if_separable(moments, timeline, folding, label)
    folds = folds_with_words(samples, timeline, delays, folding.splits(timeline, moments), label)
    return Placement(timeline, onsets, samples, positions, delays, folding, folds, moments)


def _if_separable(
    moments: list[int], timeline: Timeline, folding: Folding, label: str
) -> list[int] | None:
    if all(4 * len(own.train) >= len(own.test) for own in folding.splits(timeline, moments)):
        log.warning(
            "%s holds a story more than once. Whatever a fold tests is left out of its training "
            "in every hearing.",
            label,
        )
        return moments
    finding = f"{label} repeats its words so that a test fold leaves nothing else to train on."
    if folding.held_out:
        raise InputError(f"encoding.test_runs: {finding} Test on stories that are not trained on.")
    runs = (moments[run.start : run.stop] for run in run_ranges(timeline.kept_runs))
    if not any(3 * len(set(own)) <= len(own) for own in runs):
        raise InputError(
            f"encoding.folds: {finding} Set it to a number at least twice that of the hearings, "
            "or leave the repeats out with dataset.run_names."
        )
    log.warning(
        "%s The text runs in a loop, so the scores also measure recall and run too high.", finding
    )
    return None
