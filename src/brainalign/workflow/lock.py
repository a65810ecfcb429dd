"""Lifting the lock that a killed run leaves on the working directory.

Snakemake's lock is a file, which outlives it. So every process of a run also holds a lock of the
kernel's, which does not.
"""

import fcntl
import os
import socket
import sys
import uuid
from contextlib import suppress
from pathlib import Path

from brainalign.core.errors import InputError

_SNAKEMAKE_LOCKS = Path(".snakemake", "locks")
# It holds the last run's host, and an epoch that ends whenever a lock is lifted.
_FILE = Path(".snakemake", "brainalign", "running")
_EPOCH = "BRAINALIGN_EPOCH"


def start_run(output: str, is_unlocking: bool = False) -> None:
    # Where the file system has no locks or no room, Snakemake's lock stands.
    with suppress(OSError):
        _FILE.parent.mkdir(parents=True, exist_ok=True)
        file = os.open(_FILE, os.O_RDWR | os.O_CREAT, 0o666)  # Closing it would let go.
        with suppress(OSError):
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            _take_over(file, output)
        if is_unlocking:
            _write(file, uuid.uuid4().hex)
        fcntl.lockf(file, fcntl.LOCK_SH)
        os.environ[_EPOCH] = _read(file)[1]


def join_run() -> None:
    """In a job, which can outlive its run. It must not write beside the run that follows."""
    with suppress(OSError):
        file = os.open(_FILE, os.O_RDONLY)
        fcntl.lockf(file, fcntl.LOCK_SH)
        if os.environ.get(_EPOCH) not in (None, _read(file)[1]):
            raise InputError("This job was left in the queue by a run that was killed.")


def _take_over(file: int, output: str) -> None:
    """No process of a run is alive. Another workflow's may be, so only this study's locks go."""
    host, epoch = _read(file)
    for lock in _SNAKEMAKE_LOCKS.glob("*.output.lock"):
        if f"\n{output}/" in "\n" + lock.read_text(errors="replace"):
            # Some cluster file systems do not show the kernel's locks to other hosts.
            if host != socket.gethostname():
                return
            lock.with_name(lock.name.replace("output", "input")).unlink(missing_ok=True)
            lock.unlink()
            epoch = uuid.uuid4().hex
            print("brainalign: the last run was killed, so its lock is lifted.", file=sys.stderr)
    _write(file, epoch)


def _write(file: int, epoch: str) -> None:
    os.ftruncate(file, os.pwrite(file, f"{socket.gethostname()} {epoch}".encode(), 0))


def _read(file: int) -> tuple[str, str]:
    host, _, epoch = os.pread(file, 1024, 0).decode(errors="replace").partition(" ")
    return host, epoch
