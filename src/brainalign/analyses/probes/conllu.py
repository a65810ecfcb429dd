"""Sentences of a treebank in CoNLL-U."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from brainalign.analyses.probes.examples import Example
from brainalign.core.errors import InputError
from brainalign.io.delimited import read_lines

_COLUMNS = ("id", "form", "lemma", "upos", "xpos", "feats", "head", "deprel", "deps", "misc")
_NO_WORD = re.compile(r"#|\d+[-.]\d+\t")  # a comment, a contraction of words, or an elided word

_Words = list[dict[str, str]]


def read_word_labels(path: Path, column: str) -> list[Example]:
    examples = []
    for where, words in _sentences(path):
        labels = [word[column] for word in words]
        if column != "feats" and "_" in labels:  # Many words have no features.
            raise InputError(f"{where} lacks a label under {column}. Choose another column.")
        examples.append(Example([[word["form"] for word in words]], labels))
    return examples


def read_trees(path: Path) -> list[Example]:
    """A word's label is the index of its head, and -1 for the root."""
    examples = []
    for where, words in _sentences(path):
        heads = [int(word["head"]) - 1 if word["head"].isdecimal() else -2 for word in words]
        reached, n_before = {-1}, 0
        while len(reached) > n_before:
            n_before = len(reached)
            reached |= {at for at, head in enumerate(heads) if head in reached}
        if heads.count(-1) != 1 or len(reached) <= len(words):
            raise InputError(f"{where} is no tree. Every word's head must lead to one root.")
        scored = [at for at, word in enumerate(words) if word["upos"] != "PUNCT"]
        examples.append(Example([[word["form"] for word in words]], heads, scored))
    return examples


def _sentences(path: Path) -> Iterator[tuple[str, _Words]]:
    numbered = enumerate(read_lines(path), 1)
    for _, block in groupby(numbered, key=lambda line: bool(line[1].strip())):
        lines = [line for line in block if line[1].strip() and not _NO_WORD.match(line[1].lstrip())]
        words = []
        for count, (number, line) in enumerate(lines, 1):
            cells = [cell.strip() for cell in line.strip().split("\t")]
            if len(cells) != len(_COLUMNS) or not all(cells[:-1]) or cells[0] != str(count):
                raise InputError(
                    f"{path}, line {number} is not word {count} of a sentence in CoNLL-U. A word "
                    "has ten cells with tabs between them, and an empty line ends a sentence."
                )
            words.append(dict(zip(_COLUMNS, cells, strict=True)))
        if words:
            yield f"{path}: the sentence from line {lines[0][0]}", words
