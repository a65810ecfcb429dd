"""Whether a sound, or features that follow one, can go with its words and its recording."""

import logging
from collections.abc import Sequence

import numpy as np

from brainalign.core.timeline import Timeline
from brainalign.io.checks import Checks

_ROUNDING = 1  # seconds by which a last word may be late

log = logging.getLogger(__name__)


def check_lengths(
    sounds: Sequence[tuple[str, float]],
    starts: Sequence[float],
    onsets: Sequence[Sequence[float] | np.ndarray],
    timeline: Timeline | None,
    checks: Checks,
    keys: str = "dataset.audio_start",
) -> None:
    """sounds: each one's name and seconds. They, their starts and the words' onsets are each one
    for all runs, or one for each. timeline: None where the samples are words.
    """
    count = max(map(len, (sounds, starts, onsets)))
    for number in range(count):
        (name, seconds), start = sounds[number % len(sounds)], starts[number % len(starts)]
        lasts, slack = f"{name} lasts {seconds:.1f} s", max(0.1 * seconds, 10)
        last, fits_recording = max(onsets[number % len(onsets)]) - start, False
        if timeline:
            first = timeline.run_starts[number] - start
            end = timeline.run_ends[number if count > 1 else -1] - start
            # A recording usually goes on for a while, until the response has died down.
            fits_recording = -slack <= end - seconds <= max(slack, 30)
        # A sound that fits its recording may well end in music.
        if last > seconds + _ROUNDING or (last < seconds - slack and not fits_recording):
            checks.fail(
                "sound_length",
                f"{lasts}, but its last word starts at {last:.1f} s.",
                f"Check that they belong together, and {keys}. If all is right",
            )
        if timeline and not fits_recording:
            log.warning(
                "%s, and its recording runs from %.1f to %.1f s. A time without it gets the "
                "features' mean, and what was not recorded is not fitted.",
                *(lasts, first, end),
            )
