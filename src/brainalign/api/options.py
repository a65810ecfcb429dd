"""Keyword arguments, which have the names, defaults and checks of the config's keys."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, Literal, ParamSpec, TypedDict, TypeVar

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_info

from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, schema_of
from brainalign.core.validation import parsed, validated
from brainalign.io.yaml_file import read_config
from brainalign.study.settings import Config

MODEL = "network"  # the one entry of `models`

_SECTION = re.compile(
    rf"(?<![\w/.-])((dataset|encoding|scoring|significance|models\.{MODEL})\.\b|models\.{MODEL}: )"
)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Settings = TypeVar("_Settings")


class RecordingOptions(TypedDict, total=False):
    tr: float | None
    start_time: float | Sequence[float]
    runs: Sequence[int] | None
    trim: Sequence[int] | Literal["auto"]
    high_pass: float | None
    detrend: bool
    confounds: ArrayLike | None
    locations: Sequence[str] | None
    words: Iterable[str] | None
    folds: int | Literal["runs"]
    test_runs: Sequence[int] | None
    gap: int
    gap_from: Literal["training", "test"]
    boundary: Literal["start", "end"]
    delays: Sequence[int] | None
    delay_seconds: Sequence[float] | None


class DesignOptions(RecordingOptions, total=False):
    resampling: Literal["mean", "sum", "lanczos"]
    components: int | Literal["auto"] | None
    standardise: bool


class RidgeOptions(TypedDict, total=False):
    penalties: Sequence[float]
    inner_folds: int
    device: Literal["auto", "cpu", "cuda"]


class SearchOptions(RidgeOptions, total=False):
    penalty_search: Literal["auto", "shortcut", "himalaya"]


class TrialOptions(TypedDict, total=False):
    positions: ArrayLike | None
    set_size: int | Literal["auto"]
    trials: int
    sampler: Literal["contiguous", "random"]
    radius: float
    seed: int


class ScoringOptions(TrialOptions, total=False):
    device: Literal["auto", "cpu", "cuda"]


def taking(
    options: Any, *sections: type, others: bool = False
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """List a TypedDict's options in `help()`, with their defaults in these sections of the config.

    The function gets only those that were given, since a modality or a kind may have other
    defaults. others: whether it takes further keywords.
    """
    defaults = {
        name: schema["default"] for kind in (Config, *sections) for name, schema in _keys(kind)
    }
    listed = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=None if defaults.get(name) in (REQUIRED, "") else defaults.get(name),
            annotation=hint,
        )
        for name, hint in options.__annotations__.items()
    ]

    def decorate(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
        *named, rest = (declared := inspect.signature(function)).parameters.values()
        signature = declared.replace(parameters=[*named, *listed, *[rest] * others])

        @wraps(function)
        def checked(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Result:
            signature.bind(*arguments, **keywords)
            with naming_arguments():
                return function(*arguments, **keywords)

        vars(checked)["__signature__"] = signature
        return checked

    return decorate


@contextmanager
def naming_arguments() -> Iterator[None]:
    """An error about `encoding.folds` becomes one about `folds`."""
    try:
        yield
    except InputError as error:
        error.args = (re.sub(r"^contexts\b", "context", _SECTION.sub("", str(error))),)
        raise


def keys_of(kind: type, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that are keys of this section."""
    return {name: plain(options[name]) for name, _ in _keys(kind) if name in options}


def settings_of(kind: type[_Settings], options: Mapping[str, Any]) -> _Settings:
    return parsed(kind, keys_of(kind, options))


def device_of(options: Mapping[str, Any]) -> str:
    schema = schema_of(Config)["properties"]["device"]
    return resolve_device(validated(options.get("device", schema["default"]), schema, "device"))


def numpy_threads() -> int:
    """As many as NumPy takes, so that OMP_NUM_THREADS limits both."""
    pools = (pool for pool in threadpool_info() if pool["user_api"] == "blas")
    return int(min((pool["num_threads"] for pool in pools), default=1))


def as_config_keys(config: str | os.PathLike[str] | Mapping[str, Any]) -> Mapping[str, Any]:
    """A study's config, from its keys or its file."""
    return dict(plain(config)) if isinstance(config, Mapping) else read_config(Path(config))


def plain(value: Any) -> Any:
    """As YAML would give it."""
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(item) for item in value]
    if isinstance(value, np.float32):  # A NIfTI header's TR of 0.8 would become 0.80000001.
        return float(str(value))
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.tolist() if hasattr(value, "tolist") else value


def _keys(kind: type) -> Iterable[tuple[str, Any]]:
    return list(schema_of(kind)["properties"].items())
