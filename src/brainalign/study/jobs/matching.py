"""Matching the timelines of subjects who met the stimulus in other orders or at other lengths."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from brainalign.core.stimulus import Stimulus
from brainalign.encoding.circle import match_timelines
from brainalign.encoding.passages import PassageLength
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.study.stored_fits import load_placement


def match_stimuli(
    *,
    words: Path,
    alignments: Sequence[Path],
    n_subjects: Sequence[int],
    samples_are_words: bool,
    is_haemodynamic: bool,
    circles: Sequence[Path],
    passages: Sequence[Path],
) -> None:
    """All but the words have an entry for each timeline."""
    every, placements = (
        load_arrays(words, without=["cells"])["words"],
        [load_placement(path)[0] for path in alignments],
    )
    clocks = [placement.timeline for placement in placements]
    order = sorted(range(len(clocks)), key=lambda at: (-clocks[at].tr, -clocks[at].n_samples))

    def stories(at: int) -> list[Stimulus]:
        stored = load_arrays(alignments[at])
        edges = np.cumsum(stored["n_words"])[:-1]
        texts, onsets = (
            np.split(values, edges) for values in (every[stored["rows"]], stored["onsets"])
        )
        return [Stimulus(a.tolist(), b.tolist()) for a, b in zip(texts, onsets, strict=True)]

    found = match_timelines(
        [placements[at] for at in order],
        list(map(stories, order)),
        [n_subjects[at] for at in order],
        PassageLength.of(samples_are_words, is_haemodynamic),
    )
    for at, shared in zip(order, found, strict=True):
        save_arrays(circles[at], **shared.circle._asdict(), fold_group=shared.fold_group)
        save_arrays(passages[at], passages=shared.passages)
