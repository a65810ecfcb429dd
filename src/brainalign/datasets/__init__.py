"""Data sets. Each kind is a module with `DEFAULTS` for the keys it takes, and `describe`."""

from collections.abc import Mapping
from typing import Any

from brainalign.config.validation import with_defaults_of_kind
from brainalign.datasets import alice, files, simulated
from brainalign.datasets.dataset import Dataset

_KINDS = {"files": files, "alice": alice, "simulated": simulated}


def describe_dataset(given: Mapping[str, Any], folder: str) -> Dataset:
    """Describe the `dataset` section. `folder` takes what is downloaded or simulated."""
    kind = _KINDS[given["kind"]]
    settings = with_defaults_of_kind(["dataset"], given, kind.DEFAULTS)
    dataset: Dataset = kind.describe(settings, folder)
    return dataset
