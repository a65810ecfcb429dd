"""The model, the data set and the analysis of docs/architecture.md, added as that page says."""

import re
import shutil
import tomllib
from string import ascii_lowercase

import numpy as np
import pandas as pd
import pytest
import yaml

from small_study import ROOT, SCORES, planned_jobs, read_table, snakemake, write_study
from tasks import run_tasks

PAGE = (ROOT / "docs" / "architecture.md").read_text()
MODULES = dict(re.findall(r"```python\n# (\w+)\.py\n(.*?)```", PAGE, re.DOTALL))


def block(language):
    (text,) = re.findall(f"```{language}\n(.*?)```", PAGE, re.DOTALL)
    return text


def copy_checkout(folder):
    for name in ("src", "rules", "envs"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", folder)


def as_a_file_and_a_line(folder, monkeypatch):
    copy_checkout(folder)
    for line, package, name in re.findall(r'`("\w+": "brainalign\.(\w+)\.(\w+):\w+",)`', PAGE):
        registry = folder / "src" / "brainalign" / package / "registry.py"
        registry.write_text(registry.read_text().replace("    },\n", f"{line}\n    }},\n"))
        registry.with_name(f"{name}.py").write_text(MODULES[name])
    return folder, folder / "src/brainalign/models/letters.py"


def as_a_package_of_its_own(folder, monkeypatch):
    """As pip would install it."""
    project = tomllib.loads(block("toml"))["project"]
    package, facts = folder / project["name"], folder / f"{project['name']}-1.0.dist-info"
    package.mkdir(parents=True)
    facts.mkdir()
    for name, code in {"__init__": "", **MODULES}.items():
        (package / f"{name}.py").write_text(code)
    (facts / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package.name}\nVersion: 1.0\n")
    with (facts / "entry_points.txt").open("w") as file:
        for group, points in project["entry-points"].items():
            print(f"[{group}]", *map(" = ".join, points.items()), sep="\n", file=file)
    monkeypatch.setenv("PYTHONPATH", str(folder), prepend=":")
    return ROOT, package / "letters.py"


@pytest.fixture(scope="module")
def expected(tmp_path_factory):
    """The scores of the same letter counts, made by a loop and imported."""
    folder = tmp_path_factory.mktemp("imported")
    dataset = write_study(folder, "unused")["dataset"]
    words = pd.read_csv(folder / "story.tsv", sep="\t")["word"].tolist()
    for layer, length in enumerate([1, 3]):
        windows = [words[max(0, at + 1 - length) : at + 1] for at in range(len(words))]
        rows = [["".join(own).count(x) / len(own) for x in ascii_lowercase] for own in windows]
        np.save(folder / f"counts_{layer}.npy", rows)
    model = {"kind": "imported", "source": "counts_{layer}.npy", "contexts": [3]}
    dataset = {key: dataset[key] for key in ("kind", "words", "recordings", "tr")}
    run_tasks(folder, {"dataset": dataset, "models": {"spelling": model}}, SCORES)
    return read_table(folder / "results", "scores")


@pytest.mark.parametrize(
    "add",
    [pytest.param(as_a_file_and_a_line, marks=pytest.mark.full_size), as_a_package_of_its_own],
)
def test_new_kinds_are_scored_and_rerun_for_code_alone(add, tmp_path, monkeypatch, expected):
    root, letters = add(tmp_path / "code", monkeypatch)
    config = yaml.safe_load(block("yaml"))
    write_study(tmp_path / config["dataset"]["folder"], "unused")
    snakemake(tmp_path, config, SCORES, root=root)
    scores = read_table(tmp_path / "results", "scores")
    assert scores.query("layer == 0")["r"].min() > 0.15  # A third of the channels follow the words.
    pd.testing.assert_frame_equal(scores, expected.assign(dataset="river"), atol=1e-3)

    def jobs_after(old, new):
        assert old in letters.read_text()
        letters.write_text(letters.read_text().replace(old, new))
        return planned_jobs(tmp_path, config, SCORES, root=root)

    assert not jobs_after('"""Counts', '"""Tallies')
    jobs = jobs_after(".mean(axis=0)", ".sum(axis=0)")
    assert jobs["embed"] == 1
    assert not {"words", "prepare", "align"} & jobs.keys()


@pytest.mark.full_size
def test_a_new_analysis_is_a_file_a_rule_and_a_line(tmp_path):
    copy_checkout(root := tmp_path / "code")
    (root / "rules/peaks.smk").write_text(block("snakemake"))
    registry = root / "src/brainalign/analyses/registry.py"
    registry.with_name("peaks.py").write_text(MODULES["peaks"])
    registry.write_text(registry.read_text().replace('"rsa",', '"rsa", "peaks",'))
    config = write_study(tmp_path, "unused") | {"peaks": True}
    config["models"] = {"length": {"kind": "properties", "properties": ["length"]}}
    snakemake(tmp_path, config, "results/tables/peaks.tsv", root=root)
    peaks = read_table(tmp_path / "results", "peaks").set_index("subject")["r"]
    files = sorted((tmp_path / "results/cache/scores").rglob("layer-0.npz"))
    highest = [pd.Series(np.load(file)["r"]).max() for file in files]
    assert peaks.tolist() == pytest.approx(highest, abs=1e-5)
