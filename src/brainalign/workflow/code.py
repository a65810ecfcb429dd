"""A hash of the code that a task runs, which comments, docstrings and layout leave alone."""

import ast
import hashlib
import importlib
import json
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from brainalign.io.yaml_file import read_yaml
from brainalign.models.kind import ModelKind
from brainalign.study.task import Call, Task, leaves
from brainalign.workflow.ledger import Software
from brainalign.workflow.versions import library_versions, recipe_of

# What a kind says of itself in the report or the manual
_PROSE = {"heading", "title", "methods", "references", "citations", "methods_details"}


def code_digest(task: Task) -> str:
    """Of the modules that it calls or whose kinds it is given, and of its conda environment."""
    return _digest(_modules_of(task), task.environment)[0]


def software_of(task: Task, uses_conda: bool | None) -> Software:
    """uses_conda: whether its job does. With None, its libraries are unknown and do not count."""
    code, imported = _digest(_modules_of(task), task.environment)
    if uses_conda is None:
        return Software(code, {})
    return Software(code, library_versions(imported, task.environment, uses_conda))


def package_place(package: str) -> str:
    """The file that Python runs to import a top-level package or module."""
    spec = find_spec(package)
    return str(spec.origin) if spec and spec.has_location else ""


def _modules_of(task: Task) -> frozenset[str]:
    modules = set()
    for value in leaves(task.work):
        if isinstance(value, Call):
            modules.add(value.function.partition(":")[0])
        elif isinstance(value, ModelKind):
            modules.add(type(value).__module__)
    return frozenset(modules)


@cache
def _digest(modules: frozenset[str], environment: str) -> tuple[str, frozenset[str]]:
    """And the libraries that this code imports."""
    seen, pending = set(), set(modules)
    while pending:
        seen.add(current := pending.pop())
        pending |= _parse(current)[1] - seen
    parts = [
        *(_parse(name)[0] for name in sorted(seen)),
        json.dumps(read_yaml(recipe_of(environment))),
    ]
    libraries = frozenset(library for name in seen for library in _parse(name)[2])
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16], libraries


@cache
def _parse(module: str) -> tuple[str, set[str], set[str]]:
    """A module's code, the modules that it imports from its package or ours, and other packages."""
    if (path := _file_of(module)) is None:
        return "", set(), set()
    tree, imported = ast.parse(path.read_bytes()), set()
    package = module if path.stem == "__init__" else module.rpartition(".")[0]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            origin = importlib.util.resolve_name("." * node.level + (node.module or ""), package)
            imported |= {origin, *(f"{origin}.{alias.name}" for alias in node.names)}
        elif isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef):
            node.body = [
                own for own in node.body if not _is_prose(own, isinstance(node, ast.ClassDef))
            ]
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "key":
            node.args, node.keywords = node.args[:1], []  # All but the default describes the key.
    tops = {"brainalign", module.partition(".")[0]}
    # Our top module only leads to the Python API, which no task runs.
    followed = {name for name in imported - {"brainalign"} if name.partition(".")[0] in tops}
    others = {name.partition(".")[0] for name in imported} - tops
    return ast.unparse(tree), {name for name in followed if _file_of(name)}, others


def _is_prose(node: ast.stmt, is_in_class: bool) -> bool:
    if isinstance(node, ast.Expr):
        return isinstance(node.value, ast.Constant)
    target = node.targets[0] if isinstance(node, ast.Assign) else node
    return is_in_class and getattr(target, "id", getattr(target, "name", "")) in _PROSE


@cache
def _file_of(module: str) -> Path | None:
    """Without importing it, which could take libraries that only its job has."""
    top, *parts = module.split(".")
    if not (place := package_place(top)):
        return None
    if not parts:
        return Path(place)
    path = Path(place).parent.joinpath(*parts)
    return next(filter(Path.is_file, [path / "__init__.py", path.with_suffix(".py")]), None)
