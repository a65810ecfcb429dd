"""Implanted electrodes: what BIDS says of them, where they lie, and their high-gamma activity."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.errors import InputError
from brainalign.io.delimited import read_place, read_rows
from brainalign.io.recordings.sidecars import read_sidecar, says_mni

_TYPES = ("ecog", "seeg", "dbs", "eeg")  # as both BIDS and MNE name them
_MILLIMETRES = {"m": 1000, "cm": 10, "mm": 1}

log = logging.getLogger(__name__)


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
        {name: kind if kind in _TYPES else "misc" for name, kind in kinds.items()}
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
    harmonics = [
        harmonic for harmonic in np.arange(1, 20) * (mains or 0) if low <= harmonic <= high
    ]
    if harmonics and hasattr(source, "notch_filter"):  # Epochs are too short for one.
        source.notch_filter(harmonics, picks=picks)
    source.filter(low, high, picks=picks).apply_hilbert(picks, envelope=True)


def positions_in_file(info: Any, picks: Sequence[int]) -> tuple[np.ndarray, bool]:
    """(electrodes, 3) in millimetres, with NaN where a place is unknown; whether that is in MNI.

    With fiducials, MNE has moved the places into the frame of the head. They are moved back as
    for fsaverage, which is exact for places that were given in MNI space. Without any, MNE moves
    nothing, and makes up three that lie on one sphere around the origin.
    """
    import mne

    fiff = mne.io.constants.FIFF
    points = np.array([info["chs"][pick]["loc"][:3] for pick in picks])
    points[~points.any(axis=1)] = np.nan
    frames = {info["chs"][pick]["coord_frame"] for pick in picks}
    marks = sorted(
        (point for point in info["dig"] or [] if point["kind"] == fiff.FIFFV_POINT_CARDINAL),
        key=lambda point: point["ident"],
    )
    fiducials = np.nan_to_num([point["r"] for point in marks]).reshape(-1, 3)
    radii = np.linalg.norm(fiducials, axis=1)
    if frames != {fiff.FIFFV_COORD_HEAD} or len(radii) != 3 or np.ptp(radii) < 1e-6:
        return np.asarray(1000 * points), frames == {fiff.FIFFV_MNE_COORD_MNI_TAL}
    folder = Path(mne.__file__).parent / "data/fsaverage"
    to_mni = mne.read_trans(folder / "fsaverage-trans.fif")
    of_template = [
        point["r"] for point in mne.io.read_fiducials(folder / "fsaverage-fiducials.fif")[0]
    ]
    is_in_mni = np.allclose(mne.transforms.apply_trans(to_mni, fiducials), of_template, atol=1e-4)
    return np.asarray(1000 * mne.transforms.apply_trans(to_mni, points)), is_in_mni


def positions_in_table(
    table: Path, system: Path | None, names: Sequence[str]
) -> tuple[np.ndarray, bool]:
    """As `positions_in_file`. system: BIDS's coordsystem.json."""
    stated, rows = read_sidecar(system), read_rows(table, ["name", "x", "y", "z"])
    places = {row["name"]: read_place(where, row, "xyz") for where, row in rows}
    if places.keys().isdisjoint(names):
        raise InputError(f"{table} names no electrode of its recording, such as {names[0]}.")
    points = np.array([places.get(name, [None] * 3) for name in names], float)
    unit = stated.get(
        "iEEGCoordinateUnits", "m" if (np.nan_to_num(points) ** 2 < 1).all() else "mm"
    )
    # Pixels of a photograph are no place in a brain.
    return points * _MILLIMETRES.get(unit, np.nan), says_mni(table, system)
