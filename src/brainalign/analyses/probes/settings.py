"""The section `probes`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from brainalign.core.keys import REQUIRED, Count, Distinct, Filled, Name, Natural, key, limits
from brainalign.study.variants import ModelKeys

# Those that a kind takes beside `kind` and `test`
TASK_KEYS = {
    "word_label": ("train", "n_train", "column"),
    "structural": ("train", "n_train"),
    "glue": ("train", "n_train", "task"),
    "superglue": ("train", "n_train", "task"),
    "swag": (),
}


@dataclass(frozen=True, kw_only=True)
class ProbeTask:
    kind: Literal["word_label", "structural", "glue", "superglue", "swag"] = key(
        REQUIRED, "What is asked of the network, and the layout of the files."
    )
    test: Filled | Distinct[Filled] | None = key(
        None,
        "The file of labelled sentences to test on, or a list of such files.",
        more="Without `train` and `test`, the English Web Treebank or CoLA is downloaded.",
        unset="required",
    )
    train: Filled | Distinct[Filled] | None = key(
        None, "The file to train on, or a list of files.", unset="required"
    )
    n_train: Count | None = key(
        None, "Train on a sample of so many sentences or pairs.", unset="all"
    )
    column: Literal["upos", "xpos", "feats", "deprel"] | None = key(
        None, "The column of CoNLL-U that holds the label.", unset="`upos`"
    )
    task: str | None = key(
        None,
        "The benchmark's name for the task, such as `cola`.",
        more="[Sentence labels](knowledge.md#sentence-labels) lists them.",
        unset="required",
    )


@dataclass(frozen=True, kw_only=True)
class Probes(ModelKeys):
    tasks: Annotated[dict[Name, ProbeTask], limits(minProperties=1)] = key(
        REQUIRED, "The tasks, each under a name of your choice."
    )
    seed: Natural = key(0, "Seeds the samples, the control task and the structural probe.")


@dataclass(frozen=True, kw_only=True)
class Keys:
    probes: Probes | None = key(
        None,
        "Tests of what a simple model can read from each frozen layer.",
        more="See [Probes](knowledge.md#probes).",
    )
