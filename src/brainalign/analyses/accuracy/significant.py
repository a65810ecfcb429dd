"""Where a study says which channels are significant."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from brainalign.core.feature_set import ModelVariant


@dataclass(frozen=True)
class Significant:
    subjects: Mapping[ModelVariant, Sequence[Path]]  # each subject's folder
    group: Mapping[ModelVariant, Sequence[Path]]  # one folder, where several subjects have maps
