"""The unit of work, which is done again only if what it reads has changed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import Any


@dataclass(frozen=True)
class Call:
    """A function by its name, since planning must not import what it needs.

    Its result is taken to depend on its code and on its arguments: on the content of each `Path`
    and `File` among them, at any depth, and on every other value that is no `Label`.
    """

    function: str  # as `module:name`
    arguments: Mapping[str, Any]

    def __call__(self, *first: Any, **more: Any) -> Any:
        return resolve_name(self.function)(*first, **self.arguments, **more)


def call(function: str, /, **arguments: Any) -> Call:
    return Call(function, arguments)


@dataclass(frozen=True)
class Needs:
    """What a task asks of the machine. None of it reruns anything."""

    # Beyond the libraries. The function is called with the threads, once the inputs exist.
    memory_mb: float | Callable[[int], float] = 0
    seconds: float = 0.05  # on one core: a guess from the config alone, by which jobs are cut
    measured_seconds: Callable[[], float] | None = None  # a better one, once the inputs exist
    can_use_gpu: bool = False


@dataclass(frozen=True, eq=False)
class Task:
    """Its function also gets `writes`, and if it takes them `threads`, `device` and `digest`."""

    rule: str
    work: Call
    writes: Mapping[str, Path | Sequence[Path]]  # files and folders, which start out absent
    name: str = ""  # which of its rule's tasks it is
    # A task with an owner, such as a subject, shares a job with others. One without is a job alone,
    # and its rule lists what it writes.
    owner: str | None = None
    environment: str = "analysis"
    needs: Needs = Needs()
    after: Sequence[Path] = ()  # what must be made first, though it is not read
    builds_on_outputs: bool = False  # They are then left in place for it.
    is_always_stale: bool = False
    is_on_request: bool = False  # It runs only if one of its outputs is named as a target.
    stage: int = 0  # Tasks of one function that follow each other differ in it, and share no job.

    @property
    def outputs(self) -> list[Path]:
        groups = self.writes.values()
        return [
            path
            for written in groups
            for path in ([written] if isinstance(written, Path) else written)
        ]


def leaves(value: Any) -> Iterator[Any]:
    """The paths, text and numbers in arguments, and each dataclass and named tuple on the way."""
    if isinstance(value, Mapping):
        value = list(value.items())
    elif is_dataclass(value):
        yield value
        value = [getattr(value, entry.name) for entry in fields(value)]
    elif hasattr(value, "_fields"):
        yield value
    if not isinstance(value, list | tuple):
        yield value
        return
    for part in value:
        yield from leaves(part)


def as_path(text: str) -> Path:
    """How a path is unpickled in a job."""
    return Path(text)
