"""Which rows of an imported file belong to which story.

The file does not say. Its rows follow tables/words.tsv, whose order changes with the subjects and
the runs. So the words that a file is first read for are noted, under a hash of its values.
"""

import hashlib
import json
import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.stimulus import letters
from brainalign.core.timeline import run_ranges
from brainalign.io.disk import write_whole
from brainalign.models.text import Text

_Passages = Sequence[Sequence[str]]  # stories, or the texts of a table of responses

log = logging.getLogger(__name__)


def rows_for(text: Text, values: np.ndarray, path: str, notebook: Path | None) -> np.ndarray:
    """Float32 (the text's words, dimensions)."""
    if notebook is None or not text.stories:
        return _as_rows(values, len(text.words), path)
    note = notebook / f"{_hash(values)}.json"
    noted = json.loads(note.read_text()) if note.exists() else {}
    earlier: _Passages = noted.pop("passages", [])
    passages = [text.words[part.start : part.stop] for part in text.parts()]
    first, now = _ranges(noted), _ranges(text.stories)
    if now.keys() <= first.keys():
        places: Sequence[range | None] = [first[story] for story in now]
    else:
        places = _earlier_rows(earlier, passages)
    n_rows = sum(noted.values())
    if first and None not in places:
        order = [row for place in places for row in place or ()]
        if order != list(range(n_rows)):
            log.warning(
                "%s was first read for other stories, or for another order than tables/words.tsv "
                "now has. Each story keeps the rows that it had then, as %s notes them.",
                *(path, note),
            )
            return _as_rows(values, n_rows, path)[order]
    elif first and not _are_corrected(earlier, passages, places):
        raise InputError(
            f"{path} was first read for other stories than tables/words.tsv now has. Save it again "
            f"with a row for each row there, or if it has those already, delete {note}."
        )
    rows = _as_rows(values, len(text.words), path)
    notebook.mkdir(parents=True, exist_ok=True)
    write_whole(note, json.dumps({**text.stories, "passages": passages}))
    return rows


def refuse_moved_runs(stories: _Passages, values: np.ndarray, path: str, notebook: Path) -> None:
    """For a file with the samples of all runs. stories: the words of each run."""
    note = notebook / f"{_hash(values)}-runs.json"
    if not note.exists():
        notebook.mkdir(parents=True, exist_ok=True)
        write_whole(note, json.dumps(stories))
    earlier = json.loads(note.read_text())
    if any(
        words in earlier and [words] != earlier[at : at + 1] for at, words in enumerate(stories)
    ):
        raise InputError(
            f"{path} was first read for runs in another order. Give each run a file, with {{run}} "
            f"in source, or if all subjects have this file's order now, delete {note}."
        )


def _hash(values: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()[:32]


def _earlier_rows(earlier: _Passages, passages: _Passages) -> list[range | None]:
    """None for a passage that is new. Twins take their rows in turn."""
    known = defaultdict(list)
    for words, rows in zip(earlier, run_ranges(list(map(len, earlier))), strict=True):
        known[tuple(words)].append(rows)
    return [left.pop(0) if (left := known[tuple(words)]) else None for words in passages]


def _are_corrected(earlier: _Passages, passages: _Passages, places: Sequence[range | None]) -> bool:
    """Whether every word stands at its earlier row, but for a few that are spelt anew."""
    before = [letters(word) for words in earlier for word in words]
    if len(before) != sum(lengths := list(map(len, passages))):
        return False
    now = [letters(word) for words in passages for word in words]
    if now != before and sorted(now) == sorted(before):  # They have moved, however few.
        return False
    for words, rows, place in zip(passages, run_ranges(lengths), places, strict=True):
        n_new = sum(now[row] != before[row] for row in rows)
        if n_new > (0 if place else max(1, len(words) / 20)):
            return False
    return True


def _ranges(lengths: Mapping[str, int]) -> dict[str, range]:
    return dict(zip(lengths, run_ranges(list(lengths.values())), strict=True))


def _as_rows(values: np.ndarray, n_words: int, path: str) -> np.ndarray:
    if values.shape[:1] != (n_words,) or values.squeeze().ndim > 2 or not values.size:
        raise InputError(
            f"{path} has the shape {values.shape}, but there are {n_words} words. "
            "Give words x dimensions, with a row for each row of tables/words.tsv."
        )
    return values.reshape(n_words, -1).astype(np.float32)
