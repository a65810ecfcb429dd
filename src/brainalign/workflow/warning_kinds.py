"""Warnings once a kind, with those that bear on a result first."""

import logging
import re
from collections.abc import Iterable
from typing import NamedTuple

# Warnings with these words only tell what was done. Any other may bear on a result's validity.
NOTES = (
    "Running on the CPU because",
    "so the CPU does that",
    "in whole samples of",
    "pause marks and rows without a word",
    "rows are the tokens of",
    "the lines above the header",
    "are marked bad",
    "was not closed by the recorder",
    "a mask is computed from",
    "The sensors have no places",
    "Regions without a scored channel",
    "No interval is given for",
    "a correlation needs three channels",
    "are test sentences too",
    "so it was moved to",
)


class Warned(NamedTuple):
    message: str
    kind: str = ""  # Without one, the message's wording tells.

    @classmethod
    def of(cls, record: logging.LogRecord) -> "Warned":
        """Its kind is its logger and its template, unless that has no words of its own."""
        template, message = str(record.msg), record.getMessage()
        has_words = record.args and re.search(r"[a-z]{2}", template)
        wording = " ".join(template.split()) if has_words else _wording(message)
        return cls(message, f"{record.name}: {wording}")


def is_note(message: str) -> bool:
    return any(words in message for words in NOTES)


def once_a_kind(warnings: Iterable[Warned], place: str) -> list[str]:
    """The first of each kind, with the number of the others. place: where those can be read."""
    kinds: dict[str, list[str]] = {}
    for message, kind in dict(warnings).items():
        kinds.setdefault(kind or _wording(message), []).append(message)
    lines = [
        f"{first} ({len(others):,} more of this kind in {place})" if others else first
        for first, *others in kinds.values()
    ]
    return sorted(lines, key=is_note)


def _wording(message: str) -> str:
    """Those of a kind differ in their numbers, their files, and whom they start by naming."""
    return " ".join(re.sub(r"^\S+:|\S*(?:[\d/]|\.\w)\S*", "", message).split())
