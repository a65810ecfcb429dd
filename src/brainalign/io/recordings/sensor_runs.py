"""The sensors that all runs of a subject share."""

import logging
from collections.abc import Sequence

import numpy as np

from brainalign.core.errors import InputError
from brainalign.io.recordings.sensors import Sensors, numbered_sensors, read_sensors

log = logging.getLogger(__name__)


def with_common_sensors(
    read: Sequence[tuple[np.ndarray, Sensors | None]],
    files: Sequence[str],
    source: str | None,
    needs_no_places: bool,
) -> tuple[list[np.ndarray], Sensors]:
    """read: each run's values with the sensors second, and its own sensors unless it is an array.

    source: as for `read_sensors`.
    """
    runs, found = [], []
    for (values, named), file in zip(read, files, strict=True):
        if named and source:
            values, named = _those_in_layout(values, named, source, file)
        found.append(_sensors(named, source, values.shape[1], file))
        names, first = found[-1].names, found[0].names
        if names != first:
            same = [names.index(name) if name in names else None for name in first]
            rows = found[-1].rows_of(first) if None in same else same
            if set(rows) != set(range(len(names))) or len(names) != len(first):
                raise InputError(
                    f"{file} has other sensors than {files[0]}. Give every run the same."
                )
            values = values[:, np.array(rows)]
        runs.append(values)
    if np.isnan(found[0].places).all() and not needs_no_places:
        log.info(
            "The sensors have no places, so each is scored alone and no topography is drawn. "
            "Set dataset.sensors, for example to neuromag306."
        )
    return runs, found[0]


def _those_in_layout(
    values: np.ndarray, named: Sensors, source: str, file: str
) -> tuple[np.ndarray, Sensors]:
    """Eye and muscle channels are often typed as EEG."""
    layout = read_sensors(source)
    rows = layout.rows_of(named.names)
    lacking = [name for name, row in zip(named.names, rows, strict=True) if row is None]
    finding = f"dataset.sensors: {source} lacks {', '.join(lacking[:10])} of {file}."
    if 2 * len(lacking) > len(rows):
        raise InputError(f"{finding} Give a layout with this recording's names.")
    if lacking:
        log.warning("%s These %d are left out.", finding, len(lacking))
    placed = layout.take([row for row in rows if row is not None])
    return values[:, [row is not None for row in rows]], placed


def _sensors(named: Sensors | None, source: str | None, count: int, file: str) -> Sensors:
    sensors = named or (read_sensors(source) if source else numbered_sensors(count))
    if len(sensors.names) != count:
        raise InputError(
            f"dataset.sensors: {source} has {len(sensors.names)} sensors, but {file} has {count}. "
            "Give a table with a row for each, in the array's order."
        )
    return sensors
