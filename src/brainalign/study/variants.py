"""Running a test on the base network and on each altered one.

So that a new variant or item computes only itself, and a stopped job resumes, each result is kept
in a store, named by a hash of all that it depends on.
"""

import hashlib
import json
import logging
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.core.keys import Count, Distinct, DistinctOrNone, key
from brainalign.models.huggingface import HuggingFace
from brainalign.models.layers import Uniform
from brainalign.models.networks.description import as_described

BASE_VARIANT = "base"

Arrays = Mapping[str, Any]

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class VariantKeys:
    uniform_attention: Literal["all", "own"] | DistinctOrNone[Count] = key(
        "own",
        "`all`, `none`, or a list of layers from 1. Each gives a variant with that layer's "
        "attention made uniform. `own` takes those of the model.",
    )


@dataclass(frozen=True, kw_only=True)
class ModelKeys(VariantKeys):
    model: str | Distinct[str] | None = key(
        None,
        "The name, under `models`, of the model to test, or a list of such names.",
        unset="the only one of kind `huggingface`",
    )


@dataclass(frozen=True)
class Tested:
    model: HuggingFace
    uniform: Uniform
    description: Path
    selection: Path  # of the layers to alter
    store: str


class Variants:
    """Made before a job imports the hub's libraries, which it may keep offline."""

    def __init__(
        self, tested: Tested, device: str, threads: int, digest: Callable[[Any], str]
    ) -> None:
        model = as_described(tested.model, tested.description)
        import torch
        import transformers

        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        self.checkpoint, self.device = model.checkpoint(), resolve_device(device)
        self.altered: list[int] = [0, *json.loads(tested.selection.read_text())]  # 0 is the base.
        self._tested, self._digest = tested, digest
        self._stamp = digest([model, str(torch.__version__), transformers.__version__])

    def results(
        self, what: str, items: Any, compute: Callable[[list[int]], Iterable[Arrays]]
    ) -> list[Arrays]:
        """Those of each variant. `compute` gets the altered layers whose results are not stored.

        what: names the work in the log. items: all else that the results depend on, as for JSON.
        """
        from brainalign.io.npz import save_arrays

        stamp, files, found = self._digest([self._stamp, json.dumps(items)]), {}, {}
        for layer in self.altered:
            name = self._digest([stamp, layer and [layer, self._tested.uniform]])
            files[layer] = Path(self._tested.store, f"{name}.npz")
            with suppress(OSError, InputError):
                found[layer] = _vouched(files[layer])
        if stale := [layer for layer in self.altered if not found.get(layer)]:
            log.info("%s through %s on %s", what, ", ".join(map(variant_name, stale)), self.device)
            for layer, arrays in zip(stale, compute(stale), strict=True):
                save_arrays(files[layer], **arrays, checksum=_checksum(files[layer], arrays))
                found[layer] = _vouched(files[layer])
        return [found[layer] for layer in self.altered]


def _vouched(file: Path) -> Arrays:
    """Empty unless these are the very arrays that were stored under this name."""
    from brainalign.io.npz import load_arrays

    arrays = load_arrays(file)
    return arrays if str(arrays.pop("checksum", "")) == _checksum(file, arrays) else {}


def _checksum(file: Path, arrays: Arrays) -> str:
    import numpy as np

    content = {
        name: np.asarray(arrays[name]).tolist() for name in arrays if arrays[name] is not None
    }
    return hashlib.sha256(json.dumps([file.name, content], sort_keys=True).encode()).hexdigest()


def variant_name(altered_layer: int) -> str:
    return f"uniform_{altered_layer}" if altered_layer else BASE_VARIANT
