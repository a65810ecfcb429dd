"""A model whose `source` or `revision` is a list stands for one model for each."""

import re
from collections.abc import Mapping
from itertools import product
from typing import Any

from brainalign.core.errors import InputError

_KEYS = ("source", "revision")

Given = Mapping[str, Mapping[str, Any]]  # models as the config gives them


def with_members(models: Given) -> tuple[Given, dict[str, list[str]]]:
    """Each family replaced by its members, and their names by family."""
    found: dict[str, Mapping[str, Any]] = {}
    families: dict[str, list[str]] = {}
    for name, keys in models.items():
        lists = {key: keys[key] for key in _KEYS if isinstance(keys.get(key), list)}
        for key in (key for key in lists if not lists[key]):
            raise InputError(f"models.{name}.{key}: the list is empty. Fill it, or remove the key.")
        labelled = (zip(short_names(values), values, strict=True) for values in lists.values())
        for choice in product(*labelled):
            member = "-".join([name, *(label for label, _ in choice)])
            if member in found or (lists and member in models):
                raise InputError(f"models.{name}: two models would be named {member}. Change one.")
            found[member] = {
                **keys,
                **dict(zip(lists, (value for _, value in choice), strict=True)),
            }
            if lists:
                families.setdefault(name, []).append(member)
    return found, families


def short_names(sources: list[Any]) -> list[str]:
    """The last part of each, or all of it where those are not distinct."""
    parts = [re.findall(r"[^/]*\w[^/]*", str(source)) or [""] for source in sources]
    names = [of_source[-1] for of_source in parts]
    if len(set(names)) < len(names):
        names = list(map("-".join, parts))
    return [re.sub("[^A-Za-z0-9._-]", "_", name).lstrip("._-") or "model" for name in names]
