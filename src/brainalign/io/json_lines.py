"""Records in JSON: one a line, or all in one list."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from brainalign.io.delimited import read_lines

JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")


def json_values(path: Path) -> Iterator[tuple[str, Any]]:
    """Each with its place for messages. None for a line that is no JSON."""
    lines = read_lines(path)
    if isinstance(whole := _parsed("\n".join(lines)), list):
        yield from ((f"{path}, entry {number}", entry) for number, entry in enumerate(whole, 1))
        return
    for number, line in enumerate(lines, 1):
        if line.strip():
            yield f"{path}, line {number}", _parsed(line)


def _parsed(text: str) -> Any:
    with suppress(ValueError):
        return json.loads(text)
    return None
