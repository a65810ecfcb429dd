"""A data set of the user's own files."""

import ast
import glob
import os
import re
from collections.abc import Mapping
from typing import Any

from brainalign.config.validation import REQUIRED
from brainalign.datasets.dataset import Dataset, make_timeline
from brainalign.errors import InputError

DEFAULTS: dict[str, Any] = {
    "words": REQUIRED,
    "recordings": REQUIRED,
    "tr": REQUIRED,
    "subjects": None,
    "start_time": 0,
    "runs": None,
    "trim": [0, 0],
    "high_pass": None,
    "mask": None,
    "channels": None,
}

_SUBJECT = "{subject}"


def describe(settings: Mapping[str, Any], folder: str) -> Dataset:
    return describe_partly_downloaded(settings, checksums={}, downloaded_shape=(0, 0))


def describe_partly_downloaded(
    settings: Mapping[str, Any], checksums: Mapping[str, str], downloaded_shape: tuple[int, int]
) -> Dataset:
    """The paths in `checksums` need not exist yet; such recordings have `downloaded_shape`."""

    def located(key: str, path: str) -> str:
        return path if path in checksums else _existing_file(key, path)

    words = located("words", settings["words"])
    recordings = {
        subject: located("recordings", path)
        for subject, path in _recording_paths(settings, checksums).items()
    }
    timelines = {}
    for subject, path in recordings.items():
        shape = downloaded_shape if path in checksums else _matrix_shape(path)
        _check_shape(settings, path, shape)
        timelines[subject] = make_timeline(settings, settings["runs"] or [shape[0]])
    mask = settings["mask"] and located("mask", settings["mask"])
    return Dataset(settings, words, recordings, timelines, mask or None, checksums=checksums)


def _existing_file(key: str, path: str) -> str:
    path = os.path.expanduser(path)
    if not os.path.isfile(path):
        raise InputError(
            f"dataset.{key}: there is no file {path}. "
            f"Correct the path; a relative one starts from {os.getcwd()}."
        )
    if re.search("[{}]", path):
        raise InputError(f"dataset.{key}: Snakemake cannot use braces in {path}. Rename it.")
    return path


def _recording_paths(settings: Mapping[str, Any], checksums: Mapping[str, str]) -> dict[str, str]:
    pattern = os.path.normpath(os.path.expanduser(settings["recordings"]))
    if _SUBJECT not in pattern:
        raise InputError(
            f"dataset.recordings: {pattern} lacks {_SUBJECT}. Write it where the subject's name "
            f"stands, as in data/{_SUBJECT}.npy."
        )
    first, second, *rest = map(re.escape, pattern.split(_SUBJECT))
    matcher = re.compile(f"{first}([^/]+){second}" + "".join(rf"(?:\1){part}" for part in rest))
    paths = [*glob.glob(glob.escape(pattern).replace(_SUBJECT, "*")), *checksums]
    found = {match[1]: path for path in sorted(paths) if (match := matcher.fullmatch(path))}
    if not found:
        raise InputError(
            f"dataset.recordings: no file matches {pattern}. "
            f"Correct the path; a relative one starts from {os.getcwd()}."
        )
    subjects = settings["subjects"] or list(found)
    for subject in subjects:
        if subject not in found:
            raise InputError(
                f"dataset.subjects: there is no file {pattern.replace(_SUBJECT, subject)}. "
                f"Choose from {', '.join(found)}, and put a name with leading zeros in quotes."
            )
    return {subject: found[subject] for subject in subjects}


def _check_shape(settings: Mapping[str, Any], path: str, shape: tuple[int, int]) -> None:
    n_samples, n_channels = shape
    if settings["runs"] and sum(settings["runs"]) != n_samples:
        raise InputError(
            f"dataset.runs adds up to {sum(settings['runs'])} samples, but {path} has {n_samples} "
            "rows. Correct the runs, and check that the matrix is samples x channels."
        )
    channels = settings["channels"]
    if channels is not None and len(channels) != n_channels:
        raise InputError(
            f"dataset.channels names {len(channels)} channels, but {path} has {n_channels} "
            "columns. Give one name per column, and check that the matrix is samples x channels."
        )
    if "all" in (channels or []):
        raise InputError("dataset.channels: the region all is every channel. Use another name.")


def _matrix_shape(path: str) -> tuple[int, int]:
    """Read without NumPy, which Snakemake's own environment may lack."""
    if path.lower().endswith(".npy"):
        shape = _npy_shape(path)
    elif path.lower().endswith(".txt"):
        with open(path, encoding="utf-8-sig", errors="replace") as lines:
            widths = [width for line in lines if (width := len(line.partition("#")[0].split()))]
        shape = (len(widths), max(widths, default=0))
    else:
        raise InputError(f"dataset.recordings: {path} is not .npy or .txt. Use numpy.save.")
    if len(shape) != 2 or min(shape) == 0:
        raise InputError(f"{path} has the shape {shape}. Save it as samples x channels.")
    return shape[0], shape[1]


def _npy_shape(path: str) -> tuple[int, ...]:
    try:
        with open(path, "rb") as file:
            preamble = file.read(8)
            if not preamble.startswith(b"\x93NUMPY"):
                raise ValueError("it does not start like one")
            length = int.from_bytes(file.read(2 if preamble[6] == 1 else 4), "little")
            header = ast.literal_eval(file.read(length).decode())
    except (OSError, ValueError, SyntaxError, IndexError) as error:
        raise InputError(f"{path} is no readable .npy file ({error}). Use numpy.save.") from error
    if not re.fullmatch(r"[<>|=]?[fiu]\d+", str(header["descr"])):
        raise InputError(
            f"{path} holds values of type {header['descr']}, not real numbers. "
            "Save it again as an array of floats; pickled objects are never loaded."
        )
    return tuple(header["shape"])
