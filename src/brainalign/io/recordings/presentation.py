"""When a run's stimulus was played, by its BIDS events, and which clock its words are on."""

import logging
import math
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from brainalign.core.errors import InputError
from brainalign.io.delimited import MISSING, read_number, read_rows

_NO_STIMULUS = re.compile(r"rest|fix|silen|baseline|blank|dummy|trigger|pulse|scanner", re.I)
_SLACK = 1.0  # seconds, since events are often rounded

log = logging.getLogger(__name__)


class Presentation(NamedTuple):
    onset: float  # from the run's first volume
    duration: float  # infinite if it is not given
    is_one_piece: bool  # Otherwise it spans many events, and its onset may be no file's start.


def read_presentation(events: Path) -> Presentation | None:
    """None if the events hold no stimulus, or one that starts with the scan."""
    try:
        rows = [row for _, row in read_rows(events, ["onset"])] if events.stat().st_size else []
    except OSError:  # DataLad may not have fetched them.
        return None
    except InputError as error:
        raise InputError(f"{error} Or set dataset.start_time, and it is not read.") from error
    spans = [
        (onset, onset + (read_number(row.get("duration", "")) or 0), row.get("stim_file", ""))
        for row in rows
        if (onset := read_number(row["onset"])) is not None
        and not _NO_STIMULUS.match(row.get("trial_type", ""))
    ]
    if not spans:
        return None
    starts, ends, _ = zip(*spans, strict=True)
    start, end, file = max(spans, key=lambda span: span[1] - span[0])
    is_one_piece = 2 * (end - start) > max(ends) - min(starts) or len(spans) == 1
    if not is_one_piece:
        start, end = min(starts), max(ends)
    elif file.lower() not in MISSING:  # One file may hold music and then the story.
        start = min(span[0] for span in spans if span[2] == file)
    is_one_piece &= end > start or file.lower() not in MISSING
    return Presentation(start, end - start or math.inf, is_one_piece) if start else None


def onset_of_file(events: Path, sound: str) -> float | None:
    """When the events play a file of that name. A `stim_file` on each word tells nothing."""
    try:
        rows = [row for _, row in read_rows(events, ["onset", "stim_file"])]
    except (InputError, OSError):
        return None
    played = [row for row in rows if Path(row["stim_file"]).stem == Path(sound).stem]
    return read_number(played[0]["onset"]) if len(played) == 1 else None


def start_time(events: Path, words: str, onsets: Sequence[float]) -> float:
    """That of the run's first volume on the clock of its words. They must allow only one."""
    if not (played := read_presentation(events)):
        return 0
    first, last = min(onsets), max(onsets)
    fits_scan = played.onset - _SLACK <= first and last <= played.onset + played.duration + _SLACK
    fits_stimulus = played.is_one_piece and last <= played.duration + _SLACK
    finding = f"{events} starts the stimulus at {played.onset:g} s"
    if fits_stimulus and not fits_scan:
        log.warning(
            "%s, and the words of %s are timed from there, so dataset.start_time is taken as %g.",
            *(finding, words, -played.onset),
        )
        return -played.onset
    if fits_stimulus or not fits_scan or played.duration == math.inf:
        raise InputError(
            f"{finding}, and the words of {words} do not show their clock. If they are timed from "
            f"the stimulus, set dataset.start_time to {-played.onset:g}. If they are timed from "
            "the first volume, set it to 0."
        )
    return 0


def refuse_one_clock(events: Sequence[str], words: str) -> None:
    """Where each run's part of one words file starts is written nowhere."""
    for file in events:
        if played := read_presentation(Path(file)):
            raise InputError(
                f"{file} starts the stimulus at {played.onset:g} s, and nothing says where each "
                f"run lies on the clock of {words}. List the time of each run's first volume on "
                "that clock in dataset.start_time, or set it to 0 if the runs follow each other "
                "from 0 without a pause."
            )
