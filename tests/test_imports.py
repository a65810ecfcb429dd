"""Imports run one way, and ask of each environment only what it has."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest
import yaml

import brainalign
from brainalign.study.task import Call, leaves
from brainalign.workflow.plan import plan_study
from small_study import ROOT, write_study

# A package may use those of the levels before its own.
LEVELS = [
    {"core"},
    {"io"},
    {"datasets", "models", "stats"},
    {"encoding"},
    {"report", "tuning"},
    {"study"},
    {"analyses"},
    {"workflow"},
    {"api"},
    {"cli"},
]
NUMERICAL = {"numpy", "scipy", "pandas", "torch", "nibabel", "h5py", "mne", "matplotlib"}
STATISTICAL = ("scipy.stats", "sklearn", "statsmodels", "himalaya")

_EVERYWHERE = {"numpy", "scipy", "sklearn", "threadpoolctl", "yaml"}
LIBRARIES = {
    "analysis": _EVERYWHERE
    | {"pandas", "nibabel", "nilearn", "matplotlib", "jinja2", "pooch", "isal"},
    "torch": _EVERYWHERE | {"torch", "transformers", "himalaya", "peft", "safetensors"},
    "tuning": {
        "numpy",
        "scipy",
        "sklearn",
        "threadpoolctl",
        "torch",
        "transformers",
        "peft",
        "safetensors",
    },
}

SOURCE = ROOT / "src"
FILES = {
    ".".join(path.relative_to(SOURCE).with_suffix("").parts).removesuffix(".__init__"): path
    for path in SOURCE.glob("brainalign/**/*.py")
}
TREES = {module: ast.parse(path.read_bytes()) for module, path in FILES.items()}


def imported_names(nodes):
    """In full, as in `scipy.stats` or `brainalign.core.keys.key`."""
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, "Imports are absolute."
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def our_modules(names):
    """A public name counts as the module that defines it."""
    for name in names:
        module, _, last = name.rpartition(".")
        if name in FILES:
            yield name
        elif module == "brainalign":
            yield from {getattr(getattr(brainalign, last), "__module__", None)} & FILES.keys()
        elif name.startswith("brainalign."):
            assert module in FILES, f"{name} does not exist."
            yield module


NAMES = {module: set(imported_names(ast.walk(tree))) for module, tree in TREES.items()}
IMPORTS = {module: set(our_modules(names)) - {"brainalign"} for module, names in NAMES.items()}
# What a module imports at its top, with the package that it lies in
TOP_IMPORTS = {
    module: {*our_modules(imported_names(tree.body)), module.rpartition(".")[0] or module}
    for module, tree in TREES.items()
}


def package_of(module):
    return [*module.split("."), ""][1]


def modules_of(package):
    return [module for module in FILES if package_of(module) == package]


def reached_from(modules, imports):
    seen, pending = set(), set(modules)
    while pending:
        seen.add(module := pending.pop())
        pending |= imports[module] - seen
    return seen


def test_every_module_lies_in_a_package_with_a_level():
    assert set(map(package_of, FILES)) == {"", "__main__"}.union(*LEVELS)
    loose = {path.name for path in SOURCE.glob("brainalign/*.py")}
    assert loose == {"__init__.py", "__main__.py"}


@pytest.mark.parametrize(
    ("level", "package"), [(at, name) for at, names in enumerate(LEVELS) for name in sorted(names)]
)
def test_a_package_imports_only_those_before_it(level, package):
    """So core imports nothing else of ours. Imports within functions count too."""
    allowed = {package}.union(*LEVELS[:level])
    assert [
        f"{module} imports {name}"
        for module in modules_of(package)
        for name in IMPORTS[module]
        if package_of(name) not in allowed
    ] == []


def test_no_modules_import_each_other():
    assert len(list(TopologicalSorter(IMPORTS).static_order())) == len(IMPORTS)


def test_the_report_imports_no_statistics():
    reached = reached_from(modules_of("report"), IMPORTS)
    assert "brainalign.report.page" in reached
    assert [
        module for module in reached if package_of(module) in ("encoding", "stats", "analyses")
    ] == []
    found = [(own, name) for own in reached for name in NAMES[own] if name.startswith(STATISTICAL)]
    assert found == []


def test_planning_any_example_imports_no_numerical_library(tmp_path, full_configs):
    examples = [ROOT / "config.yaml", *ROOT.glob("examples/*.yaml")]
    configs = {path.stem: yaml.safe_load(path.read_text()) for path in examples}
    configs["own"]["dataset"] = write_study(tmp_path, "unused")["dataset"]  # It is a template.
    # Their files are the user's.
    others = ("speech", "ieeg", "continuous", "reading", "lebel_voxels", "podcast", "tuning")
    for name in ("lebel", "claims", "heads", "narratives", "petit_prince", "knowledge", *others):
        del configs[name]
    code = """
import sys, yaml
sys.path.insert(0, sys.argv[1])
import brainalign.workflow.entry
from brainalign.workflow.code import software_of
from brainalign.workflow.plan import plan_study
for config in yaml.safe_load(sys.stdin):
    assert all(software_of(task, None).code for task in plan_study(config).tasks)
print(*sys.modules)
"""
    given = yaml.safe_dump([*configs.values(), *full_configs])
    loaded = subprocess.check_output([sys.executable, "-c", code, SOURCE], input=given, text=True)
    assert "brainalign.analyses.agreement.plan" in loaded.split()
    assert NUMERICAL & set(loaded.split()) == set()


def libraries_of(modules):
    names = (name for module in modules for name in imported_names(TREES[module].body))
    return {name.partition(".")[0] for name in names} - sys.stdlib_module_names - {"brainalign"}


def test_what_a_task_imports_is_in_its_environment(full_configs):
    """Most tests run their tasks in one environment, which has everything."""
    tags = {"tags": {"kind": "properties", "properties": ["part_of_speech"]}}
    configs = [*full_configs, {"dataset": {"kind": "simulated"}, "models": tags}]
    for task in (task for config in configs for task in plan_study(config).tasks):
        modules = {"brainalign.workflow.runner"}
        for value in leaves(task.work):
            called = value.function.partition(":")[0] if isinstance(value, Call) else ""
            modules |= {called, type(value).__module__} & FILES.keys()
        needed = libraries_of(reached_from(modules, TOP_IMPORTS))
        assert needed <= LIBRARIES.get(task.environment, {"numpy"}), task.rule
