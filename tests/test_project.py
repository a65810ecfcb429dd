"""What must hold across the project's files."""

import inspect
import re
import tomllib
from pkgutil import resolve_name

import pytest
import yaml
from packaging.requirements import Requirement

from brainalign import __version__
from brainalign.analyses.registry import ANALYSES
from small_study import ROOT

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
PYPI_NAMES = {
    "python-isal": "isal",
    "pysoundfile": "soundfile",
    "matplotlib-base": "matplotlib",
    "mne-base": "mne",
    "pytorch": "torch",
}
RULES = {
    rule.partition(":")[0]: rule
    for file in sorted(ROOT.glob("rules/*.smk"))
    for rule in re.split(r"^ *rule ", file.read_text(), flags=re.MULTILINE)[1:]
}
SCRIPTED = [name for name, rule in RULES.items() if "script:" in rule]


@pytest.mark.parametrize("name", SCRIPTED)
def test_every_rule_with_a_script_declares_its_environment_log_threads_and_resources(name):
    parts = ["conda:", "log:", "threads:", "resources:"]
    parts += [f'plan.{part}("{name}")' for part in ("inputs", "resources", "payload")]
    assert [part for part in parts if part not in RULES[name]] == []


def test_the_other_rules_run_nothing():
    others = (rule for name, rule in RULES.items() if name not in SCRIPTED)
    assert [rule for rule in others if re.search("^ +(shell|run|wrapper):", rule, re.M)] == []


@pytest.fixture
def tasks(full_studies):
    return [task for study in full_studies for task in study.tasks]


def test_every_task_has_a_rule_and_every_rule_a_task(tasks):
    assert {task.rule for task in tasks} == set(SCRIPTED)


def test_a_task_runs_in_the_environment_whose_recipe_its_record_follows(tasks):
    assert [
        (rule, environment)
        for rule, environment in {(task.rule, task.environment) for task in tasks}
        if f'"../envs/{environment}.yaml"' not in RULES[rule]
        and f'plan.environment("{rule}")' not in RULES[rule]
    ] == []


def test_a_task_that_takes_a_gpu_has_pytorch(tasks):
    assert {task.environment for task in tasks if task.needs.can_use_gpu} == {"torch", "tuning"}


def test_every_task_fits_the_function_that_it_names(tasks):
    for task in tasks:
        work = task.work
        while "work" in work.arguments:  # Some are given their units or their style first.
            work = work.arguments["work"]
        signature = inspect.signature(resolve_name(work.function))
        offered = {"threads", "device", "digest"} & signature.parameters.keys()
        given = {*work.arguments, *task.writes, *offered}
        needed = {name for name, own in signature.parameters.items() if own.default is own.empty}
        assert needed <= given <= signature.parameters.keys(), work.function


def test_every_analysis_is_one_file_or_package_one_rule_file_and_one_line():
    plans = ROOT.glob("src/brainalign/analyses/*/plan.py")
    files = {path.stem for path in ROOT.glob("src/brainalign/analyses/[!_]*.py")} - {"registry"}
    assert sorted(ANALYSES) == sorted([*files, *(path.parent.name for path in plans)])
    included = re.findall(r'include: "rules/(\w+)', (ROOT / "Snakefile").read_text())
    assert sorted(ANALYSES + included) == sorted(path.stem for path in ROOT.glob("rules/*.smk"))


def pins(environment):
    """Versions by package, under the names that PyPI has for them."""
    entries = yaml.safe_load((ROOT / "envs" / f"{environment}.yaml").read_text())["dependencies"]
    specs = [
        spec for each in entries for spec in (each["pip"] if isinstance(each, dict) else [each])
    ]
    parts = (re.split("==?", spec) for spec in specs if spec != "pip")
    return {PYPI_NAMES.get(name, name): "".join(rest[:1]) for name, *rest in parts}


def requirements(specs):
    return {each.name: each.specifier for each in map(Requirement, specs)}


@pytest.mark.parametrize("environment", sorted(path.stem for path in ROOT.glob("envs/*.yaml")))
def test_every_package_of_an_environment_is_pinned(environment):
    loose = {n: v for n, v in pins(environment).items() if not re.fullmatch(r"\d+(\.\d+)+", v)}
    assert loose == {}


@pytest.mark.parametrize("environment", ["analysis", "torch", "tuning", "snakemake", "tests"])
def test_the_environments_agree_with_pyproject_and_with_the_tests(environment):
    extra = PROJECT["optional-dependencies"]["tests"] * (environment == "tests")
    declared = requirements(PROJECT["dependencies"] + extra)
    own = {n: v for n, v in pins(environment).items() if n not in ("python", "conda", "packaging")}
    assert [name for name in own if own[name] not in declared.get(name, [])] == []
    assert own.items() <= pins("tests").items()


def test_what_pyproject_pins_is_what_the_tests_run_on():
    declared = requirements(PROJECT["dependencies"] + PROJECT["optional-dependencies"]["tests"])
    pinned = {name for name, versions in declared.items() if "==" in str(versions)}
    assert len(pinned) > 10
    assert pinned <= pins("tests").keys()


def test_the_citation_is_of_this_version_and_names_the_paper():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert (citation["version"], citation["license"]) == (__version__, PROJECT["license"])
    assert citation["preferred-citation"]["url"] in (ROOT / "README.md").read_text()
