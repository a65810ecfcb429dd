"""Help with a misspelt name, and plurals."""

import difflib
from collections.abc import Collection


def suggestion(unknown: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(unknown, known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Use one of: {', '.join(known)}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
