"""The order of runs in BIDS: as the user lists them, as they are numbered, or as acquired."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.spelling import listed
from brainalign.datasets.bids_files import entities_of, stated
from brainalign.datasets.run_order import Ordered, Run, are_numbered
from brainalign.io.delimited import read_rows
from brainalign.io.patterns import in_natural_order, natural_key

Clock = Callable[[Run], float | None]

_HALF_A_DAY = 12 * 3600


@dataclass(frozen=True)
class BidsOrder:
    roots: Sequence[Path]
    sessions: Sequence[str]  # as the config lists them, if it does
    tasks: Sequence[str]

    def __call__(self, runs: Sequence[Run]) -> Ordered:
        sessions, doubt = self._sessions(runs)
        ordered = []
        for session in sessions:
            within = [run for run in runs if run.values.get("session", "") == session]
            for task in dict.fromkeys(self.tasks or [run.values.get("task", "") for run in within]):
                of_task = self._of_one_task(
                    [run for run in within if run.values.get("task", "") == task]
                )
                ordered += of_task.runs
                doubt = doubt or of_task.doubt
        return Ordered(ordered, doubt)

    def _sessions(self, runs: Sequence[Run]) -> tuple[list[str], str]:
        examples = {run.values.get("session", ""): run for run in runs}
        names = in_natural_order(examples)
        if self.sessions[1:]:
            return sorted(names, key=lambda name: self.sessions.index(name or "native")), ""
        if are_numbered(names):
            return names, ""
        clocks = (self._session_time, self._scan_time, self._sidecar_date)
        if timed := _by_time([examples[name] for name in names], clocks):
            return [run.values.get("session", "") for run in timed], ""
        return names, (
            f"Nothing tells the order of the sessions {listed(names)} of the subject "
            f"{runs[0].values['subject']}. List them in order in dataset.session."
        )

    def _of_one_task(self, runs: Sequence[Run]) -> Ordered:
        runs = sorted(runs, key=lambda run: natural_key(run.values.get("run", "")))
        numbers = {run.entities.get("run") for run in runs}
        has_numbers = None not in numbers and len(numbers) == len(runs)
        # BIDS counts the runs of each direction and acquisition apart.
        series = {frozenset({**run.entities, "run": ""}.items()) for run in runs}
        if len(runs) < 2 or (has_numbers and len(series) == 1):
            return Ordered(runs)
        clocks = [self._scan_time, self._sidecar_date, self._time_of_day, self._series_number]
        hours = [time for time in map(self._time_of_day, runs) if time is not None]
        if hours and max(hours) - min(hours) > _HALF_A_DAY:  # Midnight lies between them.
            clocks.remove(self._time_of_day)
        if (timed := _by_time(runs, clocks)) or has_numbers:
            return Ordered(timed or runs)
        return Ordered(
            runs,
            f"Nothing tells the order of the runs of the subject {runs[0].values['subject']}: no "
            "acq_time in a scans.tsv, and no AcquisitionTime in their sidecars. List them in order "
            f"in dataset.run_names, from {', '.join(_names(runs))}, or choose some with "
            "dataset.entities.",
        )

    def _scan_time(self, run: Run) -> float | None:
        scan = Path(run.file)
        folder, entities = scan.relative_to(self.roots[0]).parents[1], entities_of(scan)
        for row in self._rows(folder, "*_scans.tsv", "filename"):
            named = entities_of(Path(row["filename"]))
            if "_bold." in row["filename"] and all(
                named.get(entity) == entities.get(entity)
                for entity in {*named, *run.entities} - {"echo", "part", "rec"}
            ):
                return _seconds(row["acq_time"])
        return None

    def _session_time(self, run: Run) -> float | None:
        rows = self._rows(Path(f"sub-{run.values['subject']}"), "*_sessions.tsv", "session_id")
        times = {row["session_id"]: row["acq_time"] for row in rows}
        return _seconds(times.get(f"ses-{run.values.get('session')}"))

    def _sidecar_date(self, run: Run) -> float | None:
        return _seconds(stated(Path(run.file), self.roots, "AcquisitionDateTime"))

    def _time_of_day(self, run: Run) -> float | None:
        time = stated(Path(run.file), self.roots, "AcquisitionTime")
        with suppress(ValueError):  # dcm2niix may write 9:5:3.2, which is not ISO's form.
            hours, minutes, seconds = map(float, str(time).split(":"))
            return 3600 * hours + 60 * minutes + seconds
        return None

    def _series_number(self, run: Run) -> float | None:
        number = str(stated(Path(run.file), self.roots, "SeriesNumber"))
        return int(number) if number.isdigit() else None

    def _rows(self, folder: Path, pattern: str, column: str) -> Iterable[dict[str, str]]:
        for table in (path for root in self.roots for path in (root / folder).glob(pattern)):
            with suppress(InputError, OSError):  # The times are optional in BIDS.
                yield from (row for _, row in read_rows(table, [column, "acq_time"]))


def _by_time(runs: Sequence[Run], clocks: Sequence[Clock]) -> list[Run] | None:
    """By the first clock that gives each its own time."""
    for clock in clocks:
        timed = {time: run for run in runs if (time := clock(run)) is not None}
        if len(timed) == len(runs):
            return [timed[time] for time in sorted(timed)]
    return None


def _seconds(date: object) -> float | None:
    try:
        moment = datetime.fromisoformat(str(date))
    except ValueError:
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def _names(runs: Sequence[Run]) -> list[str]:
    """As `run_names` takes them."""
    shared = set.intersection(*(set(run.entities.items()) for run in runs))
    parts = ([pair for pair in run.entities.items() if pair not in shared] for run in runs)
    return ["_".join(map("-".join, entities or sorted(shared))) for entities in parts]
