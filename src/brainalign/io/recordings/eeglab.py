"""EEGLAB's sets, whose epochs MNE reads without the events that they were cut at."""

from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.io.recordings.clocks import Gap
from brainalign.io.recordings.epoch_words import Origins

_FIELDS = ["EEG", "trials", "pnts", "srate", "xmin", "event", "urevent"]

Event = dict[str, Any]


def read_eeglab(path: Path) -> tuple[Any, Origins | None, list[Gap]]:
    """MNE's epochs and where they come from, or a continuous recording and its gaps."""
    import mne
    from pymatreader import read_mat

    fields = read_mat(path, variable_names=_FIELDS)
    fields = fields.get("EEG", fields)
    n_epochs = int(fields.get("trials", 1))
    if n_epochs == 1:
        return mne.io.read_raw(path), None, _cuts(_events(fields.get("event")), fields["srate"])
    numbered = np.column_stack([np.arange(n_epochs), [0] * n_epochs, [1] * n_epochs])
    return mne.read_epochs_eeglab(path, numbered, {"word": 1}), _origins(fields, n_epochs), []


def _origins(fields: dict[str, Any], n_epochs: int) -> Origins:
    """`urevent` keeps the events of the continuous recording, also those of rejected epochs."""
    locked = _time_locked(fields, n_epochs)
    words = (
        [event.get("word") for event in locked]
        if any("word" in event for event in locked)
        else None
    )
    originals = {
        number: event
        for number, event in enumerate(_events(fields.get("urevent")), start=1)
        if event.get("type") != "boundary"
    }
    links = [event.get("urevent") for event in locked]
    if len(set(links) & originals.keys()) < n_epochs:
        return Origins(np.arange(n_epochs), [True] * n_epochs, np.arange(n_epochs), words)
    types = {originals[link].get("type") for link in links}
    return Origins(
        np.searchsorted(list(originals), links),
        [event.get("type") in types for event in originals.values()],
        np.array([originals[link]["latency"] for link in links]),
        words,
    )


def _time_locked(fields: dict[str, Any], n_epochs: int) -> list[Any]:
    """The event at each epoch's time 0. Latencies count from 1, through all epochs in a row."""
    at_zero: list[list[Event]] = [[] for _ in range(n_epochs)]
    for event in _events(fields.get("event")):
        samples = event.get("latency", -1e9) - 1 + fields["xmin"] * fields["srate"]
        epoch = round(samples / fields["pnts"])
        if 0 <= epoch < n_epochs and abs(samples - epoch * fields["pnts"]) <= 1.01:
            at_zero[epoch].append(event)
    # A sentence's mark may coincide with its first word's.
    counts = Counter(event.get("type") for events in at_zero for event in events)
    return [
        max(events, key=lambda event: counts[event.get("type")], default={}) for events in at_zero
    ]


def _events(struct: Any) -> list[Event]:
    """Without empty cells. pymatreader gives an array of structures as a list for each field."""
    if isinstance(struct, dict):
        is_many = isinstance(struct.get("latency"), list | np.ndarray)
        rows = zip(*struct.values(), strict=True) if is_many else [tuple(struct.values())]
        struct = [dict(zip(struct, row, strict=True)) for row in rows]
    return [
        {name.lower(): cell for name, cell in event.items() if np.isscalar(cell)}
        for event in (struct if isinstance(struct, list) else [])
    ]


def _cuts(events: list[Event], rate: float) -> list[Gap]:
    """A boundary lies between two samples, which count from 1. Its duration is what was cut."""
    return sorted(
        Gap(int(event["latency"] - 0.25) / rate, event["duration"] / rate)
        for event in events
        if event.get("type") in ("boundary", -99) and event.get("duration", 0) > 0
    )
