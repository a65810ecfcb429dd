"""Checking values against declared keys, with one message that says what to change."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, Schema, built, schema_of
from brainalign.core.spelling import suggestion

if TYPE_CHECKING:
    from jsonschema import ValidationError

_Settings = TypeVar("_Settings")
_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_NULLS = ("null", "none", "~")
_BOOLEANS = {"true": True, "false": False}


class AsTyped(str):
    """Text that YAML takes for another value, such as 010 or no. Its key tells which is meant."""

    value: Any

    def __bool__(self) -> bool:
        return bool(self.value)


def parsed(kind: type[_Settings], given: Mapping[str, Any], section: str = "") -> _Settings:
    """section: where the values stand in the config, for messages."""
    return built(kind, _as_values(validated(given, schema_of(kind), section)))


def validated(given: Any, schema: Schema, section: str = "") -> Any:
    """A checked copy, with the defaults filled in."""
    from jsonschema import Draft202012Validator  # The jobs' environments lack it.

    complete = _completed(given, schema)
    errors = Draft202012Validator(schema).iter_errors(complete)
    # A misspelt key also makes the right one missing; the misspelling is the one to report.
    first = min(errors, key=lambda error: error.validator != "additionalProperties", default=None)
    if first is not None:
        raise InputError(_message(first, schema, section))
    return complete


def is_off(value: Any) -> bool:
    """Whether a section that can be left out is."""
    return str(_as_values(value)).lower() in (*_NULLS, "false")


def true_as_defaults(given: Any) -> Any:
    """The short form of a section that `true` switches on."""
    return {} if str(given).lower() == "true" else given


def _as_values(given: Any) -> Any:
    """As YAML reads it, where no key asks for text."""
    if isinstance(given, Mapping):
        return {name: _as_values(part) for name, part in given.items()}
    if isinstance(given, list):
        return [_as_values(item) for item in given]
    return given.value if isinstance(given, AsTyped) else given


def _completed(value: Any, schema: Schema) -> Any:
    """Add defaults, and give scalars the type that the schema expects."""
    if isinstance(value, AsTyped) and schema:  # Without one, a kind's keys will check it.
        value = _meant(value, schema.get("anyOf", [schema])[-1].get("type", []))
    value = schema.get("x-short", lambda given: given)(value)
    schema = schema.get("anyOf", [schema])[-1]  # A word such as `all` comes first.
    types = schema.get("type", [])
    if "object" in types and "null" in types and is_off(value):
        return None
    if "object" in types and (value is None or isinstance(value, Mapping)):
        known, other = schema.get("properties", {}), schema.get("additionalProperties") or {}
        given = {name: part["default"] for name, part in known.items()} | dict(value or {})
        return {
            str(name): _completed(part, known.get(name, other))
            for name, part in given.items()
            if part is not REQUIRED and (part is not None or name not in schema.get("required", []))
        }
    if isinstance(value, list | tuple):
        return [_completed(item, schema.get("items", {})) for item in value]
    if value is None and schema.get("default") == "":  # A preset finds the files itself.
        return ""
    if schema.get("minItems") == 0 and str(value).lower() in _NULLS:
        return None if value is None and "null" in types else []
    return _typed(value, types)


def _meant(given: AsTyped, types: list[str]) -> Any:
    text = str(given)
    if "boolean" in types and isinstance(given.value, bool):
        return given.value
    if "number" in types or "integer" in types:  # Whoever types 010 means ten, not eight.
        return text if _NUMBER.fullmatch(text) else given.value
    return text if "string" in types else given.value


def _typed(value: Any, types: list[str]) -> Any:
    """YAML reads `1e-3` as text and a subject `7` as a number; `--config` nests only text."""
    text = str(value).lower()
    if "null" in types and text in _NULLS:
        return None
    if "boolean" in types:
        return _BOOLEANS.get(text, value)
    if "number" in types or "integer" in types:
        if not _NUMBER.fullmatch(text):
            return text if isinstance(value, float) else value  # NaN would pass every bound
        number = float(text)
        return int(number) if number.is_integer() else number
    return str(value) if "string" in types and type(value) is int else value


def _message(error: "ValidationError", root: Schema, section: str) -> str:
    path = [part for part in error.absolute_path if isinstance(part, str)]
    schema: Any = error.schema
    given: Any = error.instance

    def name(*last: str) -> str:
        return ".".join(filter(None, [section, *path, *last]))

    if error.validator == "additionalProperties":
        unknown = next(name for name in given if name not in schema["properties"])
        return f"{name(unknown)} is not a known key. {suggestion(unknown, schema['properties'])}"
    if error.validator == "required":
        missing = next(name for name in schema["required"] if name not in given)
        return f"{name(missing)} is missing. Add it: {schema['properties'][missing]['description']}"
    value = json.dumps(given, default=str, ensure_ascii=False)
    meaning = schema.get("description") or _description(root, path)
    return f"{name()}: {value} is not allowed{_requirement(error)}. {meaning}"


def _description(schema: Schema, path: Iterable[str]) -> str:
    """That of the innermost key that has one."""
    found = ""
    for name in path:
        schema = schema.get("items", schema)
        schema = schema.get("properties", {}).get(name) or schema["additionalProperties"]
        found = schema.get("description", found)
    return found


def _requirement(error: "ValidationError") -> str:
    rule = error.validator_value
    rule = " or ".join(map(str, rule)) if isinstance(rule, list) else str(rule)
    wording = {
        "type": f"it must be of type {rule.replace('array', 'list').replace('object', 'mapping')}",
        "enum": f"it must be {rule}",
        "minimum": f"it must be at least {rule}",
        "exclusiveMinimum": f"it must be above {rule}",
        "exclusiveMaximum": f"it must be below {rule}",
        "uniqueItems": "it must not repeat a value",
    }.get(str(error.validator))
    return f", {wording}" if wording else ""
