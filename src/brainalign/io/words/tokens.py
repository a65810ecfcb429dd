"""From a table with a row for each sub-word token to one with a row for each word."""

import logging
import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.stimulus import letters
from brainalign.io.words.entries import Entry, WordFormat

_INDEX = re.compile(r"word_?(idx|index|id|n|no|nr|num|number)")
_TOKEN = re.compile(r".*(token|piece|sub_?word|bpe).*")
_STARTS = ("Ġ", "▁")  # how GPT-2's and SentencePiece's tokens start a word
# GPT-2's tokens spell bytes: the printable ones as themselves, the others from U+0100 on.
_UNPRINTABLE = [*range(33), *range(127, 161), 173]
_BYTES = {256 + place: byte for place, byte in enumerate(_UNPRINTABLE)}

log = logging.getLogger(__name__)


def whole_words(
    path: Path, entries: Sequence[Entry], is_of_tokens: bool, how: WordFormat
) -> list[Entry]:
    """is_of_tokens: whether the column that was read is named for tokens rather than words."""
    names = list(entries[0].cells) if entries else []
    index = next(filter(_INDEX.fullmatch, names), None)
    are_pieces = _are_marked(entries) or (is_of_tokens and index is not None)
    groups = _pieces(entries, index) if are_pieces else _repeats(entries, names, index)
    if len(groups) == len(entries) and not are_pieces:
        if index is None:
            _refuse_doubled_rows(entries, how)
        return list(entries)
    # A token's surprisal, say, is not its word's.
    shared = [
        name for name in names if all(len({e.cells[name] for e in group}) == 1 for group in groups)
    ]
    if len(groups) < len(entries):
        left_out = ", ".join(name for name in names if name not in shared)
        log.warning(
            "%s: its %d rows are the tokens of %d words.%s",
            *(path, len(entries), len(groups)),
            f" Columns that differ within a word are not read: {left_out}." * bool(left_out),
        )
    is_bytes = any(entry.word.startswith("Ġ") for entry in entries)
    return [
        group[0]._replace(
            word=_joined(group, is_bytes) if are_pieces else group[0].word,
            cells={name: group[0].cells[name] for name in shared},
        )
        for group in groups
    ]


def _refuse_doubled_rows(entries: Sequence[Entry], how: WordFormat) -> None:
    """Where onsets are so coarse that other words share one too, a word may come twice at one."""
    timed = (entry for entry in entries if entry.onset is not None and not how.is_pause(entry.word))
    tied = [(a, b) for a, b in pairwise(timed) if a.onset == b.onset]
    doubled = [b for a, b in tied if a.word == b.word]
    if 2 * len(doubled) > len(tied):
        raise InputError(
            f"{doubled[0].where} repeats the word and the onset before it, as {len(doubled)} "
            "row(s) do. Delete such rows, or number the words in a column word_index, so that the "
            "rows of one word share a number."
        )


def _are_marked(entries: Sequence[Entry]) -> bool:
    n_starts = sum(entry.word.startswith(_STARTS) for entry in entries)
    return 3 * n_starts > len(entries) or any(re.match(r"##\w", entry.word) for entry in entries)


def _pieces(entries: Sequence[Entry], index: str | None) -> list[list[Entry]]:
    """Where each row holds a piece of its word."""
    marks_starts = any(entry.word.startswith(_STARTS) for entry in entries)
    groups: list[list[Entry]] = []
    for last, entry in zip([None, *entries], entries, strict=False):
        if last is None or not (last.word and entry.word) or entry.word.startswith(_STARTS):
            goes_on = False
        elif index:
            goes_on = entry.cells[index] == last.cells[index] != ""
        else:
            goes_on = marks_starts or entry.word.startswith("##")
        groups += [] if goes_on else [[]]
        groups[-1].append(entry)
    return groups


def _joined(pieces: Sequence[Entry], is_bytes: bool) -> str:
    word = "".join(piece.word.removeprefix("##") for piece in pieces)
    if is_bytes:
        word = word.translate(_BYTES).encode("latin-1", "replace").decode(errors="replace")
    return word.replace("▁", " ").strip()


def _repeats(
    entries: Sequence[Entry], names: Sequence[str], index: str | None
) -> list[list[Entry]]:
    """Where each row holds its whole word. A word that is said twice stays twice."""
    tokens = list(filter(_TOKEN.fullmatch, names))

    def goes_on(group: Sequence[Entry], entry: Entry) -> bool:
        last = group[-1]
        if not entry.word or entry.word != last.word:
            return False
        if index and entry.cells[index] != last.cells[index]:
            return False
        if entry.onset == last.onset and (index or (tokens and entry.onset is not None)):
            return True
        spelt = (
            letters("".join(entry.cells[name] for entry in group).replace("Ġ", ""))
            for name in tokens
        )
        word = letters(entry.word)
        return any(part and part != word and word.startswith(part) for part in spelt)

    groups: list[list[Entry]] = []
    for entry in entries:
        groups += [] if groups and goes_on(groups[-1], entry) else [[]]
        groups[-1].append(entry)
    return groups
