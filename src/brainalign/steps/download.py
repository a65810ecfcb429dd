"""Download one file of a data set."""

import logging
from pathlib import Path

import pooch

from brainalign.errors import InputError

log = logging.getLogger(__name__)


def run(*, file: Path, url: str, name: str, sha256: str, folder_key: str) -> None:
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        # pooch writes to a temporary file, and moves it into place only if the checksum holds.
        pooch.retrieve(f"{url.rstrip('/')}/{name}", f"sha256:{sha256}", file.name, file.parent)
    except (OSError, ValueError) as error:
        log.info("%s", error)
        cause = "fail their checksums" if isinstance(error, ValueError) else "cannot be downloaded"
        folder = file.parents[len(Path(name).parts) - 1]
        raise InputError(
            f"The files at {url} {cause}. Fetch them by hand, put them in a folder such as "
            f"{folder} with their subfolders, and set {folder_key} to it."
        ) from error
