"""How common each word is in its language."""

import logging
import math
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from statistics import median
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.keys import key
from brainalign.core.stimulus import bare, word_numbers
from brainalign.models.writing import is_han_or_kana

FREQUENCY_REFERENCE = "Speer, R. (2022). rspeer/wordfreq: v3.0. Zenodo."

_MOST_UNKNOWN = 0.05  # of the words. Another language's list lacks far more, or finds them rare.
_RAREST_USUAL = 4.5  # The median word of a text is far more common, at about 6.
_FEWEST_KNOWN, _CLEAR_LEAD = 0.7, 0.15  # shares of the words

log = logging.getLogger(__name__)


def language_key(default: str = "en") -> Any:
    return key(
        default,
        "The language of the word frequencies, as a code such as `en`, `fr` or `de`, or `auto`.",
        more="`auto` takes the list that knows the words, and without one counts them in the text.",
    )


def zipf_frequencies(words: Sequence[str], language: str) -> list[float]:
    """The decimal logarithm of each word's count in a billion words. An unknown word has 0."""
    import wordfreq

    if language == "auto":
        return _of_any_language(words)
    known = wordfreq.available_languages()
    if language not in known:  # The library would take the nearest one that it has.
        raise InputError(
            f"language: there is no list {language}. Choose from {', '.join(sorted(known))}."
        )
    values = [wordfreq.zipf_frequency(word, language) for word in words]
    if _seem_foreign(values) and (other := _language_of(words, language)) not in (None, language):
        raise InputError(
            f"language: the words are of the language {other}, not {language}. Set it to {other}."
        )
    if values.count(0) > _MOST_UNKNOWN * len(values):
        log.warning(
            "The list %s lacks %d of %d words, which count as the rarest.",
            *(language, values.count(0), len(values)),
        )
    return values


def _of_any_language(words: Sequence[str]) -> list[float]:
    import wordfreq

    values = [wordfreq.zipf_frequency(word, "en") for word in words]
    if not _seem_foreign(values):
        return values
    if language := _language_of(words, "en"):
        log.info("The word frequencies are those of the language %s.", language)
        return [wordfreq.zipf_frequency(word, language) for word in words]
    log.info("The word frequencies are counted in the text itself.")
    counts = Counter(numbers := word_numbers(words))
    return [9 + math.log10(counts[number] / len(words)) for number in numbers]


def _seem_foreign(values: list[float]) -> bool:
    return values.count(0) > _MOST_UNKNOWN * len(values) or median(values) < _RAREST_USUAL


def _language_of(words: Sequence[str], usual: str) -> str | None:
    """The one whose common words make up most of the text. Another must clearly beat the usual."""
    import wordfreq

    counts, shares = Counter(bare(word).casefold() for word in words), {}
    for language, file in wordfreq.available_languages("small").items():
        common = set(chain(*wordfreq.read_cBpack(file)))
        if language == "zh" and any(map(is_han_or_kana, counts)):  # The list is simplified.
            from wordfreq.chinese import simplify_chinese

            common |= {word for word in counts if simplify_chinese(word) in common}
        shares[language] = sum(n for word, n in counts.items() if word in common) / len(words)
    best = max(shares, key=lambda language: shares[language] + _CLEAR_LEAD * (language == usual))
    return best if shares[best] >= _FEWEST_KNOWN else None
