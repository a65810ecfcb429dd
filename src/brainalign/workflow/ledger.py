"""What each result was made from, kept beside the results. Runs on Python 3.10.

A task is current if its code, its libraries, its settings and the content of its inputs are those
on record, and its outputs are still what it wrote. Times, paths and Snakemake have no say.
"""

import hashlib
import json
import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple

from brainalign.core.files import Aside, File, Label
from brainalign.io.disk import write_whole
from brainalign.study.task import Task
from brainalign.workflow.warning_kinds import Warned

_Files = dict[str, str]  # the hash of each file in a folder, by its path there; of a file, by ""

WARNINGS = "warnings"  # in the cache, with a file for each task that gave any

_CHUNK = 1 << 20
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


class Ledger:
    """A small file for each path: the hashes of its files, and for an output what made it."""

    def __init__(self, output: Path) -> None:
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
        return _hash([software, self._plain(value, inputs), inputs])

    def why_due(self, task: Task, software: Software) -> str | None:
        if task.is_always_due:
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
            # Further files may be the user's own, which a rerun would delete.
            if record and not record["files"].items() <= self._files(path).items():
                return f"{path} is lost or has changed"
        return None

    def forget(self, task: Task) -> None:
        for path in map(str, task.outputs):
            self._entries[path] = {}
            self._hashed.pop(path, None)
            Path(self._place(path)).unlink(missing_ok=True)

    def record(self, task: Task, basis: Mapping[str, Any]) -> None:
        for path in map(str, task.outputs):
            self._hashed.pop(path, None)
            files = self._files(path, is_ours=True)
            self._write(path, self._entry(path) | {"made": {**basis, "files": files}})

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
        own = {each.name: getattr(value, each.name) for each in fields(value)}
        return [type(value).__name__, self._plain(own, inputs)]

    def _files(self, path: str, is_ours: bool = False) -> _Files:
        """A file is read only if its size, its times or its inode are not those on record."""
        if path not in self._hashed:
            entry, seen, files = self._entry(path), {}, {}
            for name, file in _walk(path):
                status = os.stat(file)
                stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
                *known_stamp, known = entry.get("seen", {}).get(name, [None])
                files[name] = known if known_stamp == stamp else _hash_file(file)
                if (
                    is_ours
                    or known_stamp == stamp
                    or abs(time.time_ns() - status.st_ctime_ns) > _TICK_NS
                ):
                    seen[name] = [*stamp, files[name]]
            self._hashed[path], self._entries[path] = files, entry | {"seen": seen}
            if seen and seen != entry.get("seen") and not is_ours:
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
    digest = hashlib.sha256()
    with open(path, "rb") as file:
        while chunk := file.read(_CHUNK):
            digest.update(chunk)
    return digest.hexdigest()[:32]
