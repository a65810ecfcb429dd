"""What every kind of model declares."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Literal, TypeVar

from brainalign.core.keys import REQUIRED, Count, Distinct, DistinctOrNone, Natural, key
from brainalign.models.text import Embedded, Text

Layers = Literal["all"] | Distinct[Natural]
AlteredLayers = Literal["all"] | DistinctOrNone[Count]
Contexts = Distinct[Literal["full"] | Count]
Kind = TypeVar("Kind", bound="ModelKind")


@dataclass(frozen=True)
class Machine:
    """Where a model runs: its `device` and number of `threads`. Neither may change the vectors."""

    device: str = "cpu"
    threads: int = 1
    notebook: Path | None = None  # a folder that lasts as long as the study's results
    deepest_layer: int | None = None  # Those above it will be dropped, so they need not be made.


@dataclass(frozen=True)
class TextSize:
    n_words: int
    n_distinct: int


@dataclass(frozen=True, kw_only=True)
class ModelKind:
    """A kind of model. Its fields are its keys in the config, and `embed` does its work."""

    heading: ClassVar[str] = "Features, layers and contexts"
    environment: ClassVar[str] = "analysis"  # a file of envs/, or the path of a conda recipe
    own_layers: ClassVar[Sequence[int] | None] = (0,)  # None where a network's depth tells
    first_layer: ClassVar[int] = 0  # of such a network
    without: ClassVar[Sequence[str]] = ()  # keys of its base class that it does not take
    # A slow kind is given only the passages that it has not embedded before. Its dimensions must
    # then mean the same in every text.
    is_slow: ClassVar[bool] = False
    takes_full_context: ClassVar[bool] = False
    has_vectors: ClassVar[bool] = True  # If not, it is made from the designs of other models.
    reads_phrases: ClassVar[bool] = False  # whether an entry of its text may hold several words
    can_use_gpu: ClassVar[bool] = False
    table: ClassVar[str | None] = None  # the one that its `summary` is a row of
    methods: ClassVar[str] = "features of the words"  # for the report; it may name keys in braces
    references: ClassVar[Sequence[str]] = ()

    layers: Layers = key(
        "all", "`all`, or a list. 0 is the word embedding, and layer l the output of block l."
    )
    contexts: Contexts = key(
        [1, 10],
        "A list of window lengths in words, the word itself included, or for speech in seconds. "
        "A causal model also takes `full`.",
        unset="those found",
    )
    restart_each_run: bool = key(False, "`true` keeps a run's words out of the next run's context.")
    components: Literal["inherit", "auto"] | Count | None = key(
        "inherit",
        "As `encoding.components`, for this model alone. `inherit` takes that key's value.",
    )
    phrases: bool = key(
        False,
        "`true` takes each entry as a sentence, and counts contexts in those. A data set of trials "
        "sets it.",
        more="A kind that reads single words then gives the mean of their vectors.",
    )

    def embed(self, text: Text, machine: Machine) -> Embedded:
        """Make the vectors. Each word's row must come from that word's window alone."""
        raise NotImplementedError

    def reads(self) -> str:
        """What its features follow: `words`, `audio`, or `files` that go with the runs."""
        return "words"

    def context_unit(self) -> str:
        """Empty where a context means nothing."""
        return "trial" if self.phrases else "word"

    def shared_pass(self, context: int | str) -> object:
        """Models for which this is equal and not None are given to `embed_with` together."""
        return None

    def embed_with(self, others: Sequence[Any], text: Text, machine: Machine) -> list[Embedded]:
        """Its own vectors, and then those of the others."""
        return [model.embed(text, machine) for model in (self, *others)]

    def located(self: Kind, section: str, columns: Callable[[], Collection[str]]) -> Kind:
        """With its files found and its keys checked against each other.

        section: its place in the config, for messages. columns: reads those of the words table.
        """
        return self

    def narrowed(self: Kind, attention: str, context: int | str) -> Kind:
        """Without the keys on which these vectors do not depend, so that they rerun nothing."""
        return replace(self, layers="all", contexts=[], components="inherit")

    def primer(self, words: Sequence[str]) -> list[str] | None:
        """Words to embed before a new text, so that its dimensions mean what they did in a study
        of these words. None if a new text cannot get such dimensions."""
        return [] if self.is_slow else None

    def known_layers(self) -> Sequence[int] | None:
        return self.own_layers

    def relative_depths(self) -> Sequence[float]:
        """Where these name its layers."""
        return ()

    def needed_environment(self) -> str:
        return self.environment

    def read_columns(self) -> list[str]:
        """Those of the words table."""
        return []

    def altered_layers(self) -> AlteredLayers:
        """Those that are also scored with uniform attention."""
        return []

    def memory_mb(self, size: TextSize) -> float:
        """The memory that `embed` needs. The default suits some thousands of dimensions."""
        return size.n_words * 0.05

    def summary(self, words: Sequence[str], notes: Mapping[str, Any]) -> dict[str, Any]:
        """From the notes that `embed` gave."""
        return {}

    def citations(self) -> Sequence[str]:
        return self.references

    def methods_details(self) -> list[str]:
        """Further sentences for the report's methods."""
        return []


def source_key() -> Any:
    return key(
        REQUIRED,
        "A name on Hugging Face, such as `google-bert/bert-base-uncased`, or the "
        "model's folder or files.",
        more="[Each kind](models.md) has its own form.",
    )
