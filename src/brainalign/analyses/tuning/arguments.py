"""What planning hands to the jobs."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from brainalign.core.feature_set import FeatureSet
from brainalign.models.tuned import Tuned

Scored = tuple[Path, dict[str, Path]]  # the items, and each network's scores


class Compared(NamedTuple):
    features: FeatureSet
    untuned: FeatureSet
    controls: Mapping[str, str]  # the model for each target
    subjects: Sequence[str]  # whom it is tuned on
    tuning: Tuned
    adapters: Path


class Tests(NamedTuple):
    perplexity: dict[str, Path]  # by network
    pairs: dict[str, Scored]  # by the set's name
    suites: Scored | None
