"""Freeing the stored arrays that a run can compute again."""

import fcntl
import os
import sys
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any

from humanfriendly import format_size  # type: ignore[import-untyped]

from brainalign.analyses.registry import OF_BRAINS, OF_MODELS
from brainalign.core.bundle import ROOT
from brainalign.core.errors import InputError
from brainalign.io.disk import unusable_path
from brainalign.io.yaml_file import read_config
from brainalign.study.study import Study, output_folder
from brainalign.study.task import Task
from brainalign.workflow.jobs import given_files
from brainalign.workflow.ledger import WARNINGS, Ledger
from brainalign.workflow.outputs import files_under, is_scrap, looks_stored
from brainalign.workflow.plan import config_schema, plan_study

# What lies in cache/. Anything else there stays: the models' commits, the records, a user's files.
_COPIES_OF_INPUTS = {"words.npz", "recordings", "layouts", "embeddings", "passages", "frames"}
_COPIES_OF_INPUTS |= {"sampled", *OF_MODELS}
_STEPS = {"alignments", "regions", "designs", "control_designs", "decompositions", "fits"}
_STEPS |= {"significance", *OF_BRAINS}
_RESULTS = {"scores"}  # `open_results` reads them.


def clean(file: str | None, *, is_agreed: bool, is_dry: bool, takes_all: bool) -> None:
    """It goes by the records, so that it also finds the arrays of earlier configs."""
    default = Path("config.yaml") if os.path.exists("config.yaml") else ROOT / "config.yaml"
    config = read_config(Path(file) if file else default)
    output = config.get("output", config_schema()["properties"]["output"]["default"])
    if not isinstance(output, str) or not output:
        raise InputError(f"output in {file or default} must be the name of a folder.")
    ledger = Ledger(Path(output_folder(output)), is_read_only=True)
    if not (cache := ledger.output / "cache").is_dir():
        print(f"There is nothing to free, since {cache} does not exist.")
        return
    parts = _STEPS | _COPIES_OF_INPUTS | (_RESULTS if takes_all else set())
    try:
        with nullcontext() if is_dry else _output_lock(cache):
            study, fault = _planned(config)
            makers = study.makers if study else {}
            if fault := fault or _lost_input(cache, ledger, makers):
                print(f"warning: Not all can be computed again: {fault}", file=sys.stderr)
                if not takes_all:
                    parts -= _COPIES_OF_INPUTS
                    print("So the words, recordings and features stay, unless you add --all.")
            inputs = set(map(os.path.realpath, given_files(study) if study else ()))
            sizes = {
                part: {
                    path: path.lstat().st_size
                    for _, path in files_under(cache / part)
                    if _is_ours(path, ledger, makers) and os.path.realpath(path) not in inputs
                }
                for part in sorted(parts)
            }
            if _announce(cache, sizes, takes_all) and not is_dry and (is_agreed or _is_confirmed()):
                _free(
                    cache,
                    {path: size for of_part in sizes.values() for path, size in of_part.items()},
                )
    except OSError as error:
        raise InputError(unusable_path(error)) from error


def _planned(config: Mapping[str, Any]) -> tuple[Study | None, str | None]:
    """The study, and why it cannot run."""
    try:
        study = plan_study(config)
    except (InputError, OSError) as error:
        return None, str(error)
    read = given_files(study)
    read.discard(str(study.cache / WARNINGS))  # There may have been none.
    lost = (path for path in sorted(read) if not os.path.exists(path))
    return study, next((f"{path} is missing." for path in lost), None)


def _lost_input(cache: Path, ledger: Ledger, makers: Mapping[str, Task]) -> str | None:
    """The config does not tell: a subject whose file is gone drops out of a pattern."""
    files = (file for part in sorted(_COPIES_OF_INPUTS) for _, file in files_under(cache / part))
    for path in dict.fromkeys(filter(None, (_output_of(file, ledger, makers) for file in files))):
        task, record = makers.get(str(path)), ledger.last_record(path)
        if task and (not record or ledger.has_same_inputs(task)):
            continue
        if lost := ledger.lost_inputs(path):
            return f"{lost[0]} is missing or has changed."
        # Earlier releases did not record which files they read.
        if "read" not in record and (path.name == "words.npz" or path.parent.name == "recordings"):
            return f"{path} was made from other files than the config names."
    return None


def _output_of(file: Path, ledger: Ledger, makers: Mapping[str, Task]) -> Path | None:
    """The output on record, or of the config, that this file is or lies in."""
    places = takewhile(ledger.is_cached, [file, *file.parents])
    return next((path for path in places if ledger.last_record(path) or str(path) in makers), None)


def _is_ours(file: Path, ledger: Ledger, makers: Mapping[str, Task]) -> bool:
    """Without a list of its files, an output is what an earlier release or a killed job left."""
    if file.is_symlink():
        return False
    if (path := _output_of(file, ledger, makers)) is None:
        part, *inner = file.relative_to(ledger.output / "cache").parts
        is_kept_by_job = part == "passages" or inner[:1] == ["store"]
        return is_kept_by_job and looks_stored(file)
    if is_scrap(file):
        return True
    written, name = ledger.written(path), "" if file == path else file.relative_to(path).as_posix()
    return looks_stored(file) and (written is None or name in written)


@contextmanager
def _output_lock(cache: Path) -> Iterator[None]:
    """The lock of `lock_output`, which needs a planned study and so the data."""
    with (cache / "claim").open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"a run is writing to {cache.parent}. Wait for it to end.") from error
        except OSError:
            pass  # The file system has no locks.
        yield


def _announce(cache: Path, sizes: Mapping[str, Mapping[Path, int]], takes_all: bool) -> bool:
    """Whether there is anything to free."""
    totals = {part: sum(by_file.values()) for part, by_file in sizes.items() if by_file}
    if not totals:
        print(f"There is nothing to free in {cache}.")
        return False
    print(f"{format_size(sum(totals.values()))} of stored arrays can be freed in {cache}:")
    for part in sorted(totals, key=totals.__getitem__, reverse=True):
        print(f"  {format_size(totals[part]):>10}  {part}")
    scores = "" if takes_all else "the scores, "
    print(f"The tables, {scores}the maps, the figures and the report stay.")
    return True


def _is_confirmed() -> bool:
    if not (sys.stdin and sys.stdin.isatty()):
        raise InputError("nothing was removed, since there is no terminal to ask on. Add --yes.")
    with suppress(EOFError, KeyboardInterrupt):
        question = "The next run would compute them again. Remove them? [y/N] "
        if input(question).strip().lower() in ("y", "yes"):
            return True
    print("Nothing was removed.")
    return False


def _free(cache: Path, sizes: Mapping[Path, int]) -> None:
    for path in sizes:
        path.unlink(missing_ok=True)
    _remove_empty({parent for path in sizes for parent in path.parents if cache in parent.parents})
    print(f"Freed {format_size(sum(sizes.values()))}. The next run computes these arrays again.")


def _remove_empty(folders: Collection[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
