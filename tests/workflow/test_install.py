"""A wheel, installed by pip in an environment of its own, and run without conda or the checkout."""

import os
import re
import shutil
import subprocess
import sys

import pandas as pd
import pytest
import yaml

from brainalign import __version__
from small_study import ROOT, USER_PATH, only_error, read_table, write_study

pytestmark = pytest.mark.slow


def users_python():
    """It may be older than the tests' own, and so tests more."""
    python = shutil.which("python3", path=USER_PATH)
    is_recent = [python, "-c", "import sys; sys.exit(sys.version_info < (3, 11))"]
    return python if python and subprocess.call(is_recent) == 0 else sys.executable


@pytest.fixture(
    scope="module", params=["shared", pytest.param("clean", marks=pytest.mark.full_size)]
)
def installed(request, tmp_path_factory):
    """The study's folder, which holds the environment too, and a function that runs the command.

    A clean environment takes minutes to fill, so the other one shares the tests' libraries.
    """
    parent = tmp_path_factory.mktemp("installed")
    folder = parent / "mes études"
    python, tool = (folder / ".venv/bin" / name for name in ("python", "brainalign"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", parent, ROOT], check=True)
    venv = ["-m", "venv", "--without-pip", folder / ".venv"]
    if request.param == "clean":
        subprocess.run([users_python(), *venv], check=True)
    else:
        subprocess.run([sys.executable, *venv, "--system-site-packages"], check=True)
    (wheel,) = parent.glob("*.whl")
    alone = ["--no-deps"] * (request.param == "shared")
    subprocess.run([*pip, "--python", python, "install", wheel, *alone], check=True)
    user = {"PATH": "/usr/bin:/bin", "HOME": str(parent), "SLURM_CONF": os.devnull}

    def brainalign(*arguments, check=True):
        result = subprocess.run(
            [tool, *arguments], cwd=folder, env=user, text=True, capture_output=True
        )
        assert (result.returncode == 0) == check, result.stderr
        assert str(ROOT) not in result.stdout + result.stderr
        return result.stdout + result.stderr

    yield folder, brainalign
    shutil.rmtree(folder / ".venv")  # It takes gigabytes.


def test_the_command_has_its_version_and_plans_the_demonstration(installed):
    _, brainalign = installed
    assert brainalign("--version") == f"brainalign {__version__}\n"
    brainalign("init", "demo.yaml")
    assert re.search(r"^simulate +\d+$", brainalign("run", "demo.yaml", "-n"), re.MULTILINE)


@pytest.mark.full_size
def test_a_study_gives_the_checkouts_results(installed, finished, tiny_bert):
    folder, brainalign = installed
    (folder / "config.yaml").write_text(yaml.safe_dump(write_study(folder, tiny_bert)))
    output = brainalign("run", "all", "check", "--cores", "2")
    assert "every rule runs in the current environment" in output
    assert len(output.splitlines()) < 40
    assert f"Report: {folder / 'results/report.html'}" in output
    assert (folder / "results/report.html").exists()
    here, there = (read_table(each / "results", "scores") for each in (finished[0], folder))
    pd.testing.assert_frame_equal(there, here, atol=1e-3, rtol=0)

    (script,) = folder.glob(".venv/lib/*/site-packages/brainalign/bundled/src/run_job.py")
    script.touch()  # as a reinstallation does
    assert "Nothing to be done" in brainalign("run", "--dry-run")
    assert "Freed" in brainalign("clean", "--yes")


def test_a_model_beyond_the_plain_install_names_what_it_needs(installed):
    folder, brainalign = installed
    config = write_study(folder / "more", None)
    config["models"] = {
        "use": {"kind": "use", "source": "data", "contexts": [1]},
        "tags": {"kind": "properties", "properties": ["part_of_speech"]},
    }
    (folder / "more/config.yaml").write_text(yaml.safe_dump(config))
    warnings = brainalign("run", "results/tables/words.tsv", "--directory", "more")
    assert "warning: USE needs tensorflow 2.19" in warnings
    tags = "results/cache/embeddings/tags/learned/context-1"
    error = only_error(brainalign("run", tags, "--directory", "more", check=False))
    assert "lacks a library (No module named 'en_core_web_sm')" in error
    assert "`pip install spacy`" in error
