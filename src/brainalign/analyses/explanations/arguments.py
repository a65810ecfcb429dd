"""What planning hands to the jobs."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from brainalign.models.kind import ModelKind

GROUP = ""  # in place of a subject


class Targets(NamedTuple):
    """What is explained: each is the mean of some channels."""

    folder: Path  # of the study's regions
    regions: Sequence[str] | None
    channels: Sequence[int]


class Corpus(NamedTuple):
    """The user's phrases, and what embeds them."""

    file: str
    model: ModelKind
    description: Path | None
    context: int | str
