"""The header of a .npy file, and the values of a small one, without NumPy."""

import ast
import math
import os
import re
import struct
import sys
import zipfile
from pathlib import Path
from typing import IO, Any, NamedTuple

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit

_TYPE = re.compile(r"([<>|=]?)([fiubUS])(\d+)")
_STRUCT_CODES = {"f2": "e", "f4": "f", "f8": "d", "i1": "b", "i2": "h", "i4": "i", "i8": "q"}
_LONGEST_HEADER = 10_000


class Header(NamedTuple):
    shape: tuple[int, ...]
    byte_order: str
    kind: str
    item_size: int


def read_header(file: IO[bytes], name: str | Path, size: int, kinds: str = "fiub") -> Header:
    """Check that the `size` bytes of `file` are a whole array of one of NumPy's `kinds`."""
    try:
        preamble = file.read(8)
        if not preamble.startswith(b"\x93NUMPY"):
            raise ValueError("it does not start like one")
        length = int.from_bytes(file.read(2 if preamble[6] == 1 else 4), "little")
        fields = ast.literal_eval(file.read(min(length, _LONGEST_HEADER)).decode())
        shape, description = tuple(map(int, fields["shape"])), str(fields["descr"])
    except (OSError, ValueError, SyntaxError, LookupError, TypeError) as error:
        raise InputError(
            f"{name} is no readable .npy file ({error}). Use numpy.save; "
            "pickled objects are never loaded."
        ) from error
    match = _TYPE.fullmatch(description)
    if not match or match[2] not in kinds:
        wanted, example = ("real numbers", "floats") if "f" in kinds else ("text", "strings")
        raise InputError(
            f"{name} holds values of type {description}, not {wanted}. "
            f"Save it again as an array of {example}; pickled objects are never loaded."
        )
    item_size = int(match[3]) * (4 if match[2] == "U" else 1)
    check_limit(name, math.prod(shape), "values")
    if file.tell() + math.prod(shape) * item_size > size:
        raise InputError(f"{name} is cut short of its shape {shape}. Copy or save it again.")
    return Header(shape, ">" if match[1] == ">" else "<", match[2], item_size)


def read_shape(path: str | Path) -> tuple[int, ...]:
    with open(path, "rb") as file:
        return read_header(file, path, os.path.getsize(path)).shape


def stored_shape(path: Path, name: str) -> tuple[int, ...]:
    """Of one of our own arrays. Zeros where it is yet to be written, or to be written again."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
            return read_header(file, path, sys.maxsize, "fiubU").shape
    except (OSError, KeyError, zipfile.BadZipFile, InputError):
        return (0, 0)


def stored_count(path: Path, name: str) -> int:
    """A whole number among our own arrays. 0 where it is yet to be written."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open(f"{name}.npy") as file:
            read_header(file, path, sys.maxsize, "i")
            return int.from_bytes(file.read(), sys.byteorder)
    except (OSError, KeyError, zipfile.BadZipFile, InputError):
        return 0


def read_list(path: str | Path, kinds: str) -> list[Any]:
    """The numbers (`kinds` fiu) or strings (US) of a single row or column."""
    with open(path, "rb") as file:
        shape, order, kind, size = read_header(file, path, os.path.getsize(path), kinds)
        count = math.prod(shape)
        if count != max(shape, default=0) or not size:
            raise InputError(f"{path} has the shape {shape}. Save it as a single list.")
        check_limit(path, count, "samples")
        content = file.read(count * size)
    if kind in "US":
        encoding = "utf-8" if kind == "S" else {"<": "utf-32-le", ">": "utf-32-be"}[order]
        items = (content[at : at + size] for at in range(0, len(content), size))
        return [item.decode(encoding, errors="replace").rstrip("\0") for item in items]
    code = _STRUCT_CODES[f"{kind.replace('u', 'i')}{size}"]
    return list(struct.unpack(f"{order}{count}{code.upper() if kind == 'u' else code}", content))
