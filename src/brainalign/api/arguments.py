"""Arrays from a notebook, which no reader has checked."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.placed import PlacedVectors
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.scaling import zscore

_FEWEST_DISTINCT = 40
_MOST_COMMON = 0.1  # the share of a text that its commonest word stays under


def as_array(values: ArrayLike, name: str, *axes: str, may_lack: bool = False) -> np.ndarray:
    """Real numbers along these axes. It may be the caller's own array, so it is read-only.

    may_lack: whether NaN and infinity are allowed.
    """
    array = _as_numbers(values, name).view()
    if array.ndim != len(axes) or not array.size:
        raise InputError(f"{name} has the shape {array.shape}, but must be ({', '.join(axes)}).")
    if not may_lack and not (is_finite := np.isfinite(array)).all():
        raise InputError(
            f"{name} holds NaN or infinity, first in row {np.nonzero(~is_finite)[0][0]}."
        )
    array.flags.writeable = False
    return array


def require_same_length(unit: str, **arrays: np.ndarray) -> None:
    if len({len(array) for array in arrays.values()}) > 1:
        shapes = " and ".join(f"{name} {array.shape}" for name, array in arrays.items())
        raise InputError(
            f"{shapes} must both have a row for each {unit}. Check that neither is transposed."
        )


def as_positions(positions: ArrayLike | None, n_channels: int) -> np.ndarray | None:
    if positions is None:
        return None
    places = as_array(positions, "positions", "channels", "3").astype(np.float64)
    if places.shape != (n_channels, 3):
        raise InputError(
            f"positions has the shape {places.shape}, but must be ({n_channels}, 3): a row for "
            "each column of the recording. Check that neither is transposed."
        )
    if n_channels > 1 and np.ptp(places, axis=0).max() < 1:
        raise InputError("positions all lie within a millimetre. Give them in millimetres.")
    return places


def as_words(words: Iterable[str]) -> list[str]:
    # All of these can be iterated, and would give letters, keys or column names.
    if isinstance(words, str | Mapping | Set) or getattr(words, "ndim", 1) != 1:
        raise InputError(
            f"words must be a list of words in their order, not a {type(words).__name__}. "
            "Split a text with text.split(), or give one column of a table."
        )
    listed = list(words)
    if not listed:
        raise InputError("words is empty.")
    for index, word in enumerate(listed):
        if not isinstance(word, str) or not word.strip():
            raise InputError(
                f"words holds {word!r} at index {index}, which is no word. If pandas read the "
                "words, give it dtype={'word': str} and keep_default_na=False."
            )
    return [word.strip() for word in listed]


def as_onsets(onsets: ArrayLike) -> np.ndarray:
    given = as_array(onsets, "onsets", "words")
    # By way of its decimals, a float32 on the boundary of two samples stays on it.
    times = (given.astype(str) if given.dtype == np.float32 else given).astype(np.float64)
    for index in np.flatnonzero(np.diff(times) < 0)[:1] + 1:
        raise InputError(
            f"onsets: {times[index]:g} at index {index} lies before the previous word's, "
            f"{times[index - 1]:g}. If the clock restarts with each run, add each run's start to "
            "its onsets. Otherwise sort the onsets, and the vectors with them."
        )
    return times


def as_features(given: ArrayLike | Features, name: str) -> Features:
    matrix = given.vectors if isinstance(given, Features) else given
    vectors = as_array(matrix, name, "words", "dimensions")
    placed = given if isinstance(given, Features) and given.places is not None else matrix
    places = placed.places if isinstance(placed, Features | PlacedVectors) else None
    if places is not None:
        places = as_array(places, f"{name}: places", "words")
        require_same_length("word", **{name: vectors, "places": places})
    if not isinstance(given, Features) or given.is_summed is None:
        return Features(vectors, places=places)
    is_summed = np.asarray(given.is_summed)
    if is_summed.dtype != bool or is_summed.shape != vectors.shape[1:]:
        raise InputError(
            f"{name}: is_summed must be True or False for each of its {vectors.shape[1]} columns."
        )
    return Features(vectors, is_summed)


def word_labels(given: ArrayLike | Features | None) -> list[str] | None:
    """Stand-ins for the words, by which repeats are found: equal vectors get one label. None where
    too few differ for that, as with word length."""
    if given is None:
        return None
    if isinstance(given, PlacedVectors) and given.labels is not None:
        return list(map(str, given.labels))
    vectors = as_features(given, "vectors").vectors.astype(np.float64)
    # Two projections, rounded, since a network's batches round alike only nearly.
    mixed = zscore(vectors) @ np.random.default_rng(0).standard_normal((vectors.shape[1], 2))
    distinct, labels = np.unique(zscore(mixed).round(3), axis=0, return_inverse=True)
    # A vector that stays for a while, or a common one such as zeros, is not a word's own.
    is_common = np.bincount(labels)[labels] > _MOST_COMMON * len(labels)
    is_shared = is_common | (np.diff(labels, prepend=-1) == 0)
    labels = np.where(is_shared, len(distinct) + np.arange(len(labels)), labels)
    return list(map(str, labels)) if len(distinct) >= _FEWEST_DISTINCT else None


def by_subject(given: Any, name: str) -> dict[str, ArrayLike]:
    """Under their names in messages."""
    if not isinstance(given, list | tuple) and getattr(given, "ndim", 0) < 3:
        raise InputError(f"{name} must be a list with an array for each subject.")
    return {f"{name}[{number}]": value for number, value in enumerate(given)}


def _as_numbers(values: ArrayLike, name: str) -> np.ndarray:
    if isinstance(values, Mapping):
        raise InputError(f"{name} is a mapping. Give one of its arrays.")
    try:
        array = np.asarray(values)
        if array.dtype == object:  # as from pandas' nullable types
            array = array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"{name} must be an array of numbers ({error}).") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must hold real numbers, but its type is {array.dtype}.")
    return np.where(np.ma.getmask(values), np.nan, array) if np.ma.isMaskedArray(values) else array
