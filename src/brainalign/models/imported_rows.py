"""Which rows of an imported file belong to which story.

The file does not say. Its rows follow tables/words.tsv, whose order changes with the subjects and
the runs. So the stories that a file is first read for are noted, under a hash of its values.
"""

import hashlib
import json
import logging
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.timeline import run_ranges
from brainalign.io.disk import write_whole
from brainalign.models.text import Text

log = logging.getLogger(__name__)


def rows_for(text: Text, values: np.ndarray, path: str, notebook: Path | None) -> np.ndarray:
    """Float32 (the text's words, dimensions)."""
    if notebook is None or not text.stories:
        return _as_rows(values, len(text.words), path)
    name = hashlib.sha256(np.ascontiguousarray(values).data).hexdigest()[:32]
    note = notebook / f"{name}.json"
    first = _ranges(json.loads(note.read_text()) if note.exists() else {})
    now = _ranges(text.stories)
    if now.keys() <= first.keys():
        if list(now) != list(first):
            log.warning(
                "%s was first read for other stories, or for another order than tables/words.tsv "
                "now has. Each story keeps the rows that it had then. If the present order is the "
                "right one, delete %s and add --forcerun embed.",
                *(path, note),
            )
        rows = _as_rows(values, sum(map(len, first.values())), path)
        return np.concatenate([rows[first[own].start : first[own].stop] for own in now])
    rows = _as_rows(values, len(text.words), path)
    if any(first[own] != now[own] for own in first.keys() & now.keys()):
        raise InputError(
            f"{path} was first read for other stories, and some of those now stand at other rows "
            f"of tables/words.tsv. Save it again with a row for each row there, or if it has "
            f"that order already, delete {note}."
        )
    if first and first.keys().isdisjoint(now):
        log.warning("%s was first read for other words. Check that it fits the present ones.", path)
    elif not first and len(now) > 1:
        log.warning(
            "%s is taken to hold the %d stories in the order of tables/words.tsv.", path, len(now)
        )
    notebook.mkdir(parents=True, exist_ok=True)
    write_whole(note, json.dumps(text.stories))
    return rows


def _ranges(lengths: Mapping[str, int]) -> dict[str, range]:
    return dict(zip(lengths, run_ranges(list(lengths.values())), strict=True))


def _as_rows(values: np.ndarray, n_words: int, path: str) -> np.ndarray:
    if values.shape[:1] != (n_words,) or values.squeeze().ndim > 2 or not values.size:
        raise InputError(
            f"{path} has the shape {values.shape}, but there are {n_words} words. "
            "Give words x dimensions, with a row for each row of tables/words.tsv."
        )
    return values.reshape(n_words, -1).astype(np.float32)
