"""Sizes beyond any real study. They are checked from a file's header or size, before it is read."""

from pathlib import Path

from brainalign.core.errors import InputError

MOST_VALUES_IN_MEMORY = 400_000_000  # A larger recording is read and fitted in parts.
FEWEST_TRAINED, FEWEST_TESTED = 20, 10  # words with a response, for a fold to be scored

_LIMITS = {
    "bytes of words": 200_000_000,
    "words": 1_000_000,
    "characters in one word": 1_000,
    "phrases": 1_000_000,
    "characters in one phrase": 5_000,
    "bytes of numbers as text": 2_000_000_000,
    "seconds of sound": 86_400,
    "samples": 1_000_000,
    "channels": 2_000_000,
    "values": 10_000_000_000,
    "voxels in one volume": 200_000_000,
}


def check_limit(path: str | Path, count: int, unit: str) -> None:
    if count > _LIMITS[unit]:
        raise InputError(
            f"{path} has {count:,} {unit}, above the limit of {_LIMITS[unit]:,}. "
            "Check that it is the right file, or split it."
        )


def check_matrix_limits(path: str | Path, n_samples: int, n_channels: int) -> None:
    check_limit(path, n_samples, "samples")
    check_limit(path, n_channels, "channels")
    check_limit(path, n_samples * n_channels, "values")
