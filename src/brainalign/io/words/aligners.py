"""Words from the output of Gentle, Whisper and the Montreal Forced Aligner."""

import json
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.stimulus import letters
from brainalign.io.delimited import read_number
from brainalign.io.quoting import split_cells
from brainalign.io.words.entries import Entries, Entry, WordFormat
from brainalign.io.words.tiers import Interval, Tier, words_of_tiers

# Thai, Lao, Tibetan, Burmese, Khmer, Chinese and Japanese, which put no space between words
_UNSPACED = re.compile("[\u0e00-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef]")


def read_gentle_csv(path: Path, lines: Sequence[str]) -> Entries | None:
    """Rows of word, aligned word, start and end, without a header. None for any other table."""
    rows = [(number, line) for number, line in enumerate(lines, 1) if line.strip(",;\t ")]
    separator = max(",;\t", key=rows[0][1].count) if rows else ","
    entries, is_aligned = [], []
    for number, line in rows:
        cells = split_cells(line, separator)
        if (
            len(cells) < 4
            or any(cells[4:])
            or any(read_number(cell) is None for cell in cells[2:] if cell)
        ):
            return None
        entries.append(Entry(cells[0], read_number(cells[2]), f"{path}, line {number}"))
        if cells[1] and cells[2]:  # Other tables have a speaker, a tag or a number there.
            is_aligned.append(cells[1] == "<unk>" or letters(cells[1]) == letters(cells[0]))
    return Entries(entries, is_transcript=True) if 2 * sum(is_aligned) > len(is_aligned) else None


def read_json(path: Path, text: str, how: WordFormat) -> Entries:
    """Gentle and Whisper's API list `words`; Whisper and its variants list them in `segments`."""
    try:
        content = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is no valid JSON ({error}). It may be cut short.") from error
    try:
        if isinstance(content, dict) and "tiers" in content:
            return words_of_tiers(path, _tiers(content["tiers"]), how)
        listed = _listed_words(path, content)
        entries = [_entry(word, f"{path}, word {n}") for n, word in enumerate(listed, start=1)]
        entries = _joined(entries, [str(word.get("word", word.get("text", ""))) for word in listed])
    except (TypeError, LookupError, AttributeError, ValueError) as error:
        raise InputError(
            f"{path} is not laid out as by Gentle or Whisper: a list named words, at the top or "
            "in each of the segments, whose items have word and start. Nor has it the tiers of "
            "the Montreal Forced Aligner."
        ) from error
    return Entries(entries, is_transcript=True)


def _tiers(listed: Any) -> list[Tier]:
    """The Montreal Forced Aligner keeps them by name, and praatio also as a list."""
    named = (
        listed.items() if isinstance(listed, dict) else [(tier["name"], tier) for tier in listed]
    )
    return [
        Tier(
            name,
            [
                Interval(float(entry[0]), float(entry[-2]), str(entry[-1]))
                for entry in tier["entries"]
            ],
        )
        for name, tier in named
    ]


def _listed_words(path: Path, content: Any) -> list[Any]:
    if isinstance(content, list):
        has_segments = any("words" in item for item in content)
        content = {"segments" if has_segments else "words": content}
    if content.get("words") is not None:
        return list(content["words"])
    if any(segment.get("words") is None for segment in content["segments"]):
        raise InputError(
            f"{path} times whole segments, not words. Run Whisper with --word_timestamps True."
        )
    return [word for segment in content["segments"] for word in segment["words"]]


def _joined(entries: Sequence[Entry], written: Sequence[str]) -> list[Entry]:
    """Whisper starts a word with a space, and cuts it at an apostrophe, a hyphen or a comma."""
    if 3 * sum(text.startswith(" ") for text in written) <= len(written):
        return list(entries)
    words: list[Entry] = []
    for entry, text in zip(entries, written, strict=True):
        last = words[-1].word if words else ""
        if last and text[:1].strip() and not _UNSPACED.search(last[-1] + text[0]):
            onset = entry.onset if words[-1].onset is None else words[-1].onset
            words[-1] = words[-1]._replace(word=last + entry.word, onset=onset)
        else:
            words.append(entry)
    return words


def _entry(item: Any, where: str) -> Entry:
    if item.get("case") == "not-found-in-transcript":  # Gentle's mark for a disfluency
        return Entry("", None, where)
    onset = math.nan if item.get("start") is None else float(item["start"])
    word = item["word"] if "word" in item else item["text"]
    return Entry(word.strip().strip("\0"), onset if math.isfinite(onset) else None, where)
