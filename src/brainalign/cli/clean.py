"""Freeing the stored arrays that a run can compute again."""

import fcntl
import os
import sys
import zipfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Any

from humanfriendly import format_size  # type: ignore[import-untyped]

from brainalign.analyses.registry import ANALYSES
from brainalign.core.bundle import ROOT
from brainalign.core.errors import InputError
from brainalign.io.disk import unusable_path
from brainalign.io.yaml_file import read_config
from brainalign.workflow.jobs import given_files
from brainalign.workflow.ledger import WARNINGS
from brainalign.workflow.plan import config_schema, plan_study

# What lies in cache/. Anything else there stays: the models' commits, the records, a user's files.
_COPIES_OF_INPUTS = {"words.npz", "recordings", "layouts", "embeddings", "passages", "frames"}
_STEPS = {"alignments", "regions", "designs", "control_designs", "decompositions", "fits"}
_STEPS |= {"sampled", "significance", *ANALYSES}
_RESULTS = {"scores"}  # `open_results` reads them.
_BESIDE_ARRAYS = ("provenance.json", "text.json", ".snakemake_timestamp")


def clean(file: str | None, *, is_agreed: bool, is_dry: bool, takes_all: bool) -> None:
    """It goes by what lies in the output, so that it also finds the arrays of earlier configs."""
    default = Path("config.yaml") if os.path.exists("config.yaml") else ROOT / "config.yaml"
    config = read_config(Path(file) if file else default)
    output = config.get("output", config_schema()["properties"]["output"]["default"])
    if not isinstance(output, str) or not output:
        raise InputError(f"output in {file or default} must be the name of a folder.")
    if not (cache := Path(os.path.expanduser(output), "cache")).is_dir():
        print(f"There is nothing to free, since {cache} does not exist.")
        return
    parts = _STEPS | _COPIES_OF_INPUTS | (_RESULTS if takes_all else set())
    if fault := _why_not_computable(config):
        print(f"warning: As it is, this study cannot be computed again: {fault}", file=sys.stderr)
        if not takes_all:
            parts -= _COPIES_OF_INPUTS
            print("So its stored words, recordings and embeddings stay, unless you add --all.")
    try:
        with nullcontext() if is_dry else _claimed(cache):
            sizes = {part: dict(_stored_files(cache / part)) for part in sorted(parts)}
            if _announce(cache, sizes, takes_all) and not is_dry and (is_agreed or _is_confirmed()):
                _free(cache, {path: size for own in sizes.values() for path, size in own.items()})
    except OSError as error:
        raise InputError(unusable_path(error)) from error


def _why_not_computable(config: Mapping[str, Any]) -> str | None:
    try:
        study = plan_study(config)
    except (InputError, OSError) as error:
        return str(error)
    read = given_files(study)
    read.discard(str(study.cache / WARNINGS))  # There may have been none.
    lost = (path for path in sorted(read) if not os.path.exists(path))
    return next((f"{path} is missing." for path in lost), None)


@contextmanager
def _claimed(cache: Path) -> Iterator[None]:
    """The lock of `claim_output`, which needs a planned study and so the data."""
    with (cache / "claim").open("ab") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise InputError(f"a run is writing to {cache.parent}. Wait for it to end.") from error
        except OSError:
            pass  # The file system has no locks.
        yield


def _stored_files(path: Path) -> Iterator[tuple[Path, int]]:
    """With their sizes. A link may lead to what another study uses, so none is followed."""
    if path.is_symlink():
        return
    if path.is_dir():
        for inner in path.iterdir():
            yield from _stored_files(inner)
    elif path.is_file() and (path.name in _BESIDE_ARRAYS or _is_stored_array(path)):
        yield path, path.stat().st_size


def _is_stored_array(path: Path) -> bool:
    if path.suffix == ".npz":
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            return "format_version.npy" in archive.namelist()
    return False


def _announce(cache: Path, sizes: Mapping[str, Mapping[Path, int]], takes_all: bool) -> bool:
    """Whether there is anything to free."""
    totals = {part: sum(own.values()) for part, own in sizes.items() if own}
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
    _remove_empty({own for path in sizes for own in path.parents if cache in own.parents})
    print(f"Freed {format_size(sum(sizes.values()))}. The next run computes these arrays again.")


def _remove_empty(folders: Collection[Path]) -> None:
    for folder in sorted(folders, reverse=True):
        with suppress(OSError):
            folder.rmdir()
