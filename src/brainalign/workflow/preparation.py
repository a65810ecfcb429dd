"""What the step that prepares a subject is told."""

from dataclasses import asdict
from typing import Any

from brainalign.datasets.dataset import Dataset


def fmri_settings(dataset: Dataset, name: str) -> dict[str, Any]:
    subject, settings = dataset.subjects[name], dataset.settings
    return {
        "runs": subject.runs,
        "hemispheres": list(subject.hemispheres),
        "companions": subject.companions,
        "timing": asdict(subject.timing),
        "reading": {
            key: settings[key] for key in ("variable", "mask_order", "smoothing") if key in settings
        },
        "detrend": settings.get("detrend", False),
        "confounds": settings.get("confounds"),
    }


def meg_settings(dataset: Dataset, name: str) -> dict[str, Any]:
    subject, keys = dataset.subjects[name], ("window", "bin", "variable", "sensors", "sensor_types")
    return {
        "files": [run[0] for run in subject.runs],
        "word_files": subject.words,
        "word_format": dataset.word_format,
        "timing": asdict(subject.timing),
        **{key: dataset.settings.get(key) for key in keys},
    }
