"""The layouts of GLUE, SuperGLUE and SWAG: their own files, and Hugging Face's exports of them."""

import hashlib
import logging
import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from pathlib import Path
from typing import Any, NamedTuple

from brainalign.analyses.probes.examples import Example
from brainalign.analyses.probes.nested import multirc_rows, record_rows, wsc_rows
from brainalign.core.errors import InputError
from brainalign.core.stimulus import letters
from brainalign.io.delimited import (
    MISSING,
    Header,
    Rows,
    column_name,
    find_header,
    read_lines,
    read_number,
    rows_under,
)
from brainalign.io.json_lines import JSON_SUFFIXES, json_values

_MOST_WORDS_OFF = 2

log = logging.getLogger(__name__)


class Layout(NamedTuple):
    columns: Sequence[str]  # each form that they take: the texts and then the label
    measures: Sequence[str] = ("accuracy",)  # the main one first
    flatten: Callable[[Any], Iterable[Any]] = lambda item: [item]  # from one JSON value to rows

    def found_in(self, names: Collection[str]) -> list[str]:
        forms = (header.split() for header in self.columns)
        return next((form for form in forms if set(form) <= set(names)), [])


_PAIR, _INFERENCE = "sentence1 sentence2 label", "premise hypothesis label"
_COLA = Layout(["sentence label"], ["matthews", "accuracy"])
_WIC = Layout(["sentence1 sentence2 start1 start2 end1 end2 label"])
_COPA = Layout(["premise choice1 choice2 question label"], ["choice_accuracy"])
_MULTIRC = Layout(["paragraph question answer label"], ["f1", "whole_questions"], multirc_rows)
_RECORD = Layout(["passage query entity overlap label"], ["answer_f1", "exact_match"], record_rows)
_WSC = Layout(["text span1_index span1_text span2_index span2_text label"], flatten=wsc_rows)
_SWAG = Layout(
    [f"{start} ending0 ending1 ending2 ending3 label" for start in ("startphrase", "sent1 sent2")]
)
LAYOUTS = {
    "glue": {
        "cola": _COLA,
        "sst2": Layout(["sentence label"]),
        "mrpc": Layout(["#1_string #2_string quality", _PAIR], ["f1", "accuracy"]),
        "qqp": Layout(
            ["question1 question2 is_duplicate", "question1 question2 label"], ["f1", "accuracy"]
        ),
        "stsb": Layout(["sentence1 sentence2 score", _PAIR], ["pearson", "spearman"]),
        "mnli": Layout(["sentence1 sentence2 gold_label", _INFERENCE]),
        "qnli": Layout(["question sentence label"]),
        "rte": Layout([_PAIR]),
        "wnli": Layout([_PAIR]),
    },
    "superglue": {
        "boolq": Layout(["question passage label"]),
        "cb": Layout([_INFERENCE], ["macro_f1", "accuracy"]),
        "rte": Layout([_INFERENCE]),
        "wic": _WIC,
        "copa": _COPA,
        "multirc": _MULTIRC,
        "record": _RECORD,
        "wsc": _WSC,
    },
}
_COLA_COLUMNS = Header(-1, "\t", ["source", "label", "mark", "sentence"])  # It has no header.


def read_labelled(path: Path, layout: Layout) -> list[Example]:
    return [
        example
        for where, (*texts, label) in _cells(path, layout)
        for example in _examples(where, texts, _label(where, label, layout), layout)
    ]


def _examples(where: str, texts: list[str], label: str | float, layout: Layout) -> list[Example]:
    """Each answer to a question is a pair of its own, which is right or wrong."""
    words = [text.split() for text in texts]
    if layout == _WIC:
        both = [_around_word(where, *texts[at::2]) for at in (0, 1)]
        return [Example([word_list for word_list, _ in both], label, [at for _, at in both])]
    if layout == _WSC:
        marked = [_span_end(where, words[0], *texts[at : at + 2]) for at in (1, 3)]
        return [Example([words[0]] * 2, label, marked)]
    if layout == _MULTIRC:
        return [Example([words[0] + words[1], words[2]], label, question=_named(texts[:2]))]
    if layout == _RECORD:
        pair = [words[0], texts[1].replace("@placeholder", texts[2]).split()]
        return [Example(pair, label, question=_named(texts[:2]), overlap=float(texts[3]))]
    if layout != _COPA:
        return [Example(words, label)]
    if (asked := texts[3].strip().lower()) not in ("cause", "effect"):
        raise InputError(f"{where} has the question {texts[3]}. Give cause or effect.")
    pairs = (
        [choice, words[0]] if asked == "cause" else [words[0], choice] for choice in words[1:3]
    )
    return [
        Example(pair, str(int(label == str(number))), question=_named(texts))
        for number, pair in enumerate(pairs)
    ]


def _named(texts: Sequence[str]) -> str:
    return hashlib.sha256(repr(texts).encode()).hexdigest()[:16]


def _span_end(where: str, words: Sequence[str], start: str, span: str) -> int:
    """The index of its last word, which is the noun of most noun phrases.

    Some published indices are a word or two off, and a few spans are spelt otherwise.
    """
    parts = span.split()
    stated, last = int(start) + len(parts) - 1 if start.isdecimal() else -9, letters(parts[-1])
    near = range(max(stated - _MOST_WORDS_OFF, 0), min(stated + _MOST_WORDS_OFF + 1, len(words)))
    found = [
        at for at in near if last in (letters(words[at]), *re.findall(r"\w+", words[at].casefold()))
    ]
    if stated in found:
        return stated
    if len(found) == 1:
        log.warning(
            "%s: %s does not start at word %s, and is taken from beside it.", where, span, start
        )
        return found[0]
    if stated in near and SequenceMatcher(None, last, letters(words[stated])).ratio() > 0.8:
        return stated
    raise InputError(
        f"{where}: its text has no words {span} from word {start}, counted from 0. Correct the "
        "index, or delete the line."
    )


def read_choices(path: Path) -> list[Example]:
    examples = []
    for where, (*texts, label) in _cells(path, _SWAG):
        if (number := read_number(label)) not in (0, 1, 2, 3):
            raise InputError(f"{where} has the label {label}. Give the right ending, from 0 to 3.")
        start, endings = " ".join(texts[:-4]), texts[-4:]
        examples.append(Example([text.split() for text in (start, *endings)], int(number or 0)))
    return examples


def _label(where: str, cell: str, layout: Layout) -> str | float:
    number = read_number(cell)
    if "pearson" in layout.measures:
        if number is None:
            raise InputError(f"{where} has the score {cell}. Give a number.")
        return number
    label = cell.lower() if number is None else f"{number:g}"
    label = {"false": "0", "true": "1"}.get(label, label)
    is_binary = layout.measures[0] in ("f1", "matthews", "choice_accuracy")
    if is_binary and label not in ("0", "1"):
        raise InputError(f"{where} has the label {cell}. Give 1 for yes, and 0 for no.")
    if label in MISSING or label.startswith("#"):  # as in a spreadsheet's errors
        raise InputError(f"{where} has {cell} in place of a label. Correct it, or delete the line.")
    return label


def _around_word(where: str, sentence: str, start: str, end: str) -> tuple[list[str], int]:
    """The words, of which those characters make one, and its index."""
    if not (start + end).isdecimal() or not (word := sentence[int(start) : int(end)].strip()):
        raise InputError(f"{where}: its sentence has no word from character {start} to {end}.")
    before = sentence[: int(start)].split()
    return [*before, word, *sentence[int(end) :].split()], len(before)


def _cells(path: Path, layout: Layout) -> Iterator[tuple[str, list[str]]]:
    is_json = path.suffix.lower() in JSON_SUFFIXES
    for where, row in _json_rows(path, layout) if is_json else _table_rows(path, layout):
        if not (columns := layout.found_in(row)):
            raise _lacks_columns(where, layout)
        if layout == _MULTIRC and not row["answer"].strip():
            row["answer"] = "-"  # A few published answers are empty, and count as wrong ones.
        for name in columns:
            if not row[name].strip():
                raise InputError(
                    f"{where} has nothing under {name}. Complete the line, or delete it."
                )
        if read_number(label := row[columns[-1]]) == -1 or label == "-":
            raise InputError(
                f"{where} has no label. A benchmark keeps its test labels secret, so test on its "
                "dev or validation file."
            )
        yield where, [row[name] for name in columns]


def _json_rows(path: Path, layout: Layout) -> Rows:
    for where, item in json_values(path):
        if not isinstance(item, dict):
            raise InputError(f"{where} is not a whole JSON object. Write each item on one line.")
        try:
            rows = list(layout.flatten(item))
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{where} is not in the task's layout ({error!r}). If it is the benchmark's test "
                "file, which has no answers, test on the dev or validation file."
            ) from error
        for row in rows:
            yield where, {column_name(k): str(cell) for k, cell in row.items() if cell is not None}


def _table_rows(path: Path, layout: Layout) -> Rows:
    if layout == _RECORD:
        raise InputError(f"{path}: ReCoRD's items hold lists. Give them as JSON Lines.")
    lines = read_lines(path)
    header = find_header(lines, lambda names: bool(layout.found_in(names)))
    if header is None and layout == _COLA and any(line.count("\t") >= 3 for line in lines):
        header = _COLA_COLUMNS
    if header is None:
        raise _lacks_columns(str(path), layout)
    return rows_under(header, lines, path)


def _lacks_columns(where: str, layout: Layout) -> InputError:
    forms = "; or ".join(header.replace(" ", ", ") for header in layout.columns)
    return InputError(
        f"{where} lacks one of the columns {forms}. If it is a benchmark's test file, which has "
        "no labels, test on the dev or validation file."
    )
