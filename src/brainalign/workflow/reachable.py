"""The definitions that a function can reach, read from the source without importing it.

A definition is a function, a class or a constant. A class counts whole, since a library may call
any of its methods. But one of config keys counts by the members that the reached code names, since
most of them serve planning or the report. Another package's modules count whole.
"""

import ast
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import NamedTuple

_OURS = "brainalign"
_STATEMENTS = ""  # in place of a name: those of a module that define nothing
_LOGGING = ("debug", "info", "warning")  # Anything else that is called `log` may compute.


class Name(NamedTuple):
    module: str
    definition: str  # `Class.member` for a member of a class of config keys


class Definition(NamedTuple):
    code: str  # without comments, docstrings, annotations and the text of messages
    uses: list[Name]
    libraries: set[str]
    mentions: set[str]  # attributes and strings, which may name a member


def reachable(roots: Iterable[Name]) -> dict[Name, Definition]:
    """In an order that follows from the code alone, wherever its definitions stand."""
    found: dict[Name, Definition] = {}
    pending, members, mentions = list(roots), list[Name](), set[str]()
    while pending:
        names, pending = [name for root in pending for name in _resolved(root)], []
        for name in (name for name in names if name not in found):
            found[name] = _definition(name)
            pending += found[name].uses
            mentions |= found[name].mentions
            members += _module(name.module).members.get(name.definition, [])
        named = (name for name in members if name.definition.rpartition(".")[2] in mentions)
        pending += [name for name in named if name not in found]
    return found


@cache
def has_code(kind: Name) -> bool:
    """Whether a class is more than a record, which counts through its values."""
    if not _file_of(kind.module):
        return False
    module = _module(kind.module)
    return (
        module.is_whole
        or kind.definition in module.members
        or any(
            isinstance(node, ast.ClassDef)
            and (
                any(isinstance(member, ast.FunctionDef) for member in node.body)
                or {*map(ast.unparse, node.bases)} - {"NamedTuple"}
            )
            for node in module.statements[kind.definition]
        )
    )


def package_place(package: str) -> str:
    """The file that Python runs to import a top-level package or module."""
    spec = find_spec(package)
    return str(spec.origin) if spec and spec.has_location else ""


def forget_sources() -> None:
    for function in (has_code, _resolved, _definition, _module, _file_of):
        function.cache_clear()


class _Module:
    def __init__(self, name: str, path: Path) -> None:
        self.is_whole = name.partition(".")[0] != _OURS
        tree = ast.parse(path.read_bytes())
        self._package = name if path.stem == "__init__" else name.rpartition(".")[0]
        self.imports: dict[str, list[str]] = {}  # for each local name, what it stands for in full
        for local, origin in (pair for node in _imports(tree) for pair in self._imported(node)):
            self.imports.setdefault(local, []).append(origin)
        self.statements: dict[str, list[ast.stmt]] = {_STATEMENTS: []}
        self.members: dict[str, list[Name]] = {}
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and not self.is_whole and _declares_keys(node):
                for member in [member for member in node.body if _is_optional(member)]:
                    node.body.remove(member)
                    qualified = f"{node.name}.{_defined(member)[0]}"
                    self.statements.setdefault(qualified, []).append(member)
                    self.members.setdefault(node.name, []).append(Name(name, qualified))
            for defined in _defined(node) or [_STATEMENTS]:
                self.statements.setdefault(defined, []).append(node)

    def _imported(self, node: ast.Import | ast.ImportFrom) -> Iterator[tuple[str, str]]:
        for alias in node.names:
            if isinstance(node, ast.Import):
                yield alias.asname or alias.name.partition(".")[0], alias.name
            else:
                origin = resolve_name("." * node.level + (node.module or ""), self._package)
                yield alias.asname or alias.name, f"{origin}.{alias.name}"


@cache
def _definition(name: Name) -> Definition:
    module = _module(name.module)
    statements = list(filter(None, map(_WithoutProse().visit, module.statements[name.definition])))
    nodes = [node for statement in statements for node in ast.walk(statement)]
    names = {node.id for node in nodes if isinstance(node, ast.Name)}
    if module.is_whole:
        names |= module.imports.keys()
    origins = [origin for local in sorted(names) for origin in module.imports.get(local, [])]
    followed = {_OURS, name.module.partition(".")[0]}
    foreign = [origin for origin in origins if origin.partition(".")[0] not in followed]
    uses = [Name(name.module, local) for local in sorted(names & module.statements.keys())]
    return Definition(
        "\n".join([*foreign, *map(ast.unparse, statements)]),
        uses + [_located(origin) for origin in origins if origin not in foreign],
        {origin.partition(".")[0] for origin in foreign},
        {node.attr for node in nodes if isinstance(node, ast.Attribute)}
        | {str(node.value) for node in nodes if isinstance(node, ast.Constant)},
    )


class _WithoutProse(ast.NodeTransformer):
    """And without imports, which count through the names that use them."""

    def visit(self, node: ast.AST) -> ast.AST | None:
        if isinstance(node, ast.Import | ast.ImportFrom):
            return None
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            return None
        if isinstance(node, ast.If) and getattr(node.test, "id", "") == "TYPE_CHECKING":
            return None
        if isinstance(node, ast.Raise) and isinstance(node.exc, ast.Call):
            if getattr(node.exc.func, "id", "").endswith("Error"):
                node.exc = node.exc.func
        elif isinstance(node, ast.Call) and getattr(node.func, "id", "") == "key":
            node.args, node.keywords = node.args[:1], []  # All but the default describes the key.
        elif isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
            if getattr(node.func.value, "id", "") == "log" and node.func.attr in _LOGGING:
                node.args, node.keywords = [], []
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.AnnAssign):  # It only says whether a dataclass has that field.
            node.annotation = ast.Constant("ClassVar" in ast.unparse(node.annotation))
        return self.generic_visit(node)


def _imports(node: ast.AST) -> Iterator[ast.Import | ast.ImportFrom]:
    if isinstance(node, ast.Import | ast.ImportFrom):
        yield node
    for block in ("body", "orelse", "finalbody", "handlers", "cases"):
        for inner in getattr(node, block, []):
            yield from _imports(inner)


def _declares_keys(node: ast.ClassDef) -> bool:
    return "dataclass(frozen=True, kw_only=True)" in map(ast.unparse, node.decorator_list)


def _is_optional(member: ast.stmt) -> bool:
    """Python itself calls the special methods."""
    return len(names := _defined(member)) == 1 and not names[0].startswith("__")


def _defined(node: ast.stmt) -> list[str]:
    if isinstance(node, ast.FunctionDef | ast.ClassDef):
        return [node.name]
    if not isinstance(node, ast.Assign | ast.AnnAssign):
        return []
    targets = node.targets if isinstance(node, ast.Assign) else [node.target]
    parts = [part for target in targets for part in getattr(target, "elts", [target])]
    return [part.id for part in parts] if all(isinstance(p, ast.Name) for p in parts) else []


def _located(origin: str) -> Name:
    """A module is located as all of its names."""
    return Name(origin, "*") if _file_of(origin) else Name(*origin.rpartition(".")[::2])


@cache
def _resolved(name: Name) -> tuple[Name, ...]:
    """Where it is defined, with the statements that importing it runs."""
    if not _file_of(name.module) or name == (_OURS, "*"):
        return ()
    module = _module(name.module)
    if module.is_whole or name.definition == "*":
        return tuple(Name(name.module, defined) for defined in module.statements)
    if name.definition in module.statements:
        return name, Name(name.module, _STATEMENTS)
    origins = module.imports.get(name.definition, [])
    return tuple(found for origin in origins for found in _resolved(_located(origin)))


@cache
def _module(name: str) -> _Module:
    path = _file_of(name)
    assert path
    return _Module(name, path)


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
