"""The key `lowercase`, and the warning where it keeps capitals."""

import logging
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from brainalign.core.keys import key
from brainalign.models.text import Text
from brainalign.models.writing import are_capitals

Lowercase = Literal["auto"] | bool

# What a model makes of a word. Equal results mean that it cannot tell two words apart.
Reading = Callable[[str], Any]

log = logging.getLogger(__name__)


def lowercase_key() -> Any:
    return key(
        "auto",
        "`true` puts the words in lower case before the model reads them, `false` never does, and "
        "`auto` does so where a transcript is in capitals.",
        more="See [the text that a network reads](networks.md#the-text-that-a-network-reads).",
    )


def lowered(text: Text, lowercase: Lowercase) -> Text:
    words: list[str] = []
    for part in text.parts():
        passage = text.words[part.start : part.stop]
        is_lowered = are_capitals(passage) if lowercase == "auto" else lowercase
        words += map(str.lower, passage) if is_lowered else passage
    return replace(text, words=words)


def lowering_sentences(lowercase: Lowercase) -> list[str]:
    """For the report's methods."""
    if lowercase == "auto":
        return ["Any transcript in capitals was put in lower case."]
    return ["The words were put in lower case."] if lowercase else []


def capitals_warning(text: Text, source: str, read: Reading = str) -> str | None:
    """If a passage is in capitals, and the model tells those from small letters."""
    for part in text.parts():
        words = text.words[part.start : part.stop]
        if are_capitals(words) and any(read(word) != read(word.lower()) for word in words[:100]):
            return (
                f"The words are in capitals, as in {' '.join(words[:3])}. To {source}, those are "
                "other and rarer words than in lower case. Remove lowercase: false from this model."
            )
    return None


def warn_of_capitals(text: Text, source: str, read: Reading = str) -> None:
    if warning := capitals_warning(text, source, read):
        log.warning("%s", warning)
