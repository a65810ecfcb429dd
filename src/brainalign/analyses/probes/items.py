"""Reading a task's files, so that no test sentence is trained on."""

import logging
import random
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from brainalign.analyses.probes.benchmarks import LAYOUTS, read_choices, read_labelled
from brainalign.analyses.probes.conllu import read_trees, read_word_labels
from brainalign.analyses.probes.examples import Example, Examples
from brainalign.analyses.probes.settings import ProbeTask
from brainalign.core.errors import InputError, naming

log = logging.getLogger(__name__)


def read_examples(*, name: str, task: ProbeTask, seed: int, examples: Path) -> None:
    """The task's `train` and `test` are lists of files."""
    with naming(f"probes.tasks.{name}"):
        train, test = (_read(task, files or []) for files in (task.train, task.test))
        tested = {_wording(example) for example in test}
        kept = [example for example in train if _wording(example) not in tested]
        if train and not kept:
            raise InputError("every training sentence is a test sentence too. Test on others.")
        if len(kept) < len(train):
            log.warning(
                "probes.tasks.%s: %d of the %d training sentences are test sentences too, and are "
                "not trained on.",
                *(name, len(train) - len(kept), len(train)),
            )
        if task.n_train and task.n_train < len(kept):
            kept = random.Random(seed).sample(kept, task.n_train)
        if task.kind == "structural":
            _check_trees(kept, test)
        elif train:
            _check_labels(kept, test)
    Examples(kept, test).save(examples)


def _read(task: ProbeTask, files: Sequence[str]) -> list[Example]:
    reader: Callable[[Path], list[Example]] = read_choices
    if task.kind == "word_label":
        reader = partial(read_word_labels, column=task.column or "upos")
    elif task.kind == "structural":
        reader = read_trees
    elif task.task:
        reader = partial(read_labelled, layout=LAYOUTS[task.kind][task.task])
    examples = []
    for file in files:
        if not (in_file := reader(Path(file))):
            raise InputError(f"{file} holds no sentences.")
        examples += in_file
    return examples


def _wording(example: Example) -> tuple[str, ...]:
    return tuple(" ".join(words).casefold() for words in example.texts)


def _check_trees(train: Sequence[Example], test: Sequence[Example]) -> None:
    for part, examples in (("train", train), ("test", test)):
        if not any(
            example.label[at] in (example.marked or ())
            for example in examples
            for at in example.marked or ()
        ):
            raise InputError(f"no sentence under {part} has two words that depend on each other.")


def _check_labels(train: Sequence[Example], test: Sequence[Example]) -> None:
    is_by_word = isinstance(train[0].label, list)
    trained, tested = (
        {label for example in part for label in (example.label if is_by_word else [example.label])}
        for part in (train, test)
    )
    if len(trained) < 2:
        raise InputError("all training labels are the same, so there is nothing to learn.")
    # A rare label of a word may well be new, but a new class of sentences is another spelling.
    is_new = trained.isdisjoint(tested) if is_by_word else not tested <= trained
    if is_new and not isinstance(train[0].label, float):
        raise InputError(
            f"the test label {min(tested - trained)} is not among the training labels. "
            "Spell the labels alike in both files."
        )
