"""How words are written: in capitals, or without spaces between them."""

import re
from collections.abc import Sequence

# Chinese and Japanese, with their punctuation and full-width forms. Korean has spaces.
_HAN_AND_KANA = re.compile(
    "[\u2e80-\u312f\u3190-\u31ff\u3400-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff01-\uff9f"
    "\U00020000-\U0003ffff]"
)
_OTHER_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff]")  # Thai, Lao, Tibetan, Burmese, Khmer
_FEWEST_CAPITALS = 5  # Among small letters, fewer may be a headline or some abbreviations.


def is_han_or_kana(text: str) -> bool:
    """Whether any of its characters is."""
    return bool(_HAN_AND_KANA.search(text))


def is_unspaced(text: str) -> bool:
    """Whether any of its characters is of a script that puts no spaces between words."""
    return is_han_or_kana(text) or bool(_OTHER_UNSPACED.search(text))


def gaps_before(words: Sequence[str]) -> list[str]:
    """For each word of a passage, a space or nothing.

    A foreign word follows the habit of the passage: it has spaces in English, and none in Chinese.
    """
    is_own = list(map(is_unspaced, words))
    if 2 * sum(is_own) > len(words):
        # Two English words in a row keep their space, but marks such as an ellipsis have none.
        is_own = [
            is_of_script or not any(map(str.isalnum, w))
            for is_of_script, w in zip(is_own, words, strict=True)
        ]
        joins = any
    else:
        joins = all
    return ["" if joins(is_own[max(0, at - 1) : at + 1]) else " " for at in range(len(words))]


def are_capitals(words: Sequence[str]) -> bool:
    """Whether a passage is written in capitals, as some aligners write it."""
    n_capitals = sum(word.isupper() and len(word) > 1 for word in words)
    has_small_letters = any(word != word.upper() for word in words)
    fewest = _FEWEST_CAPITALS if has_small_letters else 2
    return n_capitals >= fewest and 2 * n_capitals > sum(len(w) > 1 for w in words)
