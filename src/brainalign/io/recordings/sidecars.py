"""What BIDS says of implanted electrodes, as far as planning needs it."""

import json
import re
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.io.delimited import read_text

_LIKE_MNI = re.compile(r"mni|icbm|ixi549|fsaverage", re.IGNORECASE)


def read_sidecar(path: Path | None) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path))) if path else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is no valid sidecar ({error}). Correct it.") from error


def is_like_mni(space: str) -> bool:
    return bool(_LIKE_MNI.match(space))


def says_mni(table: Path, system: Path | None) -> bool:
    """Of BIDS's electrodes.tsv, by its coordsystem.json or else by its name."""
    space = read_sidecar(system).get("iEEGCoordinateSystem", "Other")
    return is_like_mni(table.name.partition("_space-")[2] if space == "Other" else str(space))
