"""The keys of timing that several kinds of data set declare, each with a default of its own."""

from typing import Any

from brainalign.core.keys import key
from brainalign.core.timing import SETTLING_SECONDS


def tr_key(default: Any) -> Any:
    return key(default, "Seconds from one sample to the next.", unset="from its sidecars")


def start_time_key(default: Any) -> Any:
    return key(
        default,
        "The time of the first sample on the words' clock, in seconds, or a list with one for "
        "each run.",
    )


def runs_key() -> Any:
    return key(
        None,
        "A list of the number of samples in each run, before any trimming. `null` is a run per "
        "file.",
    )


def trim_key(default: Any) -> Any:
    return key(
        default,
        "Two numbers, the samples to drop at the start and at the end of each run.",
        more=f"In fMRI, `auto` drops the first {SETTLING_SECONDS} s, but no more than a quarter of "
        "the whole recording.",
    )


def high_pass_key(default: Any) -> Any:
    return key(
        default,
        "Drift up to this frequency, in Hz, is removed from each run. `null` removes none.",
        more="A period of 128 s is `0.0078125`.",
    )
