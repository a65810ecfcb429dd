"""What a task runs: a hash of the code that can change its result, and its libraries' versions."""

import hashlib
import json
from dataclasses import is_dataclass
from functools import cache

from brainalign.io.yaml_file import read_yaml
from brainalign.study.task import Call, Task, leaves
from brainalign.workflow.ledger import Software
from brainalign.workflow.reachable import Name, has_code, reachable
from brainalign.workflow.versions import library_versions, recipe_of


def software_of(task: Task, uses_conda: bool | None) -> Software:
    """uses_conda: whether its job does. With None, its libraries are unknown and do not count."""
    code, imported = _digest(roots_of(task), task.environment)
    if uses_conda is None:
        return Software(code, {})
    return Software(code, library_versions(imported, task.environment, uses_conda))


def roots_of(task: Task) -> tuple[Name, ...]:
    """The functions that it calls, and the classes of its arguments."""
    functions, kinds = set(), set()
    for value in leaves(task.work):
        if isinstance(value, Call):
            functions.add(Name(*value.function.split(":")))
        if is_dataclass(value) or type(value).__module__.startswith("brainalign."):
            kinds.add(Name(type(value).__module__, type(value).__name__))
    return tuple(sorted(functions | set(filter(has_code, kinds)), key=lambda name: name[::-1]))


@cache
def _digest(roots: tuple[Name, ...], environment: str) -> tuple[str, frozenset[str]]:
    """With that of the conda environment. Also the libraries that the code uses."""
    definitions = reachable(roots).values()
    parts = [definition.code for definition in definitions if definition.code]
    parts.append(json.dumps(read_yaml(recipe_of(environment))))
    libraries = frozenset(name for definition in definitions for name in definition.libraries)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16], libraries
