"""The first volumes of a run, which fMRIPrep flags while the signal is still settling."""

import re
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.io.checks import Checks
from brainalign.io.delimited import MISSING, find_header, read_lines, read_number, rows_under

_FLAG = re.compile("non_?steady_?state", re.I)  # NonSteadyStateOutlier00 in early releases


def has_flags(table: str) -> bool:
    """By the header alone, which is quick enough for planning."""
    try:
        with open(table, "rb") as file:
            return bool(_FLAG.search(file.readline().replace(b"\0", b"").decode("latin-1")))
    except OSError:
        return False


def read_flags(table: Path, n_samples: int, checks: Checks) -> list[bool]:
    """Whether each sample is flagged in a table of confounds."""
    lines = read_lines(table) if has_flags(str(table)) else []
    header = find_header(lines[:1], lambda names: any(map(_FLAG.match, names)))
    if header is None:
        return [False] * n_samples
    names = list(filter(_FLAG.match, header.names))
    rows = rows_under(header, lines, table)
    flags = [any(_is_set(row[name], where) for name in names) for where, row in rows]
    if len(flags) == n_samples:
        return flags
    checks.fail(
        "flags",
        f"{table} has {len(flags)} rows for {n_samples} volumes, so its non-steady-state flags "
        "cannot be placed.",
        "Cut it as the recording was cut, and allow for that in dataset.start_time. To do without "
        "the flags",
    )
    return [False] * n_samples


def _is_set(cell: str, where: str) -> bool:
    if (number := read_number(cell)) is None and cell.lower() not in ("true", "false", *MISSING):
        raise InputError(f"{where}: {cell!r} is no non-steady-state flag. Write 1 or 0.")
    return bool(number) or cell.lower() == "true"
