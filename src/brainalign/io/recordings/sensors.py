"""MEG and EEG sensors: which share a location, and where it lies as seen from above."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.spelling import suggestion
from brainalign.io.delimited import read_place, read_rows

NEUROMAG = "neuromag306"


class Sensors(NamedTuple):
    names: list[str]
    places: np.ndarray  # (sensors, 2): right and front, with the head's outline at radius 1
    positions: np.ndarray | None = None  # (sensors, 3) in millimetres, of implanted electrodes
    is_in_mni: bool = False  # as their file says

    @property
    def locations(self) -> list[str]:
        """Sensors in one place are one location, under the lowest of their names."""
        keys = [
            tuple(place.round(3)) if np.isfinite(place).all() else name
            for name, place in zip(self.names, self.places, strict=True)
        ]
        lowest = dict(sorted(zip(keys, self.names, strict=True), key=lambda x: x[1], reverse=True))
        return [lowest[key] for key in keys]

    def rows_of(self, names: Sequence[str]) -> list[int | None]:
        known = {_plain(name): row for row, name in enumerate(self.names)}
        return [known.get(_plain(name)) for name in names]

    def take(self, rows: Sequence[int]) -> "Sensors":
        return Sensors([self.names[row] for row in rows], self.places[list(rows)])


def numbered_sensors(count: int) -> Sensors:
    return Sensors([str(number + 1) for number in range(count)], np.full((count, 2), np.nan))


def sensors_of(info: Any, picks: Sequence[int]) -> Sensors:
    """From MNE's description of a recording."""
    channels = [info["chs"][pick] for pick in picks]
    names = [channel["ch_name"].replace("MEG ", "MEG") for channel in channels]
    return Sensors(names, _from_above(np.array([channel["loc"][:3] for channel in channels])))


def read_sensors(source: str) -> Sensors:
    """`neuromag306`, one of MNE's montages, or a table of name, x, y and optionally z."""
    if Path(source).is_file():
        return _read_table(Path(source))
    import mne

    if source == NEUROMAG:
        return sensors_of(mne.channels.read_meg_canonical_info("neuromag"), range(306))
    try:
        with warnings.catch_warnings(action="ignore"):  # of a montage's older name
            places = mne.channels.make_standard_montage(source).get_positions()["ch_pos"]
    except ValueError as error:
        hint = suggestion(source, [NEUROMAG, *mne.channels.get_builtin_montages()])
        raise InputError(
            f"dataset.sensors: {source} is no file and no known layout. {hint}"
        ) from error
    return Sensors(list(places), _from_above(np.array(list(places.values()))))


def _read_table(path: Path) -> Sensors:
    rows = [row for row in read_rows(path, ["name", "x", "y"]) if row[1]["name"]]
    if not rows:
        raise InputError(f"dataset.sensors: {path} names no sensor. Give a row for each.")
    axes = "xyz" if "z" in rows[0][1] else "xy"
    points = np.array([read_place(where, row, axes) for where, row in rows], float)
    if axes == "xy":
        points -= (np.nanmax(points, axis=0) + np.nanmin(points, axis=0)) / 2
        points /= np.nanmax(np.linalg.norm(points, axis=1)) or 1
    return Sensors([row["name"] for _, row in rows], _from_above(points) if "z" in axes else points)


def _from_above(points: np.ndarray) -> np.ndarray:
    """The azimuthal equidistant projection. MNE marks an unknown place with zeros or NaN."""
    x, y, z = np.where(points.any(axis=1, keepdims=True), points, np.nan).T
    radius, azimuth = np.arctan2(np.hypot(x, y), z) / (np.pi / 2), np.arctan2(y, x)
    return np.column_stack([radius * np.cos(azimuth), radius * np.sin(azimuth)])


def _plain(name: str) -> str:
    return normalize("NFC", name).replace(" ", "").lower()
