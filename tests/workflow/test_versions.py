"""A new version of a library makes stale the results that depend on it, and no others."""

import json
import sys

import pytest

from brainalign.core.errors import InputError
from brainalign.workflow import versions
from brainalign.workflow.code import software_of
from brainalign.workflow.jobs import require_current
from brainalign.workflow.plan import plan_study
from plain_study import write_two_subjects
from small_study import snakemake
from tasks import run_tasks, stale_tasks

WORDS = "results/tables/words.tsv"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Makes this Python, and those that it starts, find another version of a package."""

    def forget():
        versions._installed.cache_clear()
        versions.library_versions.cache_clear()

    def put(package, version="99.0"):
        folder = tmp_path / f"site-{package}-{version}/{package}-{version}.dist-info"
        folder.mkdir(parents=True)
        (folder / "METADATA").write_text(f"Name: {package}\nVersion: {version}\n")
        monkeypatch.syspath_prepend(folder.parent)
        monkeypatch.setenv("PYTHONPATH", str(folder.parent), prepend=":")
        forget()
        return folder

    yield put
    forget()


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_two_subjects(tmp_path)


@pytest.mark.parametrize(
    ("package", "stale", "current"),
    [
        ("matplotlib", {"figure"}, {"embed", "prepare", "design", "fit", "score"}),
        ("tokenizers", {"embed"}, {"words", "prepare", "fit", "figure"}),
        ("torch", {"embed", "fit"}, {"words", "prepare", "design", "figure"}),
        ("scikit_learn", {"fit"}, {"embed", "design"}),
        ("numpy", {"embed", "prepare", "fit", "figure"}, set()),
        ("pooch", set(), {"prepare", "regions", "figure"}),
    ],
)
def test_a_library_counts_for_the_tasks_that_use_it(config, install, package, stale, current):
    config["models"] = {"bert": {"source": "a/b", "layers": [1]}}
    tasks = plan_study(config).tasks
    before = {task: [software_of(task, conda) for conda in (False, True)] for task in tasks}
    install(package)
    changed = {task.rule for task in tasks if software_of(task, False) != before[task][0]}
    assert (stale - changed, current & changed) == (set(), set())
    assert all(software_of(task, True) == before[task][1] for task in tasks)


def test_an_upgrade_embeds_every_passage_again_and_only_once(tmp_path, config, install, tiny_bert):
    config["models"] = {"tiny": {"source": str(tiny_bert), "layers": [1], "contexts": [1]}}
    run_tasks(tmp_path, config, "embed")
    install("matplotlib")
    assert not stale_tasks(tmp_path, config, "embed")
    install("sentencepiece")
    assert "360 of 360 words are new" in run_tasks(tmp_path, config, "embed").log
    assert not stale_tasks(tmp_path, config, "embed")


def test_snakemake_and_its_job_agree_on_an_upgrade(tmp_path, config, install):
    install("pandas", "3.0")
    run_tasks(tmp_path, config, WORDS)
    install("pandas", "3.1+local")
    assert "pandas has changed from 3.0 to 3.1" in snakemake(tmp_path, config, WORDS)
    assert not stale_tasks(tmp_path, config, WORDS)


def test_a_switch_to_or_from_conda_counts_only_where_versions_differ(tmp_path, config, install):
    (words,) = (task for task in plan_study(config).tasks if task.rule == "words")
    for name, version in software_of(words, uses_conda=True).libraries.items():
        install(name.replace("sklearn", "scikit_learn"), version)
    run_tasks(tmp_path, config, WORDS, uses_conda=True)
    assert not stale_tasks(tmp_path, config, WORDS)
    install("pandas")
    assert not stale_tasks(tmp_path, config, WORDS, uses_conda=True)
    assert run_tasks(tmp_path, config, WORDS) == {"words": 1}
    assert stale_tasks(tmp_path, config, WORDS, uses_conda=True) == {"words": 1}


def test_a_model_that_only_conda_can_run_keeps_its_results_without_it(config):
    config["models"] = {"use": {"kind": "use"}}
    task = next(task for task in plan_study(config).tasks if task.environment == "use")
    assert software_of(task, uses_conda=False) == software_of(task, uses_conda=True)


def test_python_finds_stale_what_the_last_run_would(tmp_path, config, install, monkeypatch):
    study = plan_study(config)
    run_tasks(tmp_path, config, WORDS)
    install("pandas")
    with pytest.raises(InputError, match=r"must be run first.*pandas has changed"):
        require_current(study, [WORDS])
    with monkeypatch.context() as notebook:
        notebook.setattr(sys, "prefix", "/another/python")
        require_current(study, [WORDS])
    run_tasks(tmp_path, config, WORDS, uses_conda=True)
    require_current(study, [WORDS])


def test_a_record_without_versions_vouches_for_nothing(tmp_path, config):
    run_tasks(tmp_path, config, WORDS)
    for path in tmp_path.glob("results/cache/records/*.json"):
        entry = json.loads(path.read_text())
        entry.get("made", {}).pop("libraries", None)
        path.write_text(json.dumps(entry))
    assert run_tasks(tmp_path, config, WORDS) == {"words": 1}


def test_a_module_is_found_under_another_packages_name(install):
    folder = install("river_tools", "1.2")
    (folder / "top_level.txt").write_text("riverine\n")
    (folder.parent / "riverine.py").touch()
    found = versions.library_versions(frozenset(["riverine", "absent", "json"]), "analysis", False)
    assert (found.keys(), found["riverine"]) == ({"numpy", "riverine"}, "1.2")
