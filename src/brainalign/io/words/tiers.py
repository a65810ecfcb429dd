"""Which tiers of an annotation hold the words."""

import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from brainalign.core.errors import InputError
from brainalign.io.words.entries import Entries, Entry, WordFormat

_WORD_TIER = re.compile(r"(.*[\W_])?words?|ort(-mau)?", re.IGNORECASE)
_OF_A_SPEAKER = re.compile(r".+ - words?")  # as the Montreal Forced Aligner and FAVE name them

log = logging.getLogger(__name__)


class Interval(NamedTuple):
    start: float
    end: float
    label: str


class Tier(NamedTuple):
    name: str
    intervals: list[Interval]


def words_of_tiers(path: Path, tiers: Sequence[Tier], how: WordFormat) -> Entries:
    names = [tier.name for tier in tiers]
    chosen = [tiers[names.index(name)] for name in choose_tiers(path, names, how.tier)]
    numbered = [pair for tier in chosen for pair in enumerate(tier.intervals, start=1)]
    if chosen[1:]:
        numbered.sort(key=lambda pair: pair[1].start)
        spoken = [
            interval
            for _, interval in numbered
            if interval.label.strip() and not how.is_pause(interval.label)
        ]
        n_overlaps = sum(later.start < earlier.end for earlier, later in pairwise(spoken))
        if how.tier is None and 3 * n_overlaps > len(spoken):  # Two alignments of one speaker
            raise _unclear(path, names)
    labels = [interval.label.split() for _, interval in numbered if interval.label.strip()]
    is_guessed = how.tier is None and not _WORD_TIER.fullmatch(chosen[0].name)
    if is_guessed and 2 * sum(len(label) > 1 for label in labels) > len(labels):
        raise InputError(
            f"{path}: most intervals of the tier {chosen[0].name} hold several words. Align the "
            "single words, or to take each interval as one, name the tier in dataset.tier."
        )
    return Entries(
        [
            Entry(" ".join(interval.label.split()), interval.start, f"{path}, interval {number}")
            for number, interval in numbered
        ]
    )


def choose_tiers(path: Path, names: Sequence[str], wanted: str | Sequence[str] | None) -> list[str]:
    """Those wanted, or the only one, or the one named for words, or each speaker's words."""
    if wanted is not None:
        chosen = [wanted] if isinstance(wanted, str) else list(wanted)
        if any(names.count(name) != 1 for name in chosen):
            raise _unclear(path, names)
        return chosen
    chosen = [name for name in names if name.lower() in ("word", "words")]
    chosen = chosen or [name for name in names if _WORD_TIER.fullmatch(name)]
    chosen = chosen or [name for name in names if len(names) > 1 or "phon" not in name.lower()]
    if len(set(chosen)) == len(chosen) > 1 and all(map(_OF_A_SPEAKER.fullmatch, chosen)):
        log.info(
            "%s: the tiers %s are read as one text, in the order of time. To read one speaker, "
            "set dataset.tier.",
            *(path, ", ".join(chosen)),
        )
    elif len(chosen) != 1:
        raise _unclear(path, names)
    return chosen


def _unclear(path: Path, names: Sequence[str]) -> InputError:
    return InputError(
        f"{path} has the tiers {', '.join(names)}. Name the one with the words in dataset.tier."
    )
