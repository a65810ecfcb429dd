"""The spelling of names, and plurals."""

import difflib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any
from unicodedata import normalize


def composed(names: Any) -> Any:
    """A name, a list of them or a mapping's keys, in the one Unicode form that we compare."""
    if isinstance(names, Mapping):
        return {composed(name): value for name, value in names.items()}
    if isinstance(names, list | tuple):
        return list(map(composed, names))
    return normalize("NFC", names) if isinstance(names, str) and not names.isascii() else names


def suggestion(unknown: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(unknown, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known)}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listed(values: Iterable[Any]) -> str:
    """As in `1, 2 and 3`."""
    *first, last = [
        f"{value:g}" if isinstance(value, float) else str(value) for value in values
    ] or [""]
    return f"{', '.join(first)} and {last}" if first else last


def numbered(noun: str, numbers: str | Sequence[int]) -> str:
    """As in `all layers`, `layer 1` or `layers 1 and 2`."""
    return (
        f"all {noun}s"
        if numbers == "all"
        else f"{noun}{'s' * (len(numbers) > 1)} {listed(numbers)}"
    )
