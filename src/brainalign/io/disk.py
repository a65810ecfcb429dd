"""Room on the disk, and writes that a killed job cannot leave half done."""

import errno
import hashlib
import os
import tempfile
import uuid
from collections.abc import Iterable
from pathlib import Path

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_TRIAL_BYTES = 32_000


def full_disk(error: BaseException | None) -> str | None:
    """The message for the user, if lack of room lies behind the error."""
    while error:
        if isinstance(error, OSError) and error.errno in _NO_ROOM:
            return (
                f"The disk is full ({os.strerror(error.errno)}). Make room and repeat the command, "
                "which keeps finished work. encoding.keep_fits: false needs less."
            )
        error = error.__cause__ or error.__context__
    return None


def full_folder(folders: Iterable[str]) -> str | None:
    """The same message if a folder has no room. Only writing to it shows a spent quota."""
    for folder in folders:
        try:
            with tempfile.TemporaryFile(dir=folder) as file:
                file.write(bytes(_TRIAL_BYTES))
        except OSError as error:
            if message := full_disk(error):
                return message
    return None


def size_on_disk(path: str | Path) -> int:
    """The bytes in a file, or in all under a folder. 0 for what is not there."""
    if os.path.isdir(path):
        return sum(size_on_disk(entry.path) for entry in os.scandir(path))
    return os.path.getsize(path) if os.path.exists(path) else 0


def unusable_path(error: OSError) -> str:
    """The message for a file or folder that the system refuses."""
    return full_disk(error) or (
        f"{error.filename} cannot be used: {error.strerror}. Check that you may read the data and "
        "write to the output folder, or set output to another."
    )


def write_whole(path: Path, text: str) -> None:
    """A killed job leaves the old text or the new, and never a part."""
    unfinished = path.with_name(f".{path.name}.{uuid.uuid4().hex}")
    unfinished.write_text(text, encoding="utf-8")
    unfinished.replace(path)


def sha256_of(path: str | Path) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
