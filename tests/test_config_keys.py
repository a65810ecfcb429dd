"""The declared keys against the code, so that no key is accepted and then ignored."""

import ast
import copy
from functools import reduce

import pytest

from brainalign.core.keys import schema_of
from brainalign.datasets.registry import DATASET_KINDS
from brainalign.models.registry import MODEL_KINDS
from brainalign.workflow.plan import config_schema, plan_study
from small_study import ROOT

SOURCE = ROOT / "src" / "brainalign"


def keys(schema, path=()):
    """Each key's path and declaration, also within lists and under names of the user's choice."""
    for name, part in schema.get("properties", {}).items():
        yield (*path, name), part
        yield from keys(part, (*path, name))
    for inner in (schema.get("items"), schema.get("additionalProperties")):
        yield from keys(inner, (*path, "*")) if inner else ()


KEYS = dict(keys(config_schema()))
KEYS_OF_KINDS = {
    path: part
    for registry in (DATASET_KINDS, MODEL_KINDS)
    for kind in registry.built_in
    for path, part in keys(schema_of(registry.kind(kind)), (kind,))
}


def names_read(node):
    """Of attributes, and of the names in tuples, which `getattr` takes. Prose does not count."""
    if getattr(node, "name", "") == "methods_details":
        return
    if isinstance(node, ast.Assign) and getattr(node.targets[0], "id", "") == "without":
        return
    if isinstance(node, ast.Attribute):
        yield node.attr.removesuffix("_")
    if isinstance(node, ast.Tuple):
        yield from (own.value for own in node.elts if isinstance(own, ast.Constant))
    for child in ast.iter_child_nodes(node):
        yield from names_read(child)


def test_every_key_has_a_description_that_can_end_a_message():
    texts = {path: part.get("description", "") for path, part in (KEYS | KEYS_OF_KINDS).items()}
    assert len(texts) > 200
    assert [path for path, text in texts.items() if not text.endswith(".") or "](" in text] == []


def test_every_key_is_read():
    files = (file for file in SOURCE.rglob("*.py") if file.parent.name != "report")
    acting = (file for file in files if file.stem not in ("methods", "present"))
    read = {name for file in acting for name in names_read(ast.parse(file.read_bytes()))}
    assert "colour_of_the_scanner" not in read
    assert [path for path in KEYS | KEYS_OF_KINDS if path[-1] not in read] == []


def another_value(part):
    """For a switch, a choice or a number; else None."""
    default = part["default"]
    if isinstance(default, bool | int | float):
        return {bool: not default, int: default + 1, float: default / 2}[type(default)]
    return next((own for own in part.get("enum", []) if own != default), None)


def work_of(config):
    """The report and the checks get whole sections, and so would vouch for any key."""
    tasks = plan_study(config).tasks
    return repr([task.work for task in tasks if task.rule not in ("report", "quality")])


@pytest.mark.parametrize(
    "path",
    [
        path
        for path, part in KEYS.items()
        if len(path) > 1 and "*" not in path and another_value(part) is not None
    ],
    ids=".".join,
)
def test_another_value_of_a_key_reaches_a_task(full_configs, path):
    """Unlike the search of the code, this is not fooled by a namesake."""

    def has_effect(config):
        changed = copy.deepcopy(config)
        section = reduce(lambda outer, name: outer.setdefault(name, {}), path[:-1], changed)
        section[path[-1]] = another_value(KEYS[path])
        needs_test_runs = path[0] == "identification" and "identification" not in config
        return not needs_test_runs and work_of(changed) != work_of(config)

    assert any(map(has_effect, full_configs))
