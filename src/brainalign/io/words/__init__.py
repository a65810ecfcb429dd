"""Reading the words and their onsets."""

import json
import logging
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit
from brainalign.core.stimulus import Stimulus
from brainalign.io.audio import Sound
from brainalign.io.delimited import read_lines
from brainalign.io.disk import sha256_of
from brainalign.io.formats.suffixes import AUDIO, is_format
from brainalign.io.words.aligners import read_gentle_csv, read_json
from brainalign.io.words.arrays import read_mat_words, read_npy_words
from brainalign.io.words.entries import UNKNOWN, Entries, Entry, WordFormat, marks_by_context
from brainalign.io.words.onsets import check_order, in_seconds, interpolated
from brainalign.io.words.praat import BINARY, is_textgrid, parse_textgrid
from brainalign.io.words.runs import RunOfTable, entries_of_run, refuse_restarting_clock
from brainalign.io.words.subtitles import parse_elan, read_subtitles
from brainalign.io.words.table import read_table
from brainalign.io.words.tiers import words_of_tiers

READ_ALREADY = ".stimulus.json"  # the ending of a `Stimulus` that a job has written

_PLAIN = WordFormat()
_SUM = re.compile(r"(Grand )?(Total|TOTAL|Sum|SUM):?")
_WORKBOOKS = (".xlsx", ".xls", ".ods", ".numbers")

log = logging.getLogger(__name__)


def read_words(path: Path, how: WordFormat = _PLAIN, run: RunOfTable | None = None) -> Stimulus:
    """run: which to read of a table with a `run_column`; by default its first."""
    if is_format(path, AUDIO):
        return _stand_in(path, Sound(path).seconds, "sound")
    if how.frame_rate:
        from brainalign.io.formats.arrays import read_array

        return _stand_in(path, max(1, len(read_array(path)) / how.frame_rate), "features")
    if path.name.endswith(READ_ALREADY):
        return Stimulus(**json.loads(path.read_bytes()))
    everything, unit, is_transcript = _read_entries(path, how)
    if how.run_column:
        everything = entries_of_run(path, everything, how.run_column, run)
    elif how.word_order is None and not how.seconds_per_word:
        refuse_restarting_clock(path, everything)
    labels = [entry.word for entry in everything]
    dropped = {"", *filter(how.is_pause, set(labels))}
    dropped |= marks_by_context(labels) if how.pauses is None else set()
    entries = [entry for entry in everything if entry.word not in dropped]
    if not entries:
        raise InputError(f"{path} holds no words. Point dataset.words at a file with a word a row.")
    check_limit(path, len(entries), "words")
    check_limit(path, max(len(entry.word) for entry in entries), "characters in one word")
    if 2 * sum(" " in entry.word for entry in entries) > len(entries):
        log.warning("%s: most entries hold several words, and each is taken as one.", path)
    is_untimed = not how.needs_onsets and all(entry.onset is None for entry in entries)
    if how.seconds_per_word or is_untimed:
        given: Sequence[float | None] = [
            at * (how.seconds_per_word or 1)
            for at, entry in enumerate(everything)
            if entry.word not in dropped
        ]
    else:
        if how.word_order != "onsets":
            check_order(entries, is_transcript or how.word_order == "rows")
        given = in_seconds(path, [entry.onset for entry in entries], how.time_unit or unit)
    timed = list(zip(interpolated(path, given), entries, given, strict=True))
    if how.word_order == "onsets":
        timed.sort(key=lambda word: word[0])
    _report(path, Counter(label for label in labels if label in dropped), entries)
    if untimed := [entry for _, entry, onset in timed if onset is None]:
        log.warning(
            "%s: %d words have no onset, the last being %r. They stay in the text, with a time "
            "between those of their neighbours.",
            *(path, len(untimed), untimed[-1].word),
        )
    return Stimulus(
        [_stripped(entry.word, how.strip_characters or "") for _, entry, _ in timed],
        [float(onset) for onset, _, _ in timed],
        {name: [entry.cells[name] for _, entry, _ in timed] for name in entries[0].cells},
        [onset is None or (is_untimed and not how.seconds_per_word) for _, _, onset in timed],
        len(everything) - len(entries),
    )


def _stand_in(path: Path, seconds: float, what: str) -> Stimulus:
    """For a study without words. Each second stands in for one, so that the checks of timing
    still apply, and a stimulus that is presented twice is still found."""
    name = sha256_of(path)[:8]
    words = [f"(second {at} of the {what} {name})" for at in range(int(seconds))]
    return Stimulus(words, list(map(float, range(len(words)))), {}, [False] * len(words))


def _read_entries(path: Path, how: WordFormat) -> Entries:
    suffix = path.suffix.lower()
    if suffix == ".mat":  # It holds the recording too, so its size says nothing.
        return read_mat_words(path)
    if suffix in _WORKBOOKS:
        raise InputError(f"{path} is a workbook. Save the sheet with the words as CSV.")
    check_limit(path, path.stat().st_size, "bytes of words")
    if suffix == ".npy":
        return read_npy_words(path, how)
    if suffix == ".eaf":
        return words_of_tiers(path, parse_elan(path), how)
    if (content := path.read_bytes()).startswith(BINARY):
        return words_of_tiers(path, parse_textgrid(path, content), how)
    lines = read_lines(path, how.encoding)
    text = "\n".join(lines)
    if suffix == ".json" or (suffix == ".textgrid" and text.lstrip().startswith("{")):
        return read_json(path, text, how)
    if suffix in (".srt", ".vtt"):
        return read_subtitles(path, text)
    if is_textgrid(text):
        return words_of_tiers(path, parse_textgrid(path, text), how)
    if suffix == ".textgrid":
        raise InputError(f"{path} does not start as a TextGrid does. Save it again from Praat.")
    table = read_gentle_csv(path, lines) or read_table(path, lines, how)
    for last in table.entries[-1:]:
        if _SUM.fullmatch(last.word) and how.word_order is None:
            raise InputError(
                f"{last.where}: {last.word!r} may be a spreadsheet's sum. Delete the row, "
                "or if it is the last word, set dataset.word_order to rows."
            )
    return table


def _stripped(word: str, characters: str) -> str:
    """A word of nothing else stays, so that rows keep their numbers."""
    if not characters:
        return word
    return " ".join(word.translate(dict.fromkeys(map(ord, characters), " ")).split()) or word


def _report(path: Path, pauses: Counter[str], words: Sequence[Entry]) -> None:
    if pauses:
        marks = [mark for mark, _ in pauses.most_common() if mark]
        named = f" ({' '.join(marks[:12])}{' ...' * bool(marks[12:])})" * bool(marks)
        count = f"{pauses.total()} in all{named}"
        log.warning("%s: pause marks and rows without a word are left out, %s.", path, count)
    if unknown := [entry.word for entry in words if UNKNOWN.fullmatch(entry.word)]:
        finding = f"{path}: the aligner wrote {unknown[0]} for {len(unknown)} words"
        if len(unknown) > max(1, len(words) / 10):
            raise InputError(
                f"{finding} of {len(words)}, and no model can read that. Put the real words back, "
                "or leave these out by listing the mark in dataset.more_pauses."
            )
        log.warning("%s. They keep their times, and the models read the mark.", finding)
