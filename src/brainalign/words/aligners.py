"""Words from the output of Gentle and Whisper."""

import json
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brainalign.delimited import read_number, read_text, split_cells
from brainalign.errors import InputError
from brainalign.words.entries import Entries, Entry


def read_gentle_csv(path: Path, lines: Sequence[str]) -> Entries | None:
    """Rows of word, aligned word, start and end, without a header. None for any other table."""
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip(",;\t ")]
    separator = max(",;\t", key=rows[0][1].count) if rows else ","
    entries = []
    for number, line in rows:
        cells = split_cells(line, separator)
        if (
            len(cells) < 4
            or any(cells[4:])
            or any(read_number(cell) is None for cell in cells[2:] if cell)
        ):
            return None
        entries.append(Entry(cells[0], read_number(cells[2]), f"{path}, line {number}"))
        if cells[1] and read_number(cells[1]) is not None and read_number(cells[0]) is None:
            return None  # A word and three numbers: there is no telling which is the onset.
    is_gentle = any(entry.word and read_number(entry.word) is None for entry in entries)
    return Entries(entries, is_transcript=True) if is_gentle else None


def read_json(path: Path) -> Entries:
    """Gentle and Whisper's API list `words`; Whisper and its variants list them in `segments`."""
    try:
        content = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is no valid JSON ({error}). It may be cut short.") from error
    try:
        listed = _listed_words(path, content)
        entries = [_entry(word, f"{path}, word {n}") for n, word in enumerate(listed, start=1)]
    except (TypeError, KeyError, AttributeError, ValueError) as error:
        raise InputError(
            f"{path} is not laid out as by Gentle or Whisper: a list named words, at the top or "
            "in each of the segments, whose items have word and start."
        ) from error
    return Entries(entries, is_transcript=True)


def _listed_words(path: Path, content: Any) -> list[Any]:
    if isinstance(content, list):
        return content
    if content.get("words") is not None:
        return list(content["words"])
    if any(segment.get("words") is None for segment in content["segments"]):
        raise InputError(
            f"{path} times whole segments, not words. Run Whisper with --word_timestamps True."
        )
    return [word for segment in content["segments"] for word in segment["words"]]


def _entry(item: Any, where: str) -> Entry:
    if item.get("case") == "not-found-in-transcript":  # Gentle's mark for a disfluency
        return Entry("", None, where)
    onset = math.nan if item.get("start") is None else float(item["start"])
    word = item["word"] if "word" in item else item["text"]
    return Entry(word.strip().strip("\0"), onset if math.isfinite(onset) else None, where)
