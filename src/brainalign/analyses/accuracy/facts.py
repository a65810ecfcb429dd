"""What planning hands to the figures and the report."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from brainalign.core.feature_set import ModelVariant
from brainalign.datasets.modality import Modality


@dataclass(frozen=True)
class Significant:
    subjects: Mapping[ModelVariant, Sequence[Path]]  # each subject's folder
    group: Mapping[ModelVariant, Sequence[Path]]  # one folder, where several subjects have maps


@dataclass(frozen=True)
class Facts:
    data: str  # follows "We analysed"
    cleaning: Sequence[str]  # sentences, as are the next two
    features: Sequence[str]
    references: Sequence[str]
    searchlight: str
    modality: Modality
    has_vectors: bool  # of a model that follows encoding.components
    has_texts: bool  # which a fold keeps whole
    is_pooled: bool
    is_implanted: bool


def reduction_text(components: int | str | None) -> str:
    if components == "auto":
        return (
            "the vectors were kept whole or reduced to principal components of the training words, "
            "as many as predicted best on the inner folds of all subjects with the same timing "
            "(tables/components.tsv)"
        )
    if components is None:
        return "all dimensions of the vectors were kept"
    return (
        f"the vectors were reduced to at most {components} principal components, fitted on the "
        "training words"
    )
