"""A user's sentence pairs: a table, or BLiMP's JSON Lines."""

import json
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from brainalign.agreement.pairs import Pair
from brainalign.delimited import read_lines, read_rows
from brainalign.errors import InputError

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_BLIMP_NAMES = {"sentence_good": "good", "sentence_bad": "bad", "UID": "condition"}

log = logging.getLogger(__name__)


def read_pair_file(path: Path) -> list[Pair]:
    """Without a column `condition`, the file's name is the condition."""
    is_json = path.suffix.lower() in JSON_SUFFIXES
    pairs = []
    for where, row in _json_rows(path) if is_json else read_rows(path, ["good", "bad"]):
        cells: dict[str, Any] = {"condition": path.stem, **row}
        for name in ("good", "bad", "condition"):
            if not isinstance(cells.get(name), str) or not cells[name].strip():
                blimp = next(key for key in _BLIMP_NAMES if _BLIMP_NAMES[key] == name)
                raise InputError(
                    f"{where} has no text under {blimp if is_json else name}. "
                    "Complete the line, or delete it."
                )
        # A doubled or non-breaking space would be a token of its own to some models.
        pairs.append(Pair(*(" ".join(str(cells.get(name) or "").split()) for name in Pair._fields)))
    if not pairs:
        raise InputError(f"{path} holds no sentence pairs. Give one pair a line.")
    _warn_of_near_namesakes(path, {pair.condition for pair in pairs})
    return pairs


def _warn_of_near_namesakes(path: Path, conditions: set[str]) -> None:
    spellings: dict[str, str] = {}
    for condition in sorted(conditions):
        first = spellings.setdefault(condition.casefold().rstrip("."), condition)
        if first != condition:
            log.warning("%s: %s and %s count as two conditions.", path, first, condition)


def _json_rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for number, line in enumerate(read_lines(path), 1):
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        try:
            row = json.loads(line)
        except ValueError:
            row = None
        if not isinstance(row, dict):
            raise InputError(
                f"{where} is not a whole JSON object. Write each pair on one line, as "
                '{"sentence_good": "...", "sentence_bad": "...", "UID": "its condition"}.'
            )
        yield where, {_BLIMP_NAMES.get(name) or name: cell for name, cell in row.items()}
