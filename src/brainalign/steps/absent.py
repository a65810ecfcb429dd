"""Stand in for files that only the user can fetch."""

from brainalign.errors import InputError


def run(*, advice: str) -> None:
    raise InputError(advice)
