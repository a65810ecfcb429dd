"""One table with the words of several runs, each on its own clock."""

import re
from collections.abc import Sequence
from itertools import groupby, pairwise
from pathlib import Path
from typing import NamedTuple

from brainalign.core.errors import InputError
from brainalign.core.spelling import composed, counted, suggestion
from brainalign.io.delimited import column_name
from brainalign.io.patterns import in_natural_order
from brainalign.io.words.entries import Entry

_RUN_NAME = re.compile(r"(run|segment|section|block|session|part|story|chapter)(_?(id|n[a-z]*))?")


class RunOfTable(NamedTuple):
    """A run by its name, or where the recordings name none, by its place among so many."""

    name: str | None = None
    place: int = 0
    n_runs: int = 1


Source = tuple[str, RunOfTable | None]  # a words file, and the part of it to read


def entries_of_run(
    path: Path, entries: Sequence[Entry], column: str, run: RunOfTable | None
) -> list[Entry]:
    """Without a `run`, those of the first."""
    name, columns = column_name(column), entries[0].cells if entries else {}
    if name not in columns:
        hint = suggestion(name, columns) if columns else "Remove the key."
        raise InputError(f"dataset.run_column: {path} has no column {column}. {hint}")
    for entry in entries:
        if entry.word and not entry.cells[name]:
            raise InputError(f"{entry.where} has no {column}. Give every word its run.")
    known = list(dict.fromkeys(composed(entry.cells[name]) for entry in entries if entry.word))
    known = in_natural_order(known) if all(map(_number, known)) else known
    if run is None:
        chosen = known[:1]
    elif run.name is None:
        if len(known) != run.n_runs:
            raise InputError(
                f"dataset.run_column: {path} has the runs {', '.join(known)}, but the recording "
                f"has {counted(run.n_runs, 'run')}. Set dataset.runs or dataset.run_names."
            )
        chosen = [known[run.place]]
    else:
        chosen = [label for label in known if label == run.name]
        chosen = chosen or [label for label in known if _is_same_run(label, run.name)]
        if len(chosen) != 1:
            raise InputError(
                f"dataset.run_column: {path} has the runs {', '.join(known)}, and it is not clear "
                f"which is the recordings' run {run.name}. Give them the same names."
            )
    return [entry for entry in entries if composed(entry.cells[name]) in chosen]


def refuse_restarting_clock(path: Path, entries: Sequence[Entry]) -> None:
    """Where a column's groups of rows each start the clock again, they are runs."""
    timed = [(entry.onset, entry.cells) for entry in entries if entry.onset is not None]
    names = list(timed[0][1]) if timed else []
    restarts = [(a, b) for (earlier, a), (later, b) in pairwise(timed) if later < earlier]
    for name in sorted(names, key=lambda label: not _RUN_NAME.fullmatch(label)):
        values = [cells[name] for _, cells in timed]
        n_runs, n_stretches = len(set(values)), len(list(groupby(values)))
        is_named = bool(_RUN_NAME.fullmatch(name))
        n_explained = sum(a[name] != b[name] for a, b in restarts)
        if restarts:
            restarts_clock = n_runs == n_stretches and 2 * n_explained > max(
                len(restarts), n_runs - 1
            )
            restarts_clock &= is_named or 2 * n_runs < len(values)
        else:  # A spreadsheet may have sorted all runs by their onsets.
            restarts_clock = is_named and n_stretches > max(5 * n_runs, len(values) / 4)
        if restarts_clock:
            raise InputError(
                f"{path}: the clock starts again with each value of the column {name}. If those "
                f"are runs, set dataset.run_column to {name}. If all share one clock, set "
                "dataset.word_order to onsets."
            )


def _is_same_run(first: str, second: str) -> bool:
    """As 1, 1.0, 01 and run-1 are, but not a1 and b1."""
    if first.casefold() == second.casefold():
        return True
    one, other = _number(first), _number(second)
    if not (one and other):
        return False
    return one[2] == other[2] and len({one[1], other[1]} - {""}) < 2


def _number(name: str) -> re.Match[str] | None:
    return re.fullmatch(r"([^\W\d_]*)[-_ ]?0*(\d+)(?:[.,]0+)?", name.casefold())
