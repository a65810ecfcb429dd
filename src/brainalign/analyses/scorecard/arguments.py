"""What planning hands to the scorecard's job. Each list of folders has one for each subject."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple


class Entry(NamedTuple):
    model: str
    family: str
    designs: Sequence[Path]  # of the chosen layers, as are the scores
    scores: Sequence[Path]
    description: Path | None
    tuning_record: str | None  # beside its adapters, though only ours have one
    twin: Sequence[Path] = ()


class Rival(NamedTuple):
    name: str
    scores: Sequence[Path]
