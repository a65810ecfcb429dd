"""The training samples, cut into the excerpts that each make one step of the tuning."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain

import numpy as np
from scipy import sparse

from brainalign.core.errors import InputError
from brainalign.core.stimulus import letters
from brainalign.core.timeline import run_labels, run_ranges
from brainalign.encoding.alignment import UNCOVERED, delayed_features, resampling_weights
from brainalign.encoding.decomposition import inner_blocks
from brainalign.encoding.drift import drift_basis
from brainalign.encoding.placement import Placement
from brainalign.encoding.repeats import between, follow_pauses, follow_stops
from brainalign.encoding.settings import Reduction
from brainalign.models.text import Text

HELD_OUT = -1  # in place of a fold

_N_FOLDS = 5
_FEWEST_STEPS = 20  # in an epoch, where the samples suffice
_FEWEST_SAMPLES, _USUAL_SAMPLES = 10, 40  # in an excerpt
_MOST_WORDS = 4000
# So many words mark a phrase, or a whole sentence, as the same in two subjects' stories.
_PHRASE, _SHORTEST_SENTENCE = 10, 3

Phrases = set[tuple[str, ...]]


@dataclass(frozen=True, eq=False)
class Excerpt:
    """Samples of one run, which is mostly a whole story."""

    samples: np.ndarray  # among the kept ones
    fold: int  # from 0, or HELD_OUT
    text: Text  # the words that these samples hold. No other word is their context.
    to_design: sparse.coo_array  # (samples x delays, words): resampling and delays
    drift: np.ndarray  # (samples, directions), as from `drift_basis`


class Presentation:
    """One timeline with its words."""

    def __init__(self, placement: Placement, text: Text, reduction: Reduction) -> None:
        self._placement, self._text, self._reduction = placement, text, reduction
        self._to_design = _design_weights(placement, reduction.resampling)
        (self._split,) = placement.fits

    def test_text(self) -> Text:
        return self._cut(np.unique(self._rows(np.array(self._split.test)).indices))

    def phrases(self, samples: np.ndarray | None = None) -> Phrases:
        """Those that reach these samples, or else the test samples."""
        is_reached = np.zeros(len(self._text.words), bool)
        is_reached[
            self._rows(np.array(self._split.test) if samples is None else samples).indices
        ] = True
        return {phrase for span, phrase in self._phrases() if is_reached[span].any()}

    def excerpts(
        self,
        validation: float,
        untouched: Phrases | None = None,
        validated: Phrases | None = None,
        has_data: np.ndarray | None = None,
    ) -> list[Excerpt]:
        """validation: the share to hold out. untouched: what other subjects are tested on.

        validated: what is held out of other subjects, and so here too. has_data: by kept sample.
        """
        train, groups = np.array(self._split.train), np.array(self._split.moments)
        is_free = ~self._holds(train, untouched) & (has_data is None or has_data[train])
        train, groups = train[is_free], groups[is_free]
        if len(np.unique(groups)) < _N_FOLDS:  # Whole runs would be too coarse.
            groups = np.array(self._placement.moments or range(train.max(initial=0) + 1))[train]
        is_held_out = self._holds(train, validated)
        if validation and not validated and len(train):
            blocks = inner_blocks(len(train), round(1 / validation), groups)
            is_held_out = blocks == blocks.max()
        folds = np.full(len(train), HELD_OUT)
        if (n_tuned := int((~is_held_out).sum())) >= _N_FOLDS:
            folds[~is_held_out] = inner_blocks(n_tuned, _N_FOLDS, groups[~is_held_out])
        found = list(self._excerpts(train, folds))
        used = {excerpt.fold for excerpt in found}
        if len(used - {HELD_OUT}) < 2 or (validation and not validated and HELD_OUT not in used):
            raise InputError(
                f"{len(train)} training samples, which no subject is tested on, are too few to "
                "tune and validate on. Name fewer encoding.test_runs, or change validation."
            )
        return found

    def _excerpts(self, train: np.ndarray, folds: np.ndarray) -> Iterator[Excerpt]:
        timeline = self._placement.timeline
        runs, run_of = run_ranges(timeline.kept_runs), np.array(run_labels(timeline.kept_runs))
        cutoff = timeline.high_pass if self._reduction.standardise else None
        longest = _MOST_WORDS * timeline.n_samples / len(self._text.words)
        size = min(longest, max(_USUAL_SAMPLES, len(train) / _FEWEST_STEPS))
        for number, fold in np.unique([run_of[train], folds], axis=1).T.tolist():
            run, stretch = runs[number], train[(run_of[train] == number) & (folds == fold)]
            for samples in np.array_split(stretch, int(np.ceil(len(stretch) / size))):
                words = np.unique((rows := self._rows(samples)).indices)
                drift = drift_basis(samples - run.start, len(run), timeline.tr, cutoff)
                if len(samples) - drift.shape[1] >= _FEWEST_SAMPLES and len(words) > 1:
                    yield Excerpt(samples, fold, self._cut(words), rows[:, words].tocoo(), drift)

    def _rows(self, samples: np.ndarray) -> sparse.csr_array:
        n_delays = len(self._placement.delays)
        return self._to_design[(samples[:, None] * n_delays + np.arange(n_delays)).ravel()]

    def _cut(self, words: np.ndarray) -> Text:
        text = self._text
        starts = np.isin(words, text.restarts) | (np.diff(words, prepend=-2) > 1)
        return Text(
            [text.words[at] for at in words],
            text.context,
            np.flatnonzero(starts).tolist(),
            is_always_spaced=text.is_always_spaced,
        )

    def _holds(self, samples: np.ndarray, phrases: Phrases | None) -> np.ndarray:
        """Whether each sample holds a word of one of these."""
        if not phrases or not len(samples):
            return np.zeros(len(samples), bool)
        is_known = np.zeros(len(self._text.words), bool)
        for span, phrase in self._phrases():
            is_known[span] |= phrase in phrases
        return np.asarray(abs(self._rows(samples)) @ is_known).reshape(len(samples), -1).any(axis=1)

    def _phrases(self) -> Iterator[tuple[slice, tuple[str, ...]]]:
        """Every stretch of ten words within a story, and every sentence."""
        text, spelt = self._text, list(map(letters, self._text.words))
        is_start = follow_pauses(self._placement.onsets) | follow_stops(text.words)
        is_start[[part.start for part in text.parts()]] = True
        stretches = (
            part[at : at + _PHRASE]
            for part in text.parts()
            for at in range(len(part) - _PHRASE + 1)
        )
        for words in chain(stretches, between(is_start, _SHORTEST_SENTENCE)):
            yield (span := slice(words.start, words.stop)), tuple(spelt[span])


def _design_weights(placement: Placement, resampling: str) -> sparse.csr_array:
    """(kept samples x delays, words): a design is linear in the words' vectors."""
    timeline, samples = placement.timeline, placement.samples
    positions = placement.positions if resampling == "lanczos" else None
    weights = resampling_weights(samples, timeline, positions)
    if resampling == "mean":
        counts = np.bincount(samples[samples != UNCOVERED], minlength=timeline.n_samples)
        weights = sparse.diags_array(1 / np.maximum(counts, 1)) @ weights
    # Delaying the samples' numbers, from 1, tells where each entry comes from. 0 is from nowhere.
    numbers = np.arange(timeline.n_samples)
    sources = delayed_features(numbers[:, None] + 1.0, numbers, timeline, placement.delays)
    padded = sparse.vstack([sparse.csr_array((1, len(samples))), weights], format="csr")
    return padded[sources.astype(int).ravel()]
