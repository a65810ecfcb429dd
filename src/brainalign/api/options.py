"""Keyword arguments, which have the names, defaults and checks of the config's keys."""

import inspect
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, get_type_hints

import numpy as np
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_info

from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, schema_of
from brainalign.core.split import Folding
from brainalign.core.validation import parsed, validated
from brainalign.datasets.files import Files
from brainalign.encoding.settings import Classification, Lags
from brainalign.io.yaml_file import read_config
from brainalign.study.settings import Config

MODEL = "network"  # the one entry of `models`

_SECTION = re.compile(
    rf"(?<![\w/.-])((dataset|encoding|scoring|significance|models\.{MODEL})\.\b|models\.{MODEL}: )"
)
_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")
_Settings = TypeVar("_Settings")


Options = Mapping[str, tuple[Any, Any]]  # each one's type and default


def _keys(kind: type) -> Iterable[tuple[str, Any]]:
    return list(schema_of(kind)["properties"].items())


def options_of(kind: type, *names: str) -> Options:
    """The keys that a class of the config declares, or some of them."""
    hints = get_type_hints(kind)
    return {
        name: (hints[name], None if schema["default"] in (REQUIRED, "") else schema["default"])
        for name, schema in _keys(kind)
        if name in (names or [name])
    }


DEVICE = options_of(Config, "device")
RECORDING: Options = {
    **options_of(Files, "tr", "start_time", "runs", "trim", "high_pass", "detrend"),
    "confounds": (ArrayLike | None, None),
    "locations": (Sequence[str] | None, None),
    "words": (Iterable[str] | None, None),
    **options_of(Folding),
    **options_of(Lags),
}
TRIALS: Options = {"positions": (ArrayLike | None, None), **options_of(Classification)}


def taking(
    *groups: Options, others: bool = False
) -> Callable[[Callable[_Arguments, _Result]], Callable[_Arguments, _Result]]:
    """List these options in `help()`, and refuse the rest unless it takes `others`.

    The function gets only those that were given, since a modality or a kind may have other
    defaults.
    """
    listed = [
        inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=hint)
        for options in groups
        for name, (hint, default) in options.items()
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
