"""Data sets. Each kind is a module with `DEFAULTS` for the keys it takes, and `describe`."""

from collections.abc import Mapping
from typing import Any

from brainalign.config.validation import describe as describe_key
from brainalign.datasets import alice, files, simulated
from brainalign.datasets.dataset import REQUIRED, Dataset
from brainalign.errors import InputError

_KINDS = {"files": files, "alice": alice, "simulated": simulated}


def describe_dataset(given: Mapping[str, Any], folder: str) -> Dataset:
    """Describe the `dataset` section. `folder` takes what is downloaded or simulated."""
    kind = _KINDS[given["kind"]]
    settings = {**kind.DEFAULTS, **given}
    for key, value in settings.items():
        if key != "kind" and key not in kind.DEFAULTS:
            raise InputError(
                f"dataset.{key} does not apply to kind {given['kind']}. "
                f"Use one of: {', '.join(kind.DEFAULTS)}."
            )
        if value is REQUIRED:
            hint = describe_key(["dataset", key])
            raise InputError(f"dataset.{key} is missing. Add it: {hint}")
    dataset: Dataset = kind.describe(settings, folder)
    return dataset
