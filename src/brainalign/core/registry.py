"""The kinds that a section of the config can have: ours, and those of other packages."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Generic, TypeVar

from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, schema_of
from brainalign.core.spelling import suggestion
from brainalign.core.validation import parsed

_Kind = TypeVar("_Kind")


@dataclass(frozen=True)
class Registry(Generic[_Kind]):
    group: str  # of the entry points
    base: type[_Kind]
    built_in: Mapping[str, str]  # each kind's class, as `module:name`
    default: Any = REQUIRED

    @cached_property
    def places(self) -> dict[str, str]:
        """Another package cannot take the name of one of ours."""
        others = {entry.name: entry.value for entry in entry_points(group=self.group)}
        return {**self.built_in, **others, **self.built_in}

    def kind(self, name: str) -> type[_Kind]:
        place = self.built_in.get(name) or self.places[name]
        try:
            found = resolve_name(place)
        except (ImportError, AttributeError) as error:
            raise InputError(f"The kind {name} cannot be loaded from {place} ({error}).") from error
        if not (isinstance(found, type) and issubclass(found, self.base)):
            raise InputError(f"The kind {name} is {place}, which is no {self.base.__name__}.")
        return found

    def parse(self, given: Mapping[str, Any], section: str) -> tuple[str, _Kind]:
        """The name of the section's kind, and its settings."""
        values = dict(given)
        name = values.pop("kind", self.default)
        if name is REQUIRED:
            raise InputError(f"{section}.kind is missing. Add one of: {', '.join(self.places)}.")
        if str(name) not in self.built_in and str(name) not in self.places:
            hint = suggestion(str(name), self.places)
            raise InputError(f'{section}.kind: "{name}" is not allowed. {hint}')
        taken = self._keys(name)
        for unknown in (each for each in values if each not in taken):
            if any(unknown in self._keys(other) for other in self.built_in):
                raise InputError(
                    f"{section}.{unknown} does not apply to kind {name}. "
                    f"Use one of: {', '.join(taken)}."
                )
        return name, parsed(self.kind(name), values, section)

    def _keys(self, name: str) -> list[str]:
        return list(schema_of(self.kind(name))["properties"])
