"""Words from a table with the columns `word` and `onset`."""

import logging
from pathlib import Path

from brainalign.delimited import read_number, read_rows
from brainalign.errors import InputError

log = logging.getLogger(__name__)


def read_table(path: Path) -> tuple[list[str], list[float], dict[str, list[str]]]:
    """The words, their onsets, and the further columns."""
    words: list[str] = []
    onsets: list[float] = []
    columns: dict[str, list[str]] = {}
    n_blank = 0
    for where, row in read_rows(path, ["word", "onset"]):
        if not row["word"]:
            n_blank += 1
            continue
        words.append(row["word"])
        onsets.append(_onset(row["onset"], onsets[-1] if onsets else None, where))
        for name in filter(lambda name: name not in ("word", "onset", ""), row):
            columns.setdefault(name, []).append(row[name])
    if n_blank:
        log.warning("%s: %d rows without a word are left out.", path, n_blank)
    return words, onsets, columns


def _onset(text: str, previous: float | None, where: str) -> float:
    onset = read_number(text)
    if onset is None:
        raise InputError(f"{where}: the onset {text!r} is not a number. Give it in seconds.")
    if previous is not None and onset < previous:
        raise InputError(
            f"{where}: the onset {text} lies before the previous word's, {previous:g}. "
            "List the words in order, on one clock that runs on across runs."
        )
    return onset
