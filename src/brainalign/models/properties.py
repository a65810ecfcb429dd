"""Simple properties of each word, and numeric columns of the words table."""

import logging
import math
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, chain, islice
from statistics import fmean
from typing import Literal
from unicodedata import normalize

from brainalign.core.errors import InputError
from brainalign.core.keys import DistinctOrNone, Filled, key
from brainalign.core.spelling import listed, suggestion
from brainalign.io.delimited import MISSING, column_name, read_number, refuse_thousands
from brainalign.models.frequency import FREQUENCY_REFERENCE, language_key, zipf_frequencies
from brainalign.models.kind import Contexts, Machine, ModelKind, TextSize
from brainalign.models.text import Embedded, Text

_SENTENCE_END = re.compile(r"^(?!\W*(Mrs?|Ms|Dr|St|Prof|vs|e\.g|i\.e)\.$).*[.!?…。]\W*$")
_OTHER_MARK = re.compile(r"[,;:\u2013\u2014]\W*$|--$")


Property = Literal[
    "rate", "length", "frequency", "position", "sentence_position", "punctuation", "part_of_speech"
]
_TAG_COLUMNS = ("part_of_speech", "upos", "pos_tag", "pos")

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Properties(ModelKind):
    heading = "Word properties and imported features"
    without = ("contexts", "components")
    reads_phrases = True
    methods = "word properties"

    contexts: Contexts = key([1])
    properties: DistinctOrNone[Property] = key(
        [], "A list of word properties.", more="See [their values](models.md#word-properties)."
    )
    columns: DistinctOrNone[str] = key([], "A list of numeric columns of the words table.")
    language: Filled = language_key()
    tag_column: str | None = None  # the words table's, with parts of speech

    def located(self, section: str, columns: Callable[[], Collection[str]]) -> "Properties":
        if not (self.properties or self.columns):
            raise InputError(
                f"{section}.properties is missing. List some, such as [rate, length], "
                "or list columns of the words table under columns."
            )
        found = columns() if "part_of_speech" in self.properties else ()
        tags = next((column for column in _TAG_COLUMNS if column in found), None)
        if self.phrases and "part_of_speech" in self.properties and not tags:
            raise InputError(f"{section}.properties: a trial has no one part_of_speech. Remove it.")
        return replace(self, tag_column=tags)

    def needed_environment(self) -> str:
        needs_tagger = "part_of_speech" in self.properties and not self.tag_column
        return "spacy" if needs_tagger else self.environment

    def context_unit(self) -> str:
        return ""

    def read_columns(self) -> list[str]:
        return [column_name(name) for name in (*self.columns, self.tag_column) if name]

    def embed(self, text: Text, machine: Machine) -> Embedded:
        import numpy as np

        makers: dict[str, Callable[[], Sequence[object]]] = {
            "rate": lambda: [1] * len(text.words),
            "length": lambda: [len(word) for word in text.words],
            "frequency": lambda: self._frequencies(text.words),
            "position": lambda: [index - part.start for part in text.parts() for index in part],
            "sentence_position": lambda: _sentence_positions(text),
            "punctuation": lambda: [
                [bool(mark.search(word)) for mark in (_SENTENCE_END, _OTHER_MARK)]
                for word in text.words
            ],
            "part_of_speech": lambda: _one_hot(_tags(text, self.tag_column)),
        }
        values = [makers[name]() for name in self.properties]
        values += [_filled(column_numbers(text, name), name) for name in self.columns]
        blocks = [
            np.array(of_property, np.float32).reshape(len(text.words), -1) for of_property in values
        ]
        is_rate = [name == "rate" for name in self.properties] + [False] * len(self.columns)
        is_summed = [
            is_summed for is_summed, block in zip(is_rate, blocks, strict=True) for _ in block.T
        ]
        return Embedded({0: np.hstack(blocks)}, is_summed)

    def _frequencies(self, entries: Sequence[str]) -> list[float]:
        """A phrase has the mean of its words'."""
        split = [entry.split() if self.phrases else [entry] for entry in entries]
        values = iter(zipf_frequencies(list(chain(*split)), self.language))
        return [fmean(islice(values, len(words))) for words in split]

    def primer(self, words: Sequence[str]) -> list[str] | None:
        follows_text = "frequency" in self.properties and self.language == "auto"
        return None if follows_text or "part_of_speech" in self.properties else []

    def memory_mb(self, size: TextSize) -> float:
        return 0.002 * size.n_words + 500 * (self.needed_environment() == "spacy")

    def citations(self) -> Sequence[str]:
        return [FREQUENCY_REFERENCE] * ("frequency" in self.properties)

    def methods_details(self) -> list[str]:
        zipf = (
            f"Frequency was on the Zipf scale, from wordfreq's list {self.language} (Speer, 2022)."
        )
        names = [*(name.replace("_", " ") for name in self.properties), *self.columns]
        return [
            f"We used the {'trials' if self.phrases else 'words'}' {listed(names)}.",
            *[zipf] * ("frequency" in self.properties),
            *["A missing value in a column took that column's mean."] * bool(self.columns),
        ]


def _sentence_positions(text: Text) -> list[int]:
    positions: list[int] = []
    for part in text.parts():
        earlier = text.words[part.start : part.stop - 1]
        positions += accumulate(
            earlier, lambda at, word: 0 if _SENTENCE_END.search(word) else at + 1, initial=0
        )
    return positions


def _tags(text: Text, column: str | None) -> Sequence[str]:
    if column is not None:
        tags = text.columns[column]
        if all(read_number(tag) is not None for tag in tags if tag):
            raise InputError(
                f"the column {column} of the words table holds no tags, only numbers or nothing. "
                "Fill it with tags such as NOUN, or rename it so that spaCy tags the words."
            )
        return tags
    from brainalign.models.tagger import tag_words  # Only its own environment has spaCy.

    stories = (text.words[story.start : story.stop] for story in text.story_ranges())
    return [tag for words in stories for tag in tag_words(words)]


def _one_hot(tags: Sequence[str]) -> list[list[bool]]:
    """A word without a tag gets zeros."""
    names = [normalize("NFKC", tag.rstrip(".") or tag).upper() for tag in tags]
    known = [name for name in dict.fromkeys(names) if name]
    return [[value == name for name in known] for value in names]


def _filled(values: list[float], name: str) -> list[float]:
    """The mean is 0 after centring, so such a word adds nothing to a prediction."""
    given = [value for value in values if not math.isnan(value)]
    if len(given) < len(values):
        log.warning(
            "%d of %d words have no value under %s. They get the column's mean.",
            *(len(values) - len(given), len(values), name),
        )
    mean = sum(given) / len(given)
    return [mean if math.isnan(value) else value for value in values]


def column_numbers(text: Text, name: str) -> list[float]:
    """NaN where a cell is empty, or says that its value is missing."""
    if column_name(name) not in text.columns:
        hint = suggestion(name, text.columns) if text.columns else "Add it to dataset.words."
        raise InputError(f"columns: the words table has no further column {name}. {hint}")
    cells, values = text.columns[column_name(name)], []
    refuse_thousands(cells, "dataset.words", name)
    for index, cell in enumerate(cells):
        if (value := read_number(cell)) is None and cell.lower() not in MISSING:
            raise InputError(
                f"dataset.words: word {index + 1}, {text.words[index]!r}, has {cell!r} under "
                f"{name}. Give a number without thousands separators, or leave the cell empty."
            )
        values.append(math.nan if value is None else value)
    if all(map(math.isnan, values)):
        raise InputError(f"dataset.words: no word has a number under {name}.")
    return values
