"""Making room for a task's outputs without losing a file that it did not write."""

import filecmp
import logging
import os
import re
import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from brainalign.study.task import Task
from brainalign.workflow.ledger import Ledger

_SET_ASIDE = "set_aside"  # in the output folder
_HELD = ".held-by-brainalign"  # after an output's name, for what waits while its task runs
_BESIDE_ARRAYS = ("provenance.json", "text.json")
# Snakemake's note in a folder, and what a killed `save_arrays` leaves
_SCRAP = re.compile(r"\.snakemake_timestamp|\..+\.npz\.\d+")

log = logging.getLogger(__name__)


@contextmanager
def room_for(task: Task, ledger: Ledger) -> Iterator[None]:
    """Within it the outputs hold only what the task writes. Others' files return afterwards."""
    for path in task.outputs:
        _put_back(path, ledger)  # from a job that was killed
    # A stored recording may be the last copy of an input that turns out to be broken.
    old_arrays = [path for path in task.outputs if _is_single_array(path, ledger)]
    # A download is kept if it is right, and replaced if it is not.
    placed = [path for path in task.outputs if task.builds_on_outputs and _is_placed(path, ledger)]
    try:
        for path in task.outputs:
            if path in old_arrays:
                path.rename(_held(path))
            elif path in placed:
                shutil.copy2(path, partial := path.with_name(f".{path.name}{_HELD}"))
                partial.rename(_held(path))
            elif not task.builds_on_outputs or (path.is_dir() and ledger.is_altered(path)):
                clear(path, ledger)
            if path.is_dir():
                _hold_others(path, ledger, task.builds_on_outputs)
            path.parent.mkdir(parents=True, exist_ok=True)
        ledger.begin(task)
        yield
        for path in [*old_arrays, *placed]:
            if path in placed and not filecmp.cmp(path, _held(path), shallow=False):
                set_aside(_held(path), ledger.output, path)
            _held(path).unlink(missing_ok=True)
    finally:
        for path in task.outputs:
            _put_back(path, ledger)


def clear(path: Path, ledger: Ledger) -> None:
    """Delete what a task wrote here. In a folder, others' files stay."""
    written, is_cached = ledger.written(path), ledger.is_cached(path)
    present = ledger.files(path) if written and not is_cached else {}
    for name, file in files_under(path):
        if is_scrap(file) or (is_cached and not name):
            is_ours = True
        elif written and name in written:
            # Outside the cache, a result that has changed has been edited.
            is_ours = is_cached or present.get(name) == written[name]
        elif is_cached and looks_stored(file):
            # Without a list of files, an earlier release or a killed job wrote it.
            is_ours = written is None
        elif name:
            continue
        else:
            is_ours = False
        if is_ours:
            file.unlink()
        else:
            set_aside(file, ledger.output)
    _remove_empty(path)
    ledger.look_again(path)


def set_aside(file: Path, output: Path, name: Path | None = None) -> None:
    """name: its path in the output folder, if it does not lie there now."""
    name = name or file
    places = (output / _SET_ASIDE / str(n) / name.relative_to(output) for n in count(1))
    _move(file, place := next(place for place in places if not os.path.lexists(place)))
    log.warning("No record shows that a run wrote %s as it is, so it was moved to %s.", name, place)


def files_under(path: Path) -> Iterator[tuple[str, Path]]:
    """By their names in it. A link may lead to what another study uses, so none is followed."""
    if path.is_dir() and not path.is_symlink():
        for inner in sorted(path.iterdir()):
            for name, file in files_under(inner):
                yield f"{inner.name}/{name}" if name else inner.name, file
    elif os.path.lexists(path):
        yield "", path


def looks_stored(file: Path) -> bool:
    """Whether a file in the cache would be read as a result."""
    return file.name in _BESIDE_ARRAYS or file.match("layer-*.npz") or is_stored_array(file)


def is_stored_array(file: Path) -> bool:
    if file.suffix == ".npz":
        with suppress(OSError, zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
            return "format_version.npy" in archive.namelist()
    return False


def is_scrap(file: Path) -> bool:
    return bool(_SCRAP.fullmatch(file.name))


def _is_single_array(path: Path, ledger: Ledger) -> bool:
    return path.suffix == ".npz" and path.is_file() and ledger.is_cached(path)


def _is_placed(path: Path, ledger: Ledger) -> bool:
    """Whether it is a file that the user has put there."""
    if not path.is_file() or ledger.is_cached(path):
        return False
    return ledger.files(path) != ledger.written(path)


def _held(path: Path) -> Path:
    return path.with_name(path.name + _HELD)


def _hold_others(folder: Path, ledger: Ledger, builds_on_it: bool) -> None:
    written = ledger.written(folder)
    for name, file in files_under(folder):
        if not name or is_scrap(file) or (builds_on_it and name in (written or {})):
            continue
        if not (builds_on_it and looks_stored(file)):
            _move(file, _held(folder) / name)
        elif written is not None:
            set_aside(file, ledger.output)
    _remove_empty(folder)


def _put_back(path: Path, ledger: Ledger) -> None:
    for name, file in files_under(held := _held(path)):
        if not name:
            file.replace(path)
        elif os.path.lexists(path / name):
            set_aside(file, ledger.output, path / name)
        else:
            _move(file, path / name)
        ledger.look_again(path)
    _remove_empty(held)


def _move(file: Path, place: Path) -> None:
    place.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(file, place)


def _remove_empty(folder: Path) -> None:
    if not folder.is_symlink():
        for inner, _, _ in os.walk(folder, topdown=False):
            with suppress(OSError):
                os.rmdir(inner)
