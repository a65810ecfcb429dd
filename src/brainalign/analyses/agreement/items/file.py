"""A user's sentence pairs: a table, or JSON, under our names or those of BLiMP and its kin."""

import difflib
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple
from zipfile import BadZipFile, ZipFile

from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.agreement.settings import PAIR_SUFFIXES
from brainalign.core.errors import InputError, naming
from brainalign.core.limits import check_limit
from brainalign.core.spelling import composed
from brainalign.io.delimited import column_name, find_header, read_lines, rows_under
from brainalign.io.json_lines import JSON_SUFFIXES, json_values

_Rows = Iterator[tuple[str, dict[str, Any]]]  # each one's place for messages, and its cells


class _Layout(NamedTuple):
    """The names of the columns, in lower case."""

    good: str
    bad: str
    condition: str
    also_needs: tuple[str, ...] = ()

    def fits(self, names: Collection[str]) -> bool:
        return all(
            list(names).count(column) == 1 for column in (self.good, self.bad, *self.also_needs)
        )


_OURS = _Layout("good", "bad", "condition")
_BLIMP = _Layout("sentence_good", "sentence_bad", "uid")  # also ZhoBLiMP and BLiMP-NL
_LAYOUTS = (
    _OURS,
    _BLIMP,
    _Layout("good_sentence", "bad_sentence", "phenomenon"),  # JBLiMP and TurBLiMP
    _Layout("sen", "wrong_sen", "phenomenon"),  # MultiBLiMP
    # RuBLiMP. In a corpus of corrections the source is the bad one, so the two names do not tell.
    _Layout("source_sentence", "target_sentence", "pid", also_needs=("pid",)),
)


def read_pair_file(path: Path) -> list[Pair]:
    """Without a column for the condition, the file's name is the condition."""
    if path.suffix.lower() == ".zip":
        return _read_archive(path)
    is_json = path.suffix.lower() in JSON_SUFFIXES
    rows = list(_json_rows(path) if is_json else _table_rows(path))
    if not rows:
        raise InputError(f"{path} holds no sentence pairs. Give one pair a line.")
    pairs = [_pair(where, row, path.stem, is_json) for where, row in rows]
    with_nouns = {pair.condition for pair in pairs if pair.subject_noun}
    for (where, _), pair in zip(rows, pairs, strict=True):
        if pair.condition in with_nouns and not pair.subject_noun:
            raise InputError(
                f"{where} has no subject_noun, but other pairs of {pair.condition} have. "
                "Give it for all pairs of a condition, or for none."
            )
    _refuse_near_namesakes(path, {pair.condition for pair in pairs})
    return pairs


def _read_archive(path: Path) -> list[Pair]:
    """As a folder of such files, however deep they lie in it."""
    try:
        with ZipFile(path) as archive, TemporaryDirectory() as folder, naming(str(path)):
            members = [
                member
                for member in sorted(archive.infolist(), key=lambda member: member.filename)
                if (name := Path(member.filename)).suffix.lower() in PAIR_SUFFIXES
                and not name.name.startswith(".")
            ]
            check_limit("it", sum(member.file_size for member in members), "bytes of words")
            if not members:
                raise InputError(f"it holds no file in {', '.join(PAIR_SUFFIXES)}.")
            files = (Path(archive.extract(member, folder)) for member in members)
            return [pair for file in files for pair in read_pair_file(file)]
    except (BadZipFile, RuntimeError, zlib.error) as error:
        raise InputError(f"{path} cannot be unpacked ({error}). Download it again.") from error


def _pair(where: str, row: dict[str, Any], file_name: str, is_json: bool) -> Pair:
    layout = _layout(row) or _nearest_layout(row)
    conditions = ["condition", layout.condition, *(["uid"] if is_json else [])]
    condition = next((name for name in conditions if name in row), None)

    def text(name: str) -> str:
        # A doubled or non-breaking space would be a token of its own to some models.
        return " ".join(str(row.get(name, "")).split())

    for name in filter(None, (layout.good, layout.bad, condition)):
        if not text(name) or isinstance(row[name], list | dict):
            raise InputError(f"{where} has no text under {name}. Complete the line, or delete it.")
    named = composed(text(condition) if condition else " ".join(file_name.split()))
    return Pair(named, text(layout.good), text(layout.bad), text("subject_noun"))


def _layout(names: Collection[str]) -> _Layout | None:
    return next((layout for layout in _LAYOUTS if layout.fits(names)), None)


def _nearest_layout(names: Collection[str]) -> _Layout:
    """For the message on a line that lacks a sentence."""
    sure = (layout for layout in _LAYOUTS if not layout.also_needs)
    return next((layout for layout in sure if layout.good in names or layout.bad in names), _BLIMP)


def _table_rows(path: Path) -> _Rows:
    lines = read_lines(path)
    header = find_header(lines, lambda names: _layout(names) is not None)
    if header is None or (layout := _layout(header.names)) is None:
        raise InputError(
            f"{path} has no header with one column good and one column bad. "
            "Name the columns so, and save the table as text with tabs or commas."
        )
    if layout == _OURS:  # Published sets have many columns of their own.
        _refuse_misspelt_columns(path, header.names)
    for where, row in rows_under(header, lines, path):
        good, bad = row[layout.good], row[layout.bad]
        if (column_name(good), column_name(bad)) == (layout.good, layout.bad):
            raise InputError(f"{where} repeats the header. Delete it.")
        if good.count('"') % 2 != bad.count('"') % 2 and '"' in (good[:1], bad[:1]):
            raise InputError(f"{where} opens a quote and does not close it on that line.")
        yield where, row


def _refuse_misspelt_columns(path: Path, names: list[str]) -> None:
    for optional in ("condition", "subject_noun"):
        close = difflib.get_close_matches(optional, names, n=1, cutoff=0.85)
        if close and optional not in names:
            raise InputError(
                f"{path}: the column {close[0]} would not be read. Name it {optional}, or if it "
                "holds something else, give it a name that is less alike."
            )


def _refuse_near_namesakes(path: Path, conditions: set[str]) -> None:
    spellings: dict[str, str] = {}
    for condition in sorted(conditions):
        first = spellings.setdefault(condition.casefold().rstrip("."), condition)
        if first != condition:
            raise InputError(
                f"{path}: {first} and {condition} would count as two conditions. Spell them alike, "
                "or if they are two, give them names that differ more."
            )


def _json_rows(path: Path) -> _Rows:
    for where, row in json_values(path):
        if not isinstance(row, dict):
            raise InputError(
                f"{where} is not a whole JSON object. Write each pair on one line, as "
                '{"sentence_good": "...", "sentence_bad": "...", "UID": "its condition"}.'
            )
        yield where, {column_name(name): cell for name, cell in row.items() if cell is not None}
