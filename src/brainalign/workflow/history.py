"""A guard for results whose history Snakemake no longer has.

Snakemake sees a changed setting by comparing with its records in `.snakemake`. Without them
(deleted, or the results were moved) it would pass old results off as those of a new config.
"""

import hashlib
import json
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from brainalign.errors import InputError


class History:
    """The config of the last run, kept with the results and, as a receipt, in `.snakemake`."""

    def __init__(self, output: str, config: Mapping[str, Any], recomputes_all: bool) -> None:
        self._output = output
        self._record = Path(output, "cache", "last_run.json")
        self._receipt = Path(".snakemake/brainalign", hashlib.sha256(output.encode()).hexdigest())
        self._config = {key: config[key] for key in config.keys() - {"output", "device"}}
        self._last = _read(self._record)
        self._is_known = recomputes_all or self._last in (None, _read(self._receipt))

    def check(self) -> None:
        if not self._is_known and self._last["config"] != self._config:
            raise InputError(
                f"output: {self._output} was computed with another config, and the .snakemake "
                "folder here has no record of that run, so what is out of date cannot be told. "
                "Choose another output, or add --forceall to compute everything again."
            )

    def record_run(self) -> None:
        if self._is_known:
            run = json.dumps({"run": uuid.uuid4().hex, "config": self._config}, sort_keys=True)
            for path in (self._record, self._receipt):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(run + "\n")


def _read(path: Path) -> Any:
    try:
        return json.loads(path.read_text())
    except (FileNotFoundError, ValueError):
        return None
