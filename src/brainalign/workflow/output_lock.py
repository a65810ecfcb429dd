"""A run's claim on its output folder, which runs from other working directories respect too."""

import errno
import fcntl
import hashlib
import json
import os

from brainalign.core.errors import InputError
from brainalign.study.study import Study

_FILE = "cache/claim"  # It holds a hash of the study that last ran.


def lock_output(study: Study) -> None:
    """For as long as this process lives."""
    path = study.output / _FILE
    path.parent.mkdir(parents=True, exist_ok=True)
    file = os.open(path, os.O_RDWR | os.O_CREAT, 0o666)  # Closing it would let go.
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError as error:
        raise InputError(
            f"output: another run is writing to {study.output}. Wait for it, or name another."
        ) from error
    except OSError:
        pass  # The file system has no locks.
    os.pwrite(file, _digest(study), 0)
    for folder in (study.output, *(entry for entry in study.output.iterdir() if entry.is_dir())):
        if not os.access(folder, os.W_OK):
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES), str(folder))


def refuse_another_study(study: Study) -> None:
    """A cluster job reads the config again, and must see the study that its run does."""
    path = study.output / _FILE
    if path.exists() and path.read_bytes() != _digest(study):
        message = "The config or the subjects changed while jobs were queued. Start the run again."
        (study.output / "logs").mkdir(exist_ok=True)
        (study.output / "logs/run.log").write_text(f"ERROR: {message}\n")
        raise InputError(message)


def _digest(study: Study) -> bytes:
    seen = [study.values, study.dataset and list(study.dataset.subjects)]
    return hashlib.sha256(json.dumps(seen).encode()).hexdigest().encode()
