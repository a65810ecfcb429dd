"""A guard for results whose history Snakemake does not have.

Snakemake sees a changed setting by comparing with its records in `.snakemake`. Without them
(deleted, or the results came from elsewhere) it would pass old results off as a new config's.
"""

import hashlib
import sys
import uuid
from pathlib import Path


class History:
    """Each run leaves its mark with the results and in `.snakemake`; the two must agree."""

    def __init__(self, output: str) -> None:
        folder = Path(".snakemake", "brainalign", hashlib.sha256(output.encode()).hexdigest()[:16])
        self._output = output
        self._marks = (Path(output, "cache", "last_run"), folder / "last_run")
        # An input of the first jobs, so that renewing it makes every result out of date.
        self.start = str(folder / "history")

    def restart_if_lost(self) -> None:
        with_results, with_snakemake = (
            path.read_text() if path.exists() else None for path in self._marks
        )
        if with_results != with_snakemake or not Path(self.start).exists():
            _write(Path(self.start), uuid.uuid4().hex)
            if with_results is not None:
                print(
                    f"warning: .snakemake has no record of the last run in {self._output}, "
                    "so everything in it counts as out of date.",
                    file=sys.stderr,
                )

    def record_run(self) -> None:
        mark = uuid.uuid4().hex
        for path in self._marks:
            _write(path, mark)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
