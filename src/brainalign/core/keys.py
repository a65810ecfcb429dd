"""Declaring keys of the config as the fields of a dataclass.

A field's type says which values are allowed. The schema, the error messages and docs/config.md all
come from these declarations. They use the standard library alone, since the same classes reach
jobs in every environment, and those hold only what their rules compute with.
"""

import copy
import types
from collections.abc import Callable, Mapping
from dataclasses import field, fields, is_dataclass
from functools import cache, partial
from typing import Annotated, Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

REQUIRED: Any = object()  # in place of a default
Schema = dict[str, Any]

_Settings = TypeVar("_Settings")
_TYPES = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}


def key(
    default: Any,
    description: str = "",
    *,
    more: str = "",
    unset: str = "",
    short_form: Callable[[Any], Any] | None = None,
) -> Any:
    """A key with its default, or REQUIRED. A section's default is `{}`, or None if it is off.

    description: it also ends an error message, so it stands alone and has no links. Without one,
        the key of a base class gets a new default.
    more: Markdown that follows the description in the manual.
    unset: what holds where the default is None.
    short_form: turns what the user may write into the full form.
    """
    notes = {"description": description, "x-more": more, "x-unset": unset, "x-short": short_form}
    declared = {"default": default, **{name: note for name, note in notes.items() if note}}
    if isinstance(default, list | dict):
        return field(default_factory=partial(copy.deepcopy, default), metadata=declared)
    return field(default=default, metadata=declared)


def limits(**rules: Any) -> tuple[tuple[str, Any], ...]:
    """Rules of JSON Schema for a type, as in `Annotated[int, limits(minimum=2)]`."""
    return tuple(rules.items())


_Item = TypeVar("_Item")
Count = Annotated[int, limits(minimum=1)]
Natural = Annotated[int, limits(minimum=0)]
Positive = Annotated[float, limits(exclusiveMinimum=0)]
Share = Annotated[float, limits(exclusiveMinimum=0, exclusiveMaximum=1)]
Filled = Annotated[str, limits(minLength=1)]
Url = Annotated[str, limits(pattern="^https?://")]
Name = Annotated[
    str,
    limits(
        pattern="^[A-Za-z0-9][A-Za-z0-9._-]*$",
        description="A name starts with a letter or digit and may hold dashes, dots and "
        "underscores.",
    ),
]
Some = Annotated[list[_Item], limits(minItems=1)]
Distinct = Annotated[list[_Item], limits(minItems=1, uniqueItems=True)]
DistinctOrNone = Annotated[list[_Item], limits(minItems=0, uniqueItems=True)]
Two = Annotated[list[_Item], limits(minItems=2, maxItems=2)]


def schema_of(kind: Any) -> Schema:
    """The JSON Schema of a type or of a dataclass of keys."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin is Annotated:
        return schema_of(parts[0]) | {name: rule for rules in parts[1:] for name, rule in rules}
    if origin is Literal:
        return {"enum": list(parts)}
    if origin in (Union, types.UnionType):
        return _either([schema_of(part) for part in parts])
    if origin is list:
        return {"type": ["array"], "items": schema_of(parts[0])}
    if origin is dict:
        names, values = map(schema_of, parts)
        return {"type": ["object"], "propertyNames": names, "additionalProperties": values}
    if isinstance(kind, type) and is_dataclass(kind):
        return _section(kind)
    return {} if kind is Any else {"type": [_TYPES[kind]]}


def built(kind: type[_Settings], values: Mapping[str, Any]) -> _Settings:
    """From values that fit its schema. Those that it has no key for are another class's."""
    given = {name: values[_spelt(name)] for name in _keys(kind) if _spelt(name) in values}
    hints = _hints(kind)
    return kind(**{name: _typed(hints[name], value) for name, value in given.items()})


def as_config(settings: Any) -> Any:
    """The keys and their values, as YAML would give them."""
    if is_dataclass(settings):
        return {_spelt(name): as_config(getattr(settings, name)) for name in _keys(type(settings))}
    if isinstance(settings, Mapping):
        return {name: as_config(value) for name, value in settings.items()}
    if isinstance(settings, list | tuple):
        return [as_config(value) for value in settings]
    return str(settings) if isinstance(settings, str) else settings


def _spelt(name: str) -> str:
    """A field ends in an underscore where its key is a word of Python's."""
    return name.removesuffix("_")


def _keys(kind: Any) -> list[str]:
    """A field without `key` is none, nor is one that the class lists under `without`."""
    left_out = getattr(kind, "without", ())
    return [entry.name for entry in fields(kind) if entry.metadata and entry.name not in left_out]


@cache
def _section(kind: Any) -> Schema:
    properties, hints = {}, _hints(kind)
    for name in _keys(kind):
        declared: Schema = {}
        for base in reversed(kind.__mro__):
            if inherited := getattr(base, "__dataclass_fields__", {}).get(name):
                declared = (
                    {"x-group": getattr(base, "heading", "")} | declared | dict(inherited.metadata)
                )
        properties[_spelt(name)] = schema_of(hints[name]) | declared
    required = [name for name, schema in properties.items() if schema["default"] is REQUIRED]
    return {
        "type": ["object"],
        "properties": properties,
        "required": required,
        "additionalProperties": False,
    }


def _either(choices: list[Schema]) -> Schema:
    """Each rule of JSON Schema applies to one type alone, so types merge. Words stand apart."""
    words = [word for choice in choices for word in choice.get("enum", [])]
    merged: Schema = {"type": []}
    for typed in (schema for schema in choices if "enum" not in schema):
        merged |= typed | {"type": merged["type"] + typed["type"]}
    if merged["type"] == ["null"]:
        return {"type": ["string", "null"], "enum": [*words, None]}
    return {"anyOf": [{"enum": words}, merged]} if words else merged


def _hints(kind: Any) -> dict[str, Any]:
    return get_type_hints(kind, include_extras=True)


def _typed(kind: Any, value: Any) -> Any:
    """The value, with a dataclass in place of each mapping that stands for one."""
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, types.UnionType):
        for part in parts[:1] if origin is Annotated else parts:
            if (typed := _typed(part, value)) is not value:
                return typed
    if origin is list and isinstance(value, list):
        return [_typed(parts[0], item) for item in value]
    if origin is dict and isinstance(value, Mapping):
        return {name: _typed(parts[1], item) for name, item in value.items()}
    is_section = isinstance(kind, type) and is_dataclass(kind) and isinstance(value, Mapping)
    return built(kind, value) if is_section else value


def only(kind: type[_Settings], settings: Any) -> _Settings:
    """The keys of one of its base classes, so that a task depends on those alone."""
    return kind(**{name: getattr(settings, name) for name in _keys(kind)})
