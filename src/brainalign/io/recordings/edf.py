"""What MNE leaves to its caller in EDF and BDF files."""

import logging
import re
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.core.errors import InputError
from brainalign.io.recordings.clocks import Clock, Gap

EDF = (".edf", ".bdf")

_KIND, _N_RECORDS = slice(192, 197), slice(236, 244)  # bytes of the header

log = logging.getLogger(__name__)


def read_edf(path: Path) -> tuple[Any, list[Gap]]:
    """MNE reads the records that are there, whatever number the header gives."""
    import mne

    raw = mne.io.read_raw(path, encoding="latin1")  # It takes any annotation's bytes.
    with path.open("rb") as file:
        header = file.read(256)
    stated, found = int(header[_N_RECORDS].partition(b"\0")[0]), raw._raw_extras[0]["n_records"]
    if stated > found:
        raise InputError(
            f"{path} is cut short: it holds {found} of the {stated} records that its header "
            "counts. Copy it again. If the recorder left it so, save it as FIF with MNE."
        )
    if stated < found:  # A recorder writes -1, and the true number when it closes the file.
        log.warning("%s was not closed by the recorder. All its %g s are read.", path, raw.duration)
    gaps = _gaps(raw, path) if header[_KIND].endswith(b"+D") else []
    if gaps:  # MNE joins the records, but leaves the annotations on the session's clock.
        notes = mne.read_annotations(path, encoding="latin1")
        onsets = Clock(0, gaps).in_file(notes.onset)
        kept = ~np.isnan(onsets)
        raw.set_annotations(
            mne.Annotations(onsets[kept], notes.duration[kept], notes.description[kept])
        )
    return raw, gaps


def _gaps(raw: Any, path: Path) -> list[Gap]:
    """In EDF+, each record's first annotation is the time at which it starts."""
    header, starts = raw._raw_extras[0], []
    edges = np.cumsum([0, *header["n_samps"]]) * header["dtype_byte"]
    with path.open("rb") as file:
        for record in range(header["n_records"]):
            stamp = None
            for channel in header["tal_idx"][:1]:
                file.seek(header["data_offset"] + record * int(edges[-1]) + int(edges[channel]))
                stamp = re.match(rb"[-+]\d+(\.\d*)?(?=\x14)", file.read(40))
            if not stamp:
                raise InputError(
                    f"{path} is marked as discontinuous, but does not time its record "
                    f"{record + 1}. Export it again, or if it has no gaps, save it as FIF with MNE."
                )
            starts.append(float(stamp[0]))
    length = raw.duration / len(starts)
    pauses = enumerate(np.diff(starts) - length, start=1)
    return [Gap(n * length, pause) for n, pause in pauses if pause * raw.info["sfreq"] > 0.5]


def has_mixed_rates(raw: Any) -> bool:
    """MNE brings slower channels to the fastest rate, but rightly only if it reads them whole."""
    header = raw._raw_extras[0]  # MNE tells the rates nowhere else.
    return "n_samps" in header and len(set(header["n_samps"][header["sel"]])) > 1
