"""Simulated readers of the same story, in MEG."""

from collections.abc import Mapping
from typing import Any

from brainalign.datasets import simulated
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.simulated import subject_names
from brainalign.simulate.story import story_parts
from brainalign.timing import Timing

DEFAULTS: dict[str, Any] = {"subjects": simulated.DEFAULTS["subjects"], "seed": 0}

_RECORDED = {"window": [0, 0.5], "bin": 0.025, "sensors": "neuromag306", "sensor_types": []}


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    timing = Timing(tr=1, runs=[len(part) for part in story_parts()])
    subjects = {
        name: Subject([[f"{folder}/recordings/{name}.npy"]], [f"{folder}/words.tsv"], timing)
        for name in subject_names(settings)
    }
    return Dataset({**settings, **_RECORDED}, subjects, tag_column="pos")
