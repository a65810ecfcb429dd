"""Implanted electrodes: what BIDS says of them, where they lie, and their high-gamma activity."""

import json
import logging
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.errors import InputError
from brainalign.io.delimited import read_place, read_rows, read_text

_TYPES = ("ecog", "seeg", "dbs", "eeg")  # as both BIDS and MNE name them
_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1}
_LIKE_MNI = re.compile(r"mni|icbm|ixi549|fsaverage", re.IGNORECASE)

log = logging.getLogger(__name__)


def read_sidecar(path: Path | None) -> dict[str, Any]:
    try:
        return dict(json.loads(read_text(path))) if path else {}
    except (ValueError, TypeError) as error:
        raise InputError(f"{path} is no valid sidecar ({error}). Correct it.") from error


def electrode_names(table: Path) -> list[str]:
    return [row["name"] for _, row in read_rows(table, ["name"])]


def apply_channel_table(source: Any, table: Path) -> None:
    """EDF and BrainVision files hold neither the channels' types nor which are bad."""
    rows = {row["name"]: row for _, row in read_rows(table, ["name", "type"])}
    if unlisted := [name for name in source.ch_names if name not in rows]:
        if len(unlisted) == len(source.ch_names):
            raise InputError(f"{table} names no channel of its recording, such as {unlisted[0]}.")
        log.warning("%s lacks the channels %s, which are left out.", table, ", ".join(unlisted))
    kinds = {name: rows.get(name, {}).get("type", "").lower() for name in source.ch_names}
    source.set_channel_types(
        {name: own if own in _TYPES else "misc" for name, own in kinds.items()}
    )
    bad = [name for name in kinds if rows.get(name, {}).get("status", "").lower() == "bad"]
    source.info["bads"] = list(dict.fromkeys([*source.info["bads"], *bad]))


def take_high_gamma(
    source: Any, picks: Sequence[int], band: Sequence[float], mains: float | None, path: Path
) -> None:
    """In place: the envelope of the band, without the harmonics of the mains if they are known."""
    low, high = max(band[0], source.info["highpass"]), min(band[1], source.info["lowpass"])
    if (low, high) != tuple(band) or 2 * high >= source.info["sfreq"]:
        raise InputError(
            f"dataset.high_gamma: {path} holds {source.info['highpass']:g} to "
            f"{source.info['lowpass']:g} Hz, which does not cover {band[0]:g} to {band[1]:g} Hz. "
            "Choose a narrower band, or remove the key if the file holds the power already."
        )
    source.load_data()
    mains = mains or source.info["line_freq"]
    harmonics = [own for own in np.arange(1, 20) * (mains or 0) if low <= own <= high]
    if harmonics and hasattr(source, "notch_filter"):  # Epochs are too short for one.
        source.notch_filter(harmonics, picks=picks)
    source.filter(low, high, picks=picks).apply_hilbert(picks, envelope=True)


def positions_in_file(info: Any, picks: Sequence[int]) -> np.ndarray:
    """(electrodes, 3) in millimetres, with NaN where a place is unknown.

    With fiducials, MNE has moved the places into the frame of the head. They are moved back as
    for fsaverage, which is exact for places that were given in MNI space.
    """
    import mne

    points = np.array([info["chs"][pick]["loc"][:3] for pick in picks])
    points[~points.any(axis=1)] = np.nan
    cardinal = mne.io.constants.FIFF.FIFFV_POINT_CARDINAL
    if any(own["kind"] == cardinal and np.nan_to_num(own["r"]).any() for own in info["dig"] or []):
        to_mni = mne.read_trans(Path(mne.__file__).parent / "data/fsaverage/fsaverage-trans.fif")
        points = mne.transforms.apply_trans(to_mni, points)
    return np.asarray(1000 * points)


def positions_in_table(
    table: Path, system: Path | None, names: Sequence[str]
) -> tuple[np.ndarray, bool]:
    """As `positions_in_file`, and whether they are said to be in MNI space.

    system: BIDS's coordsystem.json.
    """
    stated, rows = read_sidecar(system), read_rows(table, ["name", "x", "y", "z"])
    places = {row["name"]: read_place(where, row, "xyz") for where, row in rows}
    if places.keys().isdisjoint(names):
        raise InputError(f"{table} names no electrode of its recording, such as {names[0]}.")
    points = np.array([places.get(name, [None] * 3) for name in names], float)
    unit = stated.get(
        "iEEGCoordinateUnits", "m" if (np.nan_to_num(points) ** 2 < 1).all() else "mm"
    )
    space = stated.get("iEEGCoordinateSystem", table.name.partition("_space-")[2])
    # Pixels of a photograph are no place in a brain.
    return points * _MILLIMETRES.get(unit, np.nan), bool(_LIKE_MNI.match(str(space)))
