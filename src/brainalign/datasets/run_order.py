"""Which of a subject's runs are analysed, in which order, and what `{index}` is for each."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any, NamedTuple

from brainalign.core.errors import InputError
from brainalign.core.spelling import counted, listed
from brainalign.io.patterns import fill, find, in_natural_order, natural_key


class Run(NamedTuple):
    values: Mapping[str, str]  # of the placeholders
    files: Mapping[str, str]  # by hemisphere, or under "" alone
    entities: Mapping[str, str] = {}  # in BIDS, the parts of its name that tell runs apart
    repeats: Sequence[Any] = ()  # the later hearings of its story, each a Run

    @property
    def file(self) -> str:
        return min(self.files.values())

    def is_called(self, name: str) -> bool:
        """By its number, whatever its leading zeros, or in BIDS as in `AP` or `dir-AP_run-1`."""
        run_name = self.values.get("run", "")
        if run_name and run_name.lstrip("0") in (
            each.lstrip("0") for each in (name, name.removeprefix("run-"))
        ):
            return True
        parts = {f"{entity}-{label}" for entity, label in self.entities.items()}
        labels = [] if name.isdigit() else [self.entities.get(each) for each in ("dir", "acq")]
        return name in labels or set(re.sub(r"run-0+", "run-", name).split("_")) <= parts


def runs_called(runs: Sequence[Run], name: str) -> list[int]:
    """Their places. Beside a run's own name, that may be a task, a session or an `{index}`."""
    readings = {"run": [at for at, run in enumerate(runs) if run.is_called(name)]}
    for key, prefix in (("task", "task"), ("session", "ses"), ("index", "index")):
        label = name.removeprefix(f"{prefix}-").lstrip("0")
        places = (at for at, run in enumerate(runs) if key in run.values)
        readings[prefix] = [at for at in places if runs[at].values[key].lstrip("0") == label]
    found = {prefix: places for prefix, places in readings.items() if places}
    if len(set(map(tuple, found.values()))) > 1:
        choices = " or ".join(f"{prefix}-{name}" for prefix in found)
        raise InputError(f"{name} can mean different runs. Write {choices}.")
    return next(iter(found.values()), [])


class Ordered(NamedTuple):
    runs: list[Run]
    doubt: str = ""  # If only their names have put them in this order: what would settle it.


Sorter = Callable[[Sequence[Run]], Ordered]


def by_name(runs: Sequence[Run]) -> Ordered:
    names = in_natural_order([run.values["run"] for run in runs])
    doubt = f"The names {listed(names)} do not tell the runs' order. List it in dataset.run_names."
    ordered = sorted(runs, key=lambda run: names.index(run.values["run"]))
    return Ordered(ordered, "" if are_numbered(names) else doubt)


def are_numbered(names: Collection[str]) -> bool:
    """Whether they differ in their numbers alone, as day2 and day10 do."""
    return len({tuple(natural_key(name)[::2]) for name in names}) <= 1


def as_listed(runs: Sequence[Run], names: Sequence[str] | None, sort: Sorter) -> Ordered:
    """All runs, or those that have these names."""
    if not names:
        return sort(runs)
    chosen: list[Run] = []
    doubt = ""
    for name in names:
        called = sort([run for run in runs if run.is_called(name) and run not in chosen])
        chosen, doubt = chosen + called.runs, doubt or called.doubt
    return Ordered(chosen, doubt)


def with_index(chosen: Ordered, every: Ordered, key: str, pattern: str) -> list[Run]:
    """Pair runs and numbered files. Only equal counts show that no run or file is missing."""

    def sharing(runs: Ordered, files: str) -> list[Run]:
        return [run for run in runs.runs if fill(pattern, run.values) == files]

    indexed = []
    for run in chosen.runs:
        files = fill(pattern, run.values)
        numbers = _numbers(key, files)
        counted_runs = chosen if len(sharing(chosen, files)) == len(numbers) else every
        runs = sharing(counted_runs, files)
        if len(runs) != len(numbers):
            raise InputError(
                f"dataset.{key}: {files} matches {counted(len(numbers), 'file')}, but the subject "
                f"{run.values['subject']} has {counted(len(runs), 'run')}, so {{index}} cannot "
                "pair them. Leave surplus runs out with dataset.run_names, or the subject with "
                "dataset.subjects, or name the files by {subject} and {run}."
            )
        if counted_runs.doubt and runs[1:]:
            raise InputError(f"dataset.{key} holds {{index}}. {counted_runs.doubt}")
        indexed.append(run._replace(values={**run.values, "index": numbers[runs.index(run)]}))
    return indexed


def _numbers(key: str, pattern: str) -> list[str]:
    """As the files spell them."""
    numbers = in_natural_order({values["index"] for values in find(key, pattern, {}).values()})
    first = min(int(numbers[0]), 1)
    if list(map(int, numbers)) != list(range(first, first + len(numbers))):
        raise InputError(
            f"dataset.{key}: the files {pattern} have the numbers {listed(numbers)}. "
            "Number them from 1, without a gap."
        )
    return numbers
