"""Getting a public data set's files."""

import logging
import os
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path

import pooch

from brainalign.core.errors import InputError
from brainalign.core.progress import with_progress
from brainalign.io.disk import sha256_of
from brainalign.io.public import mirrored

log = logging.getLogger(__name__)


def download(
    *, url: str, checksums: Mapping[str, str], folder_key: str, files: Sequence[Path]
) -> None:
    """checksums: by each file's path under the URL. folder_key: the key that takes a local copy."""
    pooch.get_logger().setLevel(logging.WARNING)
    url = mirrored(url).rstrip("/")
    for file, name in with_progress(list(zip(files, checksums, strict=True)), "files"):
        if file.is_file() and sha256_of(file) == checksums[name]:
            continue
        try:
            # pooch keeps a file whose checksum holds, and moves a new one in only if it does.
            shared = pooch.retrieve(f"{url}/{name}", checksums[name], checksums[name], _cache())
        except (OSError, ValueError) as error:
            if getattr(error, "filename", None):  # The cache is at fault, and not the server.
                raise
            log.info("%s", error)
            is_wrong = isinstance(error, ValueError) and not isinstance(error, OSError)
            cause = "fail their checksums" if is_wrong else "cannot be downloaded"
            raise InputError(
                f"The files at {url}, such as {name}, {cause}. Fetch them by hand, put them in a "
                f"folder with their subfolders, and set {folder_key} to it."
            ) from error
        shutil.copyfile(shared, file)


def advise(*, advice: str, file: Path) -> None:
    """Stands in for files that only the user can fetch."""
    raise InputError(advice)


def _cache() -> Path:
    """Which all studies share."""
    given = os.environ.get("BRAINALIGN_DATA")
    return Path(given).expanduser() if given else Path(pooch.os_cache("brainalign"), "data")
