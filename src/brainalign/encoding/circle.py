"""The stimulus as one circle, around which the time-shift test moves every subject's recording.

At the true timing, all subjects share one chance correlation between the features and the response
to the stimulus. A shift must keep that, whatever the order and the length of each one's runs. And
all presentations of a stimulus share a place, since they are one observation at the true timing.
"""

from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from brainalign.core.stimulus import Stimulus
from brainalign.core.timeline import Timeline
from brainalign.encoding.passages import PassageLength, passages_of_samples
from brainalign.encoding.placement import Placement
from brainalign.encoding.repeats import find_repeats, follow_pauses

_REORDERED = 0.05  # the share of places that follow another one than in the first timeline
_PAUSED = 1 / 3  # the share of the time, beyond which the stimulus is no running speech
_ONE_IN = 12  # groups of trials stays off the circle
_SAME_FOLD = 0.7  # the share of their samples that two subjects' folds must have in common


class Circle(NamedTuple):
    places: np.ndarray  # (kept samples,), or -1 for one that is not shifted
    size: int
    # Of the group's null. Where subjects lack different places, a shift makes them less alike.
    widening: float = 1
    is_reordered: bool = False  # Subjects met the sentences in different orders.
    has_pauses: bool = False  # Sentences are separate events, as in an event-related design.

    @classmethod
    def of(cls, placement: Placement, is_refitted: bool) -> "Circle":
        """Of one timeline. Unless the test refits, it holds the test runs alone."""
        moments = placement.moments or placement.timeline.kept_samples
        return _circles([placement], [np.array(moments)], is_refitted)[0]

    def sources(self) -> tuple[np.ndarray, np.ndarray]:
        """The subject's distinct places, and for each place which of those fills it. Its own data
        stand in where it has none, so that every shift has as much."""
        present = np.unique(self.places[self.places >= 0])
        sources, lacking = np.empty(self.size, int), np.setdiff1d(np.arange(self.size), present)
        sources[present], sources[lacking] = (
            np.arange(len(present)),
            np.arange(len(lacking)) % len(present),
        )
        return present, sources


class SharedStimulus(NamedTuple):
    """What one timeline has in common with a study's others."""

    circle: Circle
    passages: np.ndarray  # as in `Placement`
    fold_group: int  # Timelines whose folds hold the same stimuli share it.


def match_timelines(
    placements: Sequence[Placement],
    stories: Sequence[Sequence[Stimulus]],
    n_subjects: Sequence[int],
    length: PassageLength,
) -> list[SharedStimulus]:
    """As if one subject had been given them all, so that the later ones repeat the earlier.

    A faster timeline is averaged into the samples of a slower one, which must come first.
    """
    starts = list(accumulate((placement.timeline.n_samples for placement in placements), initial=0))
    whole = Timeline([length for placement in placements for length in placement.timeline.runs], 1)
    pairs, texts = (
        list(zip(placements, starts, strict=False)),
        [text for of_subject in stories for text in of_subject],
    )
    positions = np.concatenate([placement.positions + start for placement, start in pairs])
    samples = np.concatenate(
        [
            np.where(placement.samples < 0, placement.samples, placement.samples + start)
            for placement, start in pairs
        ]
    )
    onsets, reach = (
        np.concatenate([placement.onsets for placement in placements]),
        max(0, *placements[0].delays),
    )
    repeats = find_repeats([text.words for text in texts], onsets, positions, whole, reach)
    moments = np.array(repeats.moments if repeats else range(whole.n_samples))
    passages = passages_of_samples(
        texts, repeats.first_words if repeats else None, samples, whole, length
    )
    kept = [np.add(placement.timeline.kept_samples, start) for placement, start in pairs]
    circles = _circles(
        placements, [moments[rows] for rows in kept], not placements[0].folding.held_out
    )
    widening, groups = _widening(circles, n_subjects), _fold_groups(placements, circles)
    is_reordered = any(_is_reordered(circle, circles[0]) for circle in circles)
    return [
        SharedStimulus(
            circle._replace(widening=widening, is_reordered=is_reordered), passages[rows], group
        )
        for circle, rows, group in zip(circles, kept, groups, strict=True)
    ]


def _circles(
    placements: Sequence[Placement], moments: Sequence[np.ndarray], is_refitted: bool
) -> list[Circle]:
    """The moments are placed in the order in which they first come."""
    shifted = [
        _shifted(range(len(labels)) if is_refitted else placement.fits[0].test, placement)
        for placement, labels in zip(placements, moments, strict=True)
    ]
    every = np.concatenate([labels[rows] for labels, rows in zip(moments, shifted, strict=True)])
    _, firsts, inverse = np.unique(every, return_index=True, return_inverse=True)
    parts = np.split(firsts.argsort().argsort()[inverse], np.cumsum(list(map(len, shifted)))[:-1])
    has_pauses = any(map(_has_pauses, placements))
    circles = [
        Circle(np.full(len(labels), -1), len(firsts), has_pauses=has_pauses) for labels in moments
    ]
    for circle, samples, places in zip(circles, shifted, parts, strict=True):
        circle.places[samples] = places
    return circles


def _shifted(samples: Sequence[int], placement: Placement) -> np.ndarray:
    """A table of trials may cycle through its conditions, which many shifts would restore. Leaving
    out a few at random breaks the cycle. A shuffle would also take their drift out of the null."""
    texts, rows = placement.timeline.texts, np.array(samples)
    if not placement.folding.are_trials or len(texts) < 2 * _ONE_IN:
        return rows
    is_kept = np.random.default_rng(0).permutation(len(texts)) >= len(texts) // _ONE_IN
    return np.asarray(rows[np.repeat(is_kept, texts)[rows]])


def _has_pauses(placement: Placement) -> bool:
    seconds = (
        np.unique(placement.positions[np.isfinite(placement.positions)]) * placement.timeline.tr
    )
    gaps = np.diff(seconds, prepend=seconds[0])
    return bool(gaps[follow_pauses(seconds)].sum() > _PAUSED * gaps.sum())


def _widening(circles: Sequence[Circle], n_subjects: Sequence[int]) -> float:
    """As is needed if the recordings hold nothing but a response that the subjects share."""
    has_place = np.array(
        [np.isin(np.arange(circle.size), circle.places) for circle in circles], np.float32
    )
    common = has_place @ has_place.T
    alike = common / np.sqrt(np.outer(common.diagonal(), common.diagonal()))
    when_shifted = np.where(alike > 1 - 1e-6, 1, alike * common / circles[0].size)
    return float(
        np.sqrt((n_subjects @ alike @ n_subjects) / (n_subjects @ when_shifted @ n_subjects))
    )


def _is_reordered(circle: Circle, first: Circle) -> bool:
    neighbours, usual = (
        {(a, b) for a, b in pairwise(places.tolist()) if a != b and b in known}
        for places, known in (
            (circle.places, set(first.places)),
            (first.places, set(circle.places)),
        )
    )
    return len(neighbours - usual) > _REORDERED * len(neighbours)


def _fold_groups(placements: Sequence[Placement], circles: Sequence[Circle]) -> list[int]:
    folds = [
        {split.number: set(circle.places[split.test].tolist()) for split in placement.splits}
        for placement, circle in zip(placements, circles, strict=True)
    ]

    def are_alike(first: dict[int, set[int]], second: dict[int, set[int]]) -> bool:
        pairs = ((first[number], second[number]) for number in first.keys() & second.keys())
        return all(len(a & b) >= _SAME_FOLD * max(len(a), len(b)) for a, b in pairs)

    groups: list[int] = []
    for at, of_timeline in enumerate(folds):
        groups.append(
            next(
                (other for other in dict.fromkeys(groups) if are_alike(folds[other], of_timeline)),
                at,
            )
        )
    return groups
