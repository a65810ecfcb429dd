"""The workflow as a module of another, whose Snakefile is the one in the manual."""

import re
import shutil
import subprocess
import sys

import pytest
import yaml

from small_study import ROOT, only_error, read_table, tables

(PARENT,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/module.md").read_text(), re.DOTALL)
SECOND = """
module other:
    snakefile: SNAKEFILE
    config: config["brainalign"] | {"output": "other"}

use rule * from other as other_*
"""


@pytest.fixture
def parent(study, monkeypatch):
    """Runs the manual's Snakefile, with additions, around the finished small study."""
    folder, config = study
    monkeypatch.setenv("PYTHONPATH", str(ROOT / "src"))

    def run(*arguments, snakefile=PARENT, check=True):
        (folder / "Snakefile").write_text(snakefile)
        (folder / "config.yaml").write_text(yaml.safe_dump({"brainalign": config}, sort_keys=False))
        command = [sys.executable, "-m", "snakemake", "--cores", "2", *arguments]
        result = subprocess.run(command, cwd=folder, text=True, capture_output=True)
        assert (result.returncode == 0) == check, result.stderr
        return result.stdout + result.stderr

    return run


@pytest.mark.full_size
def test_a_module_gives_the_same_tables_and_warnings_to_the_rules_around_it(
    parent, study, finished
):
    folder, config = study
    config["output"] = "brain"
    output = parent(snakefile=PARENT + '\nonsuccess:\n    print("their own handler")\n')
    assert tables(folder / "brain") == tables(finished[0] / "results")
    assert output.count("warning: data/02.npy") == output.count("their own handler") == 1
    group = read_table(folder / "brain", "group").query("region == 'all'")
    assert (folder / "best_layer.txt").read_text() == f"{group['layer'][group['r'].idxmax()]}\n"
    assert "Nothing to be done" in parent("--dry-run")


def test_each_of_two_modules_follows_its_own_records(parent):
    output = parent("other_all", "brain_all", "--dry-run", snakefile=PARENT + SECOND)
    assert output.count("rule other_fit:") == 1
    assert "rule brain_" not in output


def test_a_prefix_is_refused(parent):
    moved = PARENT.replace("module brain:\n", 'module brain:\n    prefix: "elsewhere"\n')
    assert "Set output in its config" in only_error(parent(snakefile=moved, check=False))


@pytest.mark.parametrize("file", ["data/01.npy", "data/03.npy", "model/config.json"])
def test_nothing_is_written_under_the_jobs_that_were_planned_from_it(
    parent, study, tiny_bert, file
):
    folder, config = study
    config["models"]["tiny"]["source"] = str(shutil.copytree(tiny_bert, folder / "model"))
    writing = f'{PARENT}\nrule make:\n    output: "{file}"\n    shell: "echo new > {{output}}"\n'
    output = parent("best_layer", "make", "--forcerun", "make", snakefile=writing, check=False)
    assert only_error(output).startswith(f"the rule make would write {file}")
    assert not (folder / file).exists() or (folder / file).read_bytes() != b"new\n"
    parent("make", "--force", snakefile=writing)
    assert (folder / file).read_bytes() == b"new\n"
