"""The files that go with a scan in BIDS, and what they state."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.io.delimited import read_text

_SIDECARS = ("_bold.json", "_bold.dtseries.json")


def entities_of(path: Path) -> dict[str, str]:
    """As in sub-01_task-read_bold.nii. fMRIPrep may drop a run's leading zeros."""
    *parts, last = path.name.split("_")
    if last.startswith("hemi-"):  # Early releases of fMRIPrep end a surface's name with it.
        parts.append(last.partition(".")[0])
    pairs = (part.partition("-") for part in parts)
    return {key: value.lstrip("0") if key == "run" else value for key, _, value in pairs}


def applying_to(scan: Path, roots: Sequence[Path], endings: tuple[str, ...]) -> list[Path]:
    """BIDS's inheritance: the files at or above the scan with no other entities, nearest first."""
    of_scan, below = entities_of(scan), scan.relative_to(roots[0]).parents
    found = []
    for folder in (root / part for root in roots for part in below):
        fitting = []
        for path in sorted(folder.glob("*")):
            entities = entities_of(path)
            if not path.name.endswith(_SIDECARS):
                entities.pop("desc", None)  # It is part of the ending.
            is_in_space = "mask" not in endings[0] or entities.get("space") == of_scan.get("space")
            if (
                f"_{path.name}".endswith(endings)
                and entities.items() <= of_scan.items()
                and is_in_space
            ):
                fitting.append(path)
        found += sorted(fitting, key=lambda path: -len(entities_of(path)))
    return found


def repetition_time(
    scans: Sequence[Path], roots: Sequence[Path], configured: float | None
) -> float:
    first = configured
    for scan in scans:
        given = ((file, _stated_tr(file)) for file in _sidecars(scan, roots))
        file, tr = next(((file, tr) for file, tr in given if tr), (scan, configured))
        if tr is None:
            raise InputError(f"{scan} has no sidecar with its RepetitionTime. Set dataset.tr.")
        if first is not None and abs(tr - first) > 1e-3 * first:
            other = "dataset.tr" if configured else scans[0]
            raise InputError(
                f"{file} gives a TR of {tr:g} s, but {other} {first:g} s. A subject has one TR: "
                "correct the wrong one, or analyse these runs apart."
            )
        first = first or tr
    return first or 0


def stated(scan: Path, roots: Sequence[Path], field: str) -> Any:
    """What the nearest sidecar that has the field says, or None."""
    return next(filter(None, (_field(file, field) for file in _sidecars(scan, roots))), None)


def _sidecars(scan: Path, roots: Sequence[Path]) -> list[Path]:
    """DataLad leaves a dangling link for one that it has not fetched."""
    return list(filter(Path.is_file, applying_to(scan, roots, _SIDECARS)))


def _field(sidecar: Path, name: str) -> Any:
    try:
        return json.loads(read_text(sidecar)).get(name)
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"{sidecar} is no valid sidecar ({error}). Correct it.") from error


def _stated_tr(sidecar: Path) -> float | None:
    given = _field(sidecar, "RepetitionTime")
    try:
        tr = None if given is None else float(given)
    except (ValueError, TypeError) as error:
        raise InputError(f"{sidecar} is no valid sidecar ({error}). Correct it.") from error
    if tr is not None and not 0 < tr < 100:
        raise InputError(f"{sidecar}: RepetitionTime is {tr:g}. BIDS gives it in seconds.")
    return tr
