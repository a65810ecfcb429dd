"""What each result was made from, kept beside the results.

A task is current if its code, its libraries, its settings and the content of its inputs are those
on record, and its outputs are still what it wrote. Times, paths and Snakemake have no say.
"""

import hashlib
import json
import os
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from brainalign.core.files import Aside, File, Label
from brainalign.io.disk import sha256_of, write_whole
from brainalign.study.task import Task, leaves
from brainalign.workflow.warning_kinds import Warned

_Files = dict[str, str]  # the hash of each file in a folder, by its path there; of a file, by ""

WARNINGS = "warnings"  # in the cache, with a file for each task that gave any

# A file may change again within its clock's tick, so a hash this fresh is not remembered.
_TICK_NS = 2_000_000_000
_CAUSES = {
    "code": "the code or its environment has changed",
    "settings": "the settings have changed",
    "inputs": "the content of an input has changed",
}


class Software(NamedTuple):
    """What a task runs. Planning finds it out, and hands it to the job."""

    code: str  # a hash
    libraries: Mapping[str, str]  # their versions


class _Stamp(NamedTuple):
    size: int
    modified: int
    changed: int
    inode: int


class Ledger:
    """A small file for each path: the hashes of its files, and for an output what made it."""

    def __init__(self, output: Path, is_read_only: bool = False) -> None:
        self.output, self._is_read_only = output, is_read_only
        self._output = str(output) + os.sep
        self._folder = os.path.join(output, "cache", "records")
        self._entries: dict[str, dict[str, Any]] = {}
        self._hashed: dict[str, _Files] = {}

    def basis(self, task: Task, software: Software) -> dict[str, Any]:
        """All that its outputs follow from."""
        inputs: list[Any] = []
        settings = self._plain(task.work, inputs)
        return {**software._asdict(), "settings": _hash(settings), "inputs": _hash(inputs)}

    def digest(self, value: Any, software: Software) -> str:
        """Of some of a task's arguments, for one that keeps parts of its work under such names."""
        inputs: list[Any] = []
        doubts = [file.read_text() for file in map(self._doubt, _inputs(value)) if file.exists()]
        return _hash([software, self._plain(value, inputs), inputs, doubts])

    def why_stale(self, task: Task, software: Software) -> str | None:
        if task.is_always_stale:
            return "it is always done"
        made = {path: self._entry(path).get("made") for path in map(str, task.outputs)}
        for path in made:
            if not made[path]:
                return f"{path} has not been computed"
        basis = self.basis(task, software)
        for path, record in made.items():
            for part in _CAUSES:
                if record and record[part] != basis[part]:
                    return f"for {path}, {_CAUSES[part]}"
            if record and (change := _changed_library(record.get("libraries"), software)):
                return f"for {path}, {change}"
            if self.is_altered(Path(path)):
                return f"{path} is lost or has changed"
        return None

    def record(self, task: Task, basis: Mapping[str, Any]) -> None:
        given = [path for path in _inputs(task.work) if self._is_given(path)]
        read = {path: _hash(self._files(path)) for path in given}
        for path in map(str, task.outputs):
            self.look_again(path)
            made = {**basis, "files": self._files(path, is_ours=True), "read": read}
            self._write(path, {"seen": self._entry(path)["seen"], "made": made})

    def forget(self, task: Task) -> None:
        """It is stale from now on, but the files that it wrote are still known as its own."""
        for path in map(str, task.outputs):
            if "made" in (entry := self._entry(path)):
                self._write(path, {"seen": entry.get("seen", {}), "stale": entry["made"]})

    def begin(self, task: Task) -> None:
        """Until it ends, nobody knows which files it has written."""
        for path in map(str, task.outputs):
            if stale := self.last_record(path):
                self._write(path, {"stale": stale | {"files": None}})

    def note_written(self, path: Path) -> None:
        """What lies there now is a task's own, though it is no result."""
        self.look_again(path)
        self._write(str(path), {"stale": self.last_record(path) | {"files": self.files(path)}})

    def last_record(self, path: str | Path) -> dict[str, Any]:
        """Of an output, be it current or not. Empty if there is none."""
        entry = self._entry(str(path))
        return dict(entry.get("made") or entry.get("stale") or {})

    def written(self, path: Path) -> _Files | None:
        return self.last_record(path).get("files")

    def files(self, path: Path) -> _Files:
        return self._files(str(path))

    def is_altered(self, path: Path) -> bool:
        """Whether a file that its task wrote is lost or has changed."""
        return not (self.written(path) or {}).items() <= self.files(path).items()

    def is_cached(self, path: str | Path) -> bool:
        return str(path).startswith(f"{self._output}cache{os.sep}")

    def has_same_inputs(self, task: Task) -> bool:
        """As on record, though they may lie elsewhere now."""
        now = self.basis(task, Software("", {}))["inputs"]
        return bool(now == self.last_record(task.outputs[0]).get("inputs"))

    def lost_inputs(self, path: Path) -> list[str]:
        """The user's files that this was made from, and that are gone or have changed."""
        read = self.last_record(path).get("read", {})
        return [file for file in read if _hash(self._files(file)) != read[file]]

    def states(self, task: Task) -> dict[str, Any]:
        """Of its inputs now. A user's file that was swapped and put back has another."""
        found = {}
        for path in _inputs(task.work):
            if path != os.path.join(self._output, "cache", WARNINGS):  # Any job may add to them.
                self.look_again(path)
                # Snakemake touches results, so theirs is their content alone.
                stamps = self._is_given(path) and [_stamp(file) for _, file in _walk(path)]
                found[path] = stamps, self._files(path)
        return found

    def distrust(self, paths: Sequence[str]) -> None:
        """Parts of work that are kept under a `digest` of these files may be of other content."""
        os.makedirs(self._folder, exist_ok=True)
        for path in paths:
            write_whole(self._doubt(path), uuid.uuid4().hex)

    def look_again(self, path: str | Path) -> None:
        self._hashed.pop(str(path), None)

    def keep_warnings(self, task: Task, messages: Sequence[Warned]) -> None:
        """For the report, which may be written in a later run than the one that gave them."""
        made = os.path.relpath(task.outputs[0], self._output)
        file = warnings_file(Path(self._output, "cache", WARNINGS), made)
        if messages:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_whole(file, json.dumps(messages))
        else:
            file.unlink(missing_ok=True)

    def _plain(self, value: Any, inputs: list[Any]) -> Any:
        """As JSON takes it. The files go to `inputs`, and leave only their names."""
        if isinstance(value, Path | File):
            inputs.append(self._files(str(value)))
            return os.path.basename(value)
        if isinstance(value, Label | Aside):
            return None
        if value is None or isinstance(value, str | int | float):
            return value
        if isinstance(value, list | tuple):
            return [self._plain(part, inputs) for part in value]
        if isinstance(value, Mapping):
            return [self._plain(item, inputs) for item in value.items()]
        by_field = {each.name: getattr(value, each.name) for each in fields(value)}
        return [type(value).__name__, self._plain(by_field, inputs)]

    def _files(self, path: str, is_ours: bool = False) -> _Files:
        """A file is read only if its size, its times or its inode are not those on record."""
        if path not in self._hashed:
            entry, seen, files = self._entry(path), {}, {}
            for name, file in _walk(path):
                stamp = _stamp(file)
                *known_stamp, known = entry.get("seen", {}).get(name, [None])
                files[name] = known if known_stamp == list(stamp) else _hash_file(file)
                if (
                    is_ours
                    or known_stamp == list(stamp)
                    or abs(time.time_ns() - stamp.changed) > _TICK_NS
                ):
                    seen[name] = [*stamp, files[name]]
            self._hashed[path], self._entries[path] = files, entry | {"seen": seen}
            if seen and seen != entry.get("seen") and not (is_ours or self._is_read_only):
                with suppress(OSError):  # A dry run may be of results that are read-only.
                    self._write(path, self._entries[path])
        return self._hashed[path]

    def _entry(self, path: str) -> dict[str, Any]:
        if path not in self._entries:
            try:
                with open(self._place(path), "rb") as file:
                    self._entries[path] = json.load(file)
            except (OSError, ValueError):
                self._entries[path] = {}
        return self._entries[path]

    def _write(self, path: str, entry: dict[str, Any]) -> None:
        self._entries[path] = entry
        os.makedirs(self._folder, exist_ok=True)
        write_whole(Path(self._place(path)), json.dumps(entry))

    def _is_given(self, path: str) -> bool:
        """By the user, and not by a task."""
        return not (self.is_cached(path) or self.last_record(path))

    def _doubt(self, path: str) -> Path:
        return Path(self._place(path)).with_suffix(".changed")

    def _place(self, path: str) -> str:
        """An output goes by its path within the results, so that these can move."""
        name = [path.startswith(self._output), path.removeprefix(self._output)]
        return os.path.join(self._folder, f"{_hash(name)}.json")


def warnings_file(folder: Path, made: str) -> Path:
    """made: a task's first output, within the results."""
    return folder / f"{_hash(made)}.json"


def _changed_library(recorded: Mapping[str, str] | None, software: Software) -> str | None:
    """Of those that both know, since a recipe does not pin all that an environment holds."""
    if recorded is None:
        return "the versions of the libraries are not on record"
    for name, version in software.libraries.items():
        if recorded.get(name, version) != version:
            return f"{name} has changed from {recorded[name]} to {version}"
    return None


def _inputs(value: Any) -> list[str]:
    return list(dict.fromkeys(str(part) for part in leaves(value) if isinstance(part, Path | File)))


def _stamp(file: str) -> _Stamp:
    status = os.stat(file)
    return _Stamp(status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino)


def _walk(path: str) -> Iterator[tuple[str, str]]:
    """Hidden files are others' notes, such as Snakemake's time stamps."""
    if os.path.isfile(path):
        yield "", path
    elif os.path.isdir(path):
        for name in sorted(name for name in os.listdir(path) if not name.startswith(".")):
            for inner, file in _walk(os.path.join(path, name)):
                yield f"{name}/{inner}" if inner else name, file


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:32]


def _hash_file(path: str) -> str:
    return sha256_of(path)[:32]
