"""Parts of speech of English words, by spaCy."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import en_core_web_sm

from brainalign.core.blocks import split
from brainalign.models.writing import are_capitals

_WORDS_AT_ONCE = 2000
_MARGIN = 50  # words on each side of a stretch, more than the tagger's network can see


def tag_words(words: Sequence[str]) -> list[str]:
    """Each word's universal tag, which is that of its first token with a letter or digit."""
    tagger, tags = _tagger(), []
    if are_capitals(words):  # It would take most for names.
        words = [word.lower() for word in words]
    for part in split(len(words), _WORDS_AT_ONCE):
        before = "".join(word + " " for word in words[max(0, part.start - _MARGIN) : part.start])
        document = tagger(before + " ".join(words[part.start : part.stop + _MARGIN]))
        at = len(before)
        for word in words[part]:
            tokens = document.char_span(at, at + len(word), alignment_mode="expand")
            worded = (token for token in tokens if any(map(str.isalnum, token.text)))
            tags.append(next(worded, tokens[0]).pos_)
            at += len(word) + 1
    return tags


@cache
def _tagger() -> Any:
    return en_core_web_sm.load(exclude=["parser", "ner", "lemmatizer"])
