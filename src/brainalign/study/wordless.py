"""A study with neither words nor sound, whose imported features stand in for its stimulus."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from brainalign.datasets.dataset import Dataset, DatasetKind
from brainalign.datasets.files import Files
from brainalign.datasets.meg import Meg
from brainalign.models.imported import Imported
from brainalign.models.model import Model


def describe(settings: DatasetKind, folder: str, models: Mapping[str, Any]) -> Dataset:
    """models: as the config gives them."""
    if not (isinstance(settings, Files | Meg) and _lacks_stimulus(settings)):
        return settings.describe(folder)
    for name, keys in models.items():
        model = Model.of(name, keys, tuple).settings if keys.get("kind") == "imported" else None
        if isinstance(model, Imported) and model.rows != "words":
            pattern = next(file for by_layer in model.files.values() for file in by_layer.values())
            rate = 1 / settings.timing().tr if model.rows == "samples" else model.rows
            return _with_frames(replace(settings, words=str(pattern)).describe(folder), float(rate))
    return settings.describe(folder)


def _lacks_stimulus(settings: Files | Meg) -> bool:
    """A preset or a BIDS folder brings its own words, and epochs cannot do without."""
    has_own = settings.words or settings.audio or getattr(settings, "folder", None)
    return not (has_own or settings.title or settings.used_modality().samples_are_words)


def _with_frames(dataset: Dataset, rate: float) -> Dataset:
    # Frames tell nothing of a file's clock.
    subjects = {
        name: replace(
            subject, companions={k: v for k, v in subject.companions.items() if k != "words"}
        )
        for name, subject in dataset.subjects.items()
    }
    how = replace(dataset.word_format, frame_rate=rate)
    return replace(dataset, subjects=subjects, word_format=how)
