"""Words from a table with a header: a spreadsheet's, or BIDS events."""

import re
from collections.abc import Sequence
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.spelling import composed, suggestion
from brainalign.io.delimited import (
    MISSING,
    THOUSANDS,
    Header,
    column_name,
    find_header,
    read_number,
    rows_under,
)
from brainalign.io.quoting import SPACES
from brainalign.io.words.entries import Entries, Entry, WordFormat
from brainalign.io.words.events import Row, column_of_words, reads_as_words, unpacked, word_events
from brainalign.io.words.tiers import choose_tiers
from brainalign.io.words.tokens import whole_words

_UNIT = r"(_?[(\[]?(in_)?(s|secs?|seconds|ms|msecs?|milliseconds)[)\]]?)?"
# By preference. Two columns that fit the same pattern are ambiguous.
_WORD_NAMES = ["word", "words", "tokens?|word_?text", "text|transcript|orthography|label|stimulus"]
_ONSET_NAMES = [
    "onset",
    f"(word[_.]?)?onsets?([_.]?time)?{_UNIT}",
    f"(word[_.]?)?(start|begin)([_.]?time)?{_UNIT}|[xt]min",
    f"(time|times|timestamp){_UNIT}",
]
_MONTREAL = ["begin", "end", "label", "type", "speaker"]
_NUMBER_OR_FILE = re.compile(r"[\d.]+|.+\.(wav|mp3|ogg|flac|png|jpe?g|bmp)", re.IGNORECASE)
_MILLISECONDS = re.compile(r"[_(\[](ms|msecs?|milliseconds)[)\]]?$")


def read_table(path: Path, lines: Sequence[str], how: WordFormat) -> Entries:
    word_names = [re.escape(column_name(how.word_column))] if how.word_column else _WORD_NAMES
    onset_names = [re.escape(column_name(how.onset_column))] if how.onset_column else _ONSET_NAMES
    header, rows, word = _find_words(path, lines, how, word_names, onset_names)
    names = list(rows[0][1]) if rows else header.names
    is_timed = not how.seconds_per_word and _candidates(header.names, onset_names)
    onset = _column(path, header.names, onset_names, "onset_column") if is_timed else None
    if (
        onset
        and rows
        and header.separator != SPACES
        and lines[-1].strip()
        and lines[-1].count(header.separator) < header.names.index(onset)
    ):
        raise InputError(f"{rows[-1][0]} ends before its onset. The file may be cut short.")
    conditions = {
        column_name(name): composed([values] if isinstance(values, str) else values)
        for name, values in (how.word_rows or {}).items()
    }
    for name in conditions.keys() - names:
        raise InputError(
            f"dataset.word_rows: {path} has no column {name}. {suggestion(name, names)}"
        )
    for name, values in conditions.items():
        rows = [(where, row) for where, row in rows if composed(row[name]) in values]
    rows, voices = _of_word_tiers(path, word_events(path, rows, word, conditions, how), how)
    no_word = _no_word(path, header.names)
    unit = how.time_unit or ("ms" if onset and _MILLISECONDS.search(onset) else None)
    entries = []
    for where, row in rows:
        text = "" if row[word] == no_word else row[word]
        time = _onset(row[onset], where, unit) if onset and text else None
        cells = {name: cell for name, cell in row.items() if name not in (word, onset, "")}
        entries.append(Entry(text, time, where, cells))
    if voices > 1 and all(entry.onset is not None for entry in entries if entry.word):
        entries.sort(key=lambda entry: entry.onset or 0)
    return Entries(whole_words(path, entries, "token" in word, how), unit)


def _find_words(
    path: Path,
    lines: Sequence[str],
    how: WordFormat,
    word_names: Sequence[str],
    onset_names: Sequence[str],
) -> tuple[Header, list[Row], str]:
    """The header, the rows, and the name under which each holds its word."""
    header = _header_with(lines, word_names, *([] if how.seconds_per_word else [onset_names]))
    if not (header or how.needs_onsets or how.onset_column or _header_with(lines, onset_names)):
        header = _header_with(lines, word_names)
    # In a bare list of words, a word such as "text" would pass for the header.
    if header and (
        sum(map(bool, header.names)) > 1 or not any(map(str.strip, lines[: header.line]))
    ):
        rows = list(rows_under(header, lines, path))
        word = _column(path, header.names, word_names, "word_column")
        if how.word_column is None:
            _refuse_other_content(path, rows, word)
        return header, rows, word
    if (header := _header_with(lines, onset_names)) and any(header.names[1:]):
        rows = unpacked(list(rows_under(header, lines, path)))
        if rows and _candidates(names := list(rows[0][1]), word_names):
            return header, rows, _column(path, names, word_names, "word_column")
        if how.word_column is None and (found := column_of_words(path, rows)):
            return header, found[1], found[0]
        columns = ", ".join(rows[0][1] if rows else header.names)
        raise InputError(
            f"{path} has no words: its columns are {columns}. "
            "If one of them holds a word a row, name it in dataset.word_column."
        )
    raise _no_header(path, lines, word_names)


def _refuse_other_content(path: Path, rows: Sequence[Row], word: str) -> None:
    """A column named word or stimulus may hold the words' numbers or their sound files."""
    filled = [row[word] for _, row in rows if row[word].lower() not in MISSING]
    if not filled or not all(map(_NUMBER_OR_FILE.fullmatch, filled)):
        return
    for name in rows[0][1]:
        if reads_as_words([row[name] for _, row in rows]):
            raise InputError(
                f"{path}: the column {word} holds values such as {filled[0]}, and the words may "
                f"be in {name}. Name the right one in dataset.word_column."
            )


def _of_word_tiers(path: Path, rows: list[Row], how: WordFormat) -> tuple[list[Row], int]:
    """Those rows, and the number of speakers or tiers that they list one after the other."""
    if rows and list(rows[0][1])[:5] == _MONTREAL:
        return rows, len({row["speaker"] for _, row in rows})
    tiers = list(dict.fromkeys(row.get("tier", "") for _, row in rows))
    if len(tiers) < 2:
        return rows, 1
    chosen = choose_tiers(path, tiers, how.tier)
    return [pair for pair in rows if pair[1]["tier"] in chosen], len(chosen)


def _no_word(path: Path, names: Sequence[str]) -> str:
    """What BIDS and Praat write in an empty cell. Anywhere else, it is a word."""
    if names[:2] == ["onset", "duration"] or path.name.endswith("events.tsv"):
        return "n/a"
    return "?" if list(names[-2:]) == ["text", "tmax"] else ""


def _onset(cell: str, where: str, unit: str | None) -> float | None:
    onset = None if unit == "ms" and THOUSANDS.fullmatch(cell) else read_number(cell)
    if onset is None and cell.lower() not in MISSING:
        raise InputError(
            f"{where}: the onset {cell!r} is not a number. Give it without a unit "
            "or thousands separators, or leave it empty."
        )
    return onset


def _header_with(lines: Sequence[str], *columns: Sequence[str]) -> Header | None:
    def fits(names: list[str]) -> bool:
        return all(_candidates(names, each) for each in columns)

    return find_header(lines, fits) or find_header(lines, fits, SPACES)


def _candidates(names: Sequence[str], patterns: Sequence[str]) -> list[str]:
    matches = ([name for name in names if re.fullmatch(pattern, name)] for pattern in patterns)
    return next(filter(None, matches), [])


def _column(path: Path, names: Sequence[str], patterns: Sequence[str], key: str) -> str:
    first, *others = _candidates(names, patterns)
    if others:
        raise InputError(
            f"{path} has the columns {first} and {others[0]}. Name the right one in dataset.{key}, "
            "or rename the other."
        )
    return first


def _no_header(path: Path, lines: Sequence[str], word_names: Sequence[str]) -> InputError:
    if (header := _header_with(lines, word_names)) and not any(lines[: header.line]):
        return InputError(
            f"{path} has no onsets: its columns are {', '.join(header.names)}. Name the one "
            "with the onsets in dataset.onset_column, or set dataset.seconds_per_word."
        )
    return InputError(
        f"{path} has no header with the columns word and onset. Name them so, or in "
        "dataset.word_column and dataset.onset_column, and save the table as TSV or CSV."
    )
