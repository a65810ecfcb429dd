"""Finding the words that are presented again, and the samples that hold them.

Trained on one presentation of a stimulus, a model of any features at all can recall the response to
another. Repeats are found by the words themselves, so file names and small slips do not matter.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from brainalign.core.stimulus import word_numbers
from brainalign.core.timeline import Timeline, run_labels, run_ranges

_PHRASE = 8  # words that must agree
_FEWEST_PHRASES = 50  # in a repeated passage; a quotation or a refrain is shorter
_LONGEST_SLIP = 30  # words without agreement that a passage survives
_SHORTEST_SENTENCE = 6  # words between two pauses that do not recur by chance
_NATURAL_SHARE = 0.1  # of the words. Shorter repeats are by design if they make up more.
_PAUSE_SECONDS, _PAUSE_WORDS = (1.5, 4), 3  # from one onset to the next
_SENTENCE_END = re.compile(r"[.!?…。]\W*$")

_Repeat = np.ndarray  # (2, words): each one's index in the later presentation, and in the earlier


class Repeats(NamedTuple):
    first_words: np.ndarray  # (words,), the index of each one's first presentation
    moments: list[int]  # for each kept sample, the untrimmed one that first heard its words
    sentences: np.ndarray  # (words,), a label that changes at each pause or full stop


def find_repeats(
    stories: Sequence[Sequence[str]],
    onsets: np.ndarray,
    positions: np.ndarray,
    timeline: Timeline,
    longest_delay: int,
) -> Repeats | None:
    """stories: the words of each file. positions: (words,), from `word_positions`."""
    words, is_heard = [word for story in stories for word in story], ~np.isnan(positions)
    numbers, ranges = word_numbers(words), run_ranges(map(len, stories))
    after_pause = follow_pauses(onsets)
    after_pause[[span.start for span in ranges]] = True
    after_stop = after_pause | follow_stops(words)
    passages = [passage for passage in _passages(numbers, ranges, is_heard) if passage.size]
    is_other = is_heard.copy()
    for later, _ in passages:
        is_other[later] = False
    earlier = _same_stretches(numbers, between(after_pause, _SHORTEST_SENTENCE), is_heard)
    for stretches in (between(after_stop, 1), _phrases(ranges)):
        found = _same_stretches(numbers, stretches, is_heard)
        if (is_other & (found >= 0)).sum() > _NATURAL_SHARE * is_heard.sum():
            earlier = np.where(earlier < 0, found, earlier)
    sentences = _consecutive(np.where(is_other, earlier, -1))
    every = [
        *((sentence, False) for sentence in sentences),
        *((passage, True) for passage in passages),
    ]
    first_words, hearing = np.arange(len(words)), _Hearing(positions, timeline, longest_delay)
    for repeat, is_passage in sorted(every, key=lambda candidate: candidate[0][0, -1]):
        first_words[repeat[0]] = first_words[repeat[1]]
        hearing.follow(repeat, is_passage)
    if not every:
        return None
    return Repeats(
        first_words, hearing.moments[timeline.kept_samples].tolist(), after_stop.cumsum()
    )


class _Hearing:
    """Each untrimmed sample's moment, as the repeats are given in their order."""

    def __init__(self, positions: np.ndarray, timeline: Timeline, longest_delay: int) -> None:
        self._positions, self._delay = positions, longest_delay
        self._runs, self.moments = run_ranges(timeline.runs), np.arange(timeline.n_samples)
        labels = np.array([*run_labels(timeline.runs), -1])
        samples = np.clip(positions, 0, timeline.n_samples - 1)
        self._run_of = labels[np.nan_to_num(samples, nan=-1).astype(int)]

    def follow(self, repeat: _Repeat, is_passage: bool) -> None:
        for pair in np.unique(self._run_of[repeat], axis=1).T:
            words = repeat[:, (self._run_of[repeat] == pair[:, None]).all(axis=0)]
            (later, earlier), (run, source) = self._positions[words], (self._runs[n] for n in pair)
            if is_passage:
                # It reaches to the other words around it, and its response lasts a little longer.
                before, after = self._neighbours(words[0], run)
                samples = np.arange(before, min(run.stop, after + self._delay + 1))
            else:
                # The pause after a sentence holds its response, whatever comes next.
                samples = np.array(self._with_pause(words[0], run))
                source = self._with_pause(words[1], source)
            found = np.rint(samples + np.interp(samples, later, earlier - later)).astype(int)
            self.moments[samples] = self.moments[np.clip(found, source.start, source.stop - 1)]

    def _with_pause(self, words: np.ndarray, run: range) -> range:
        first = min(int(self._positions[words[0]]), run.stop - 1)
        return range(first, max(first + 1, self._neighbours(words, run)[1]))

    def _neighbours(self, words: np.ndarray, run: range) -> tuple[int, int]:
        """The samples of the words before and after these, or else the run's ends."""
        run_of, sides = self._run_of, ((words[0] - 1, run.start), (words[-1] + 1, run.stop))
        before, after = (
            int(self._positions[at])
            if 0 <= at < len(run_of) and run_of[at] == run_of[words[0]]
            else end
            for at, end in sides
        )
        return before, after


def follow_pauses(onsets: np.ndarray) -> np.ndarray:
    gaps = np.diff(onsets, prepend=onsets[0])
    return np.asarray(gaps >= np.clip(_PAUSE_WORDS * np.median(gaps), *_PAUSE_SECONDS))


def follow_stops(words: Sequence[str]) -> np.ndarray:
    return np.array([False, *(bool(_SENTENCE_END.search(word)) for word in words[:-1])])


def between(is_start: np.ndarray, fewest: int) -> Iterator[range]:
    edges = [*np.flatnonzero(is_start).tolist(), len(is_start)]
    return (range(start, stop) for start, stop in pairwise(edges) if stop - start >= fewest)


def _phrases(stories: Sequence[range]) -> Iterator[range]:
    return (range(at + 1 - _PHRASE, at + 1) for story in stories for at in story[_PHRASE - 1 :])


def _same_stretches(
    numbers: Sequence[int], stretches: Iterator[range], is_heard: np.ndarray
) -> np.ndarray:
    """(words,): each one's index in an earlier stretch of the same words, or -1."""
    earlier, first_of = np.full(len(numbers), -1), dict[tuple[int, ...], range]()
    for stretch in stretches:
        if is_heard[stretch.start] and is_heard[stretch[-1]]:
            first = first_of.setdefault(tuple(numbers[stretch.start : stretch.stop]), stretch)
            if first != stretch:
                earlier[stretch] = np.where(earlier[stretch] < 0, first, earlier[stretch])
    return np.where(is_heard & is_heard[earlier], earlier, -1)


def _consecutive(earlier: np.ndarray) -> list[_Repeat]:
    later = np.flatnonzero(earlier >= 0)
    pairs = np.array([later, earlier[later]])
    return np.hsplit(pairs, np.flatnonzero((np.diff(pairs) != 1).any(0)) + 1) if len(later) else []


def _passages(
    numbers: Sequence[int], stories: Sequence[range], is_heard: np.ndarray
) -> Iterator[_Repeat]:
    """Long ones and whole files, of the words that the recording holds both times."""
    first_story: dict[tuple[int, ...], range] = {}
    first_phrase: dict[tuple[int, ...], int] = {}
    for story in stories:
        earlier = first_story.setdefault(tuple(numbers[story.start : story.stop]), story)
        chains: list[list[tuple[int, int]]] = []
        for at in story[_PHRASE - 1 :]:
            if not is_heard[at]:
                continue
            before = first_phrase.setdefault(tuple(numbers[at + 1 - _PHRASE : at + 1]), at)
            if before == at:
                continue
            for chain in chains[:-_LONGEST_SLIP:-1]:
                if 0 < at - chain[-1][0] <= _LONGEST_SLIP >= before - chain[-1][1] > 0:
                    chain.append((at, before))
                    break
            else:
                chains.append([(at + step, before + step) for step in range(1 - _PHRASE, 1)])
        found = [np.array(chain).T for chain in chains if len(chain) >= _FEWEST_PHRASES]
        for repeat in [*found, *[np.array([story, earlier])] * (earlier != story)]:
            yield repeat[:, is_heard[repeat].all(axis=0)]
