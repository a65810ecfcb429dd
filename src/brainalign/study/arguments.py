"""What planning hands to the jobs that need more than a few values."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from brainalign.encoding.settings import Penalties, Reduction, Search
from brainalign.models.huggingface import HuggingFace
from brainalign.models.kind import ModelKind
from brainalign.models.layers import LayerRequest

MOST_WORDS_AT_ALL_LAYERS = 20_000  # Of a longer text, only the layers in use are stored.


@dataclass(frozen=True)
class Fitted:
    """One subject whose fits are scored."""

    recording: Path
    layout: Path
    passages: Path
    folder: Path  # of the stored fits, or with `search` of the designs that are yet to be fitted
    search: Search | None


@dataclass(frozen=True)
class SelectorInputs:
    """What a `ComponentSelector` chooses the number of components, or a layer, by."""

    recordings: Sequence[Path]
    penalties: Penalties


class EncoderPart(NamedTuple):
    features: Path
    designs: Path
    layer: int
    reduction: Reduction
    selector_inputs: SelectorInputs | None


@dataclass(frozen=True)
class EncoderInputs:
    """All that one subject's `FittedEncoder` is made from."""

    recording: Path
    alignment: Path
    parts: Sequence[EncoderPart]
    method: str | None  # of a joined model
    is_residual: bool  # The later parts are then taken out of the first.
    search: Search
    boundary: str
    samples_are_words: bool


@dataclass(frozen=True)
class Prepared:
    subjects: Sequence[str]
    layouts: Sequence[Path]
    recordings: Sequence[Path]
    dataset: str


@dataclass(frozen=True)
class Group(Prepared):
    """What a summary over subjects reads beside its results."""

    regions: Path


@dataclass(frozen=True)
class RunStarts:
    """Where the later runs of a words file start, for a model that restarts with each."""

    file: int  # its number among the study's words files
    starts: Sequence[float]
    is_in_words: bool


@dataclass(frozen=True)
class TunedNetwork:
    """A layer of an untuned network, and the words as it reads them."""

    model: HuggingFace
    description: Path
    layer: int
    context: int | str
    words: Path
    run_starts: Sequence[RunStarts]
    alignments: Sequence[Path]  # of all timelines, with those that are tuned on first
    reduction: Reduction


class Companion(NamedTuple):
    """One model at one attention, among those that are embedded in the same pass."""

    model: ModelKind
    layers: LayerRequest | None  # those to keep of a long text. None is all.
    spares: str
