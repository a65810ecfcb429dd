"""A task's labelled sentences, whichever file they came from."""

import json
from pathlib import Path
from typing import Any, NamedTuple

EXAMPLES_AT_ONCE = 500  # whose words are embedded, before each sentence becomes one vector


class Example(NamedTuple):
    # One sentence, a pair, or a start and its endings. Each is a list of words.
    texts: list[list[str]]
    label: Any  # a name, a number, or a list with one for each word
    # For a tree, the words that are no punctuation. For a pair, the word meant in each, if any.
    marked: list[int] | None = None
    question: str = ""  # shared by the pairs that are the answers to one question
    overlap: float = 0  # in ReCoRD, the F1 of this answer's words against a right answer's


class Examples(NamedTuple):
    train: list[Example]
    test: list[Example]

    def save(self, path: Path) -> None:
        path.write_text(json.dumps(self))

    @classmethod
    def load(cls, path: Path) -> "Examples":
        return cls(*([Example(*row) for row in part] for part in json.loads(path.read_text())))
