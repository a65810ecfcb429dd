"""One array of real numbers from .npy, .npz, .mat, HDF5 or text."""

import math
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from brainalign.core.errors import InputError
from brainalign.core.limits import check_limit, check_matrix_limits
from brainalign.io.formats.blank_rows import Expected
from brainalign.io.formats.matlab import list_variables, read_variable
from brainalign.io.formats.npy import read_header, read_shape
from brainalign.io.formats.suffixes import ARRAYS, TEXT, is_format
from brainalign.io.formats.text_matrix import TextMatrix, TextTable

_Shapes = Mapping[str, tuple[int, ...]]


class Matrix(NamedTuple):
    values: np.ndarray
    names: list[str] | None = None  # of the columns, where a table has a header


def read_matrix(path: Path, variable: str | None = None, trim: Sequence[int] = (0, 0)) -> Matrix:
    """A samples x channels matrix. trim: the samples at each end that a table may leave empty."""
    if is_format(path, TEXT):
        text = TextMatrix(table := TextTable(path, Expected(trim)))
        return Matrix(read_columns(table, text.columns), text.names)
    values = read_array(path, variable)
    if values.ndim != 2 or not values.size:
        raise InputError(f"{path} has the shape {values.shape}. Save it as samples x channels.")
    check_matrix_limits(path, *values.shape)
    return Matrix(values)


def read_columns(table: TextTable, columns: Sequence[int]) -> np.ndarray:
    values = np.empty((table.n_samples, len(columns)))
    for index, row in enumerate(table.rows(columns)):
        values[index] = row
    return values


def read_array(path: Path, variable: str | None = None) -> np.ndarray:
    """Of a file with several arrays: `variable`, or the only matrix, or the one named data."""
    if not is_format(path, ARRAYS):
        raise InputError(f"{path} is not one of {', '.join(ARRAYS)}. Save it with numpy.save.")
    readers = {".npy": _read_npy, ".npz": _read_npz, ".mat": _read_mat}
    try:
        values = readers.get(path.suffix.lower(), _read_hdf5)(path, variable)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise InputError(
            f"{path} cannot be read ({error}). It may be cut short: copy or save it again."
        ) from error
    if values.dtype.kind not in "fiub":
        raise InputError(f"{path} holds values of type {values.dtype}, not real numbers.")
    return values


def read_runs(path: Path, variable: str | None) -> list[np.ndarray]:
    """The cells of a MATLAB cell array, as CND keeps its trials, or else the one array."""
    cells: Any = read_variable(path, variable) if variable and is_format(path, (".mat",)) else None
    if not isinstance(cells, list) and getattr(cells, "dtype", None) != np.dtype(object):
        return [read_array(path, variable)]
    runs = [np.asarray(cell) for cell in (cells if isinstance(cells, list) else np.ravel(cells))]
    if not runs or any(run.dtype.kind not in "fiu" for run in runs):
        raise InputError(f"{variable} in {path} must hold a matrix of numbers in each cell.")
    return runs


def _read_npy(path: Path, variable: str | None) -> np.ndarray:
    read_shape(path)
    return np.asarray(np.load(path, mmap_mode="r", allow_pickle=False))


def _read_npz(path: Path, variable: str | None) -> np.ndarray:
    shapes, refusals = {}, {}
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            name = member.filename.removesuffix(".npy")
            with archive.open(member) as file:
                try:
                    shapes[name] = read_header(file, f"{name} in {path}", member.file_size).shape
                except InputError as error:
                    refusals[name] = error  # It matters only if it is the array to read.
    if (variable or "data") in refusals or (refusals and not shapes):
        raise refusals.get(variable or "data", next(iter(refusals.values())))
    with np.load(path, allow_pickle=False) as arrays:
        pickled = [name for name, error in refusals.items() if "type |O" in str(error)]
        return np.asarray(arrays[_choose(path, shapes, variable, pickled)])


def _read_mat(path: Path, variable: str | None) -> np.ndarray:
    if variable and "." in variable:
        return np.asarray(read_variable(path, variable))
    shapes, containers = list_variables(path)
    name = _choose(path, shapes, variable, containers)
    return np.reshape(read_variable(path, name), shapes[name])


def _read_hdf5(path: Path, variable: str | None) -> np.ndarray:
    import h5py

    with h5py.File(path, "r") as file:
        if "pandas_type" in {key for group in file.values() if group for key in group.attrs}:
            raise InputError(
                f"{path} was written by pandas, which parts the columns by type. "
                "Save the table with to_csv."
            )
        names: list[str] = []
        file.visit(names.append)
        arrays = (name for name in names if isinstance(file[name], h5py.Dataset))
        shapes = {
            name: file[name].shape or () for name in arrays if file[name].dtype.kind in "fiub"
        }
        array = file[_choose(path, shapes, variable and variable.lstrip("/"))]
        return np.asarray(array[()].T if "MATLAB_class" in array.attrs else array[()])


def _choose(path: Path, shapes: _Shapes, variable: str | None, unseen: Sequence[str] = ()) -> str:
    """`unseen` names containers. The recording may be in one, so no other is taken unasked."""
    if variable is None:
        matrices = [name for name, shape in shapes.items() if sum(n > 1 for n in shape) > 1]
        candidates = matrices or list(shapes)
        variable = candidates[0] if len(candidates) == 1 and not unseen else "data"
    if variable not in shapes:
        held = ", ".join([*(f"{name} {shape}" for name, shape in shapes.items()), *unseen])
        raise InputError(
            f"{path} has no array of numbers named {variable}. It holds {held or 'none'}. "
            "Name one in dataset.variable, or a struct's field as in results.data."
        )
    check_limit(path, math.prod(shapes[variable]), "values")
    return variable
