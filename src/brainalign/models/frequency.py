"""How common each word is in its language."""

import logging
from collections.abc import Sequence
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.keys import key

FREQUENCY_REFERENCE = "Speer, R. (2022). rspeer/wordfreq: v3.0. Zenodo."

_MOST_UNKNOWN = 0.05  # of the words. Another language's list lacks far more, or finds them rare.
_RAREST_USUAL = 4.5  # The median word of a text is far more common, at about 6.

log = logging.getLogger(__name__)


def language_key() -> Any:
    return key("en", "The language of the word frequencies, as a code such as `en`, `fr` or `de`.")


def zipf_frequencies(words: Sequence[str], language: str) -> list[float]:
    """The decimal logarithm of each word's count in a billion words. An unknown word has 0."""
    import wordfreq

    known = wordfreq.available_languages()
    if language not in known:  # The library would take the nearest one that it has.
        raise InputError(
            f"language: there is no list {language}. Choose from {', '.join(sorted(known))}."
        )
    try:
        values = [wordfreq.zipf_frequency(word, language) for word in words]
    except ImportError as error:
        raise InputError(
            f"language: the list {language} needs `pip install wordfreq[cjk]` ({error}). Or give "
            "the words table a column with the frequencies."
        ) from error
    n_unknown, median = values.count(0), sorted(values)[len(values) // 2]
    if n_unknown > _MOST_UNKNOWN * len(values) or median < _RAREST_USUAL:
        log.warning(
            "Most words are rare in the language %s, or many are unknown (%d of %d). If the text "
            "is in another, set the key language.",
            *(language, n_unknown, len(values)),
        )
    return values
