"""Repeats that are copies, in fMRI and in continuous recordings alike."""

from collections.abc import Sequence

from brainalign.core.errors import InputError
from brainalign.encoding.cleaning import Cleaner


def refuse_copies(cleaner: Cleaner, files: Sequence[str]) -> None:
    for number in cleaner.copied_runs:
        raise InputError(
            f"Two repeats of {files[number]} hold the same data, which would pass for a perfect "
            "noise ceiling. Remove the copy, or put the right file in its place."
        )
