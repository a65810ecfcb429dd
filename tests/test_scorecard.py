"""Layers chosen on training data, families, and the command `benchmark`."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from brainalign.cli.benchmark import PROTOCOL, study_config
from brainalign.cli.main import main
from brainalign.core.errors import InputError
from brainalign.io.yaml_file import read_config
from brainalign.models.layers import LayerRequest
from brainalign.models.networks.architecture import Architecture
from brainalign.study.families import with_members
from brainalign.workflow.plan import plan_study
from many_stories import STORIES, TESTED, table, write_stories
from small_study import ROOT, serving, write_study
from tasks import run_tasks


def test_the_layer_is_chosen_without_the_test_runs(tmp_path):
    """Layer 1 is the truth in the training stories alone, and layer 2 in all but with noise."""
    config, truth = write_stories(tmp_path, subjects=("s1", "s2"))
    rng = np.random.default_rng(1)
    vectors = np.concatenate([truth[story][0] for story in STORIES])
    is_tested = np.concatenate([[story in TESTED] * len(truth[story][0]) for story in STORIES])
    noise = rng.standard_normal(vectors.shape) * vectors.std(axis=0)
    np.save(tmp_path / "layer_1.npy", np.where(is_tested[:, None], noise, vectors))
    np.save(tmp_path / "layer_2.npy", vectors + noise)
    config["models"]["two"] = {"kind": "imported", "source": "layer_{layer}.npy"}
    run_tasks(tmp_path, config | {"scorecard": True}, "scorecard", "tables")
    card, group = table(tmp_path, "scorecard").set_index("model"), table(tmp_path, "group")
    r = group.set_index(["model", "layer"])["r"]
    assert r["two", 2] > 0.3 > 0.1 > r["two", 1]
    assert card["layer"].to_dict() == {"mine": 0, "two": 1}
    assert card["r"].tolist() == pytest.approx([r["mine", 0], r["two", 1]], abs=1e-5)
    assert card["over_baseline_low"]["mine"] > 0.3
    (pair,) = table(tmp_path, "scorecard_differences").itertuples()
    assert pair.low < pair.difference == pytest.approx(r["mine", 0] - r["two", 1], abs=1e-5)


@pytest.mark.parametrize(("depth", "layers"), [(6, [0, 1, 3, 4, 6]), (30, [0, 7, 15, 22, 30])])
def test_a_depth_is_the_nearest_layer_and_of_two_the_lower(depth, layers):
    request = LayerRequest("net", "key", [], depths=[0, 0.25, 0.5, 0.75, 1])
    assert request.resolve(Architecture("gpt2", depth)) == layers


def test_lists_give_a_member_for_each_source_and_revision():
    models, families = with_members({"p": {"source": ["a/x", "b/x"], "revision": ["step1"]}})
    assert families == {"p": ["p-a-x-step1", "p-b-x-step1"]}
    assert models["p-b-x-step1"] == {"source": "b/x", "revision": "step1"}
    with pytest.raises(InputError, match="two models would be named p-x"):
        with_members({"p": {"source": ["a/x"]}, "p-x": {}})


def test_a_family_gets_its_table_and_figure(tmp_path, tiny_models):
    steps = [
        shutil.copytree(tiny_models[name], tmp_path / f"checkpoint-{step}")
        for name, step in (("gpt2", 10), ("llama", 200))
    ]
    config = write_study(tmp_path, "") | {"significance": {"rule": "paper"}}
    config["dataset"] |= {"mask": None, "subjects": ["01"]}
    config["models"] = {
        "net": {"source": list(map(str, steps)), "depths": [0.3, 1], "contexts": [3]}
    }
    run_tasks(tmp_path, config)
    assert set(table(tmp_path, "group")["layer"]) == {1, 3}
    family = table(tmp_path, "families")
    assert family["model"].tolist() == ["net-checkpoint-10", "net-checkpoint-200"]
    assert family["step"].tolist() == [10, 200]
    assert (family["low"] < family["r"]).all()
    assert "In the family net" in (tmp_path / "results/report.html").read_text()
    assert (tmp_path / "results/figures/families.png").exists()


def test_every_set_of_the_protocol_can_be_planned_and_lebel_is_that_of_the_claims(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    networks = {"a": ("causal", {"source": "x/a"}), "b": ("masked", {"source": "x/b"})}
    for name in PROTOCOL["sets"]:
        study = plan_study(study_config(name, tmp_path, networks))
        assert study.makes(tmp_path / "tables/scorecard.tsv")
        # The protocol leaves these to the defaults. If one changes, write it into the protocol.
        encoding, timing = study.config.encoding, next(iter(study.dataset.subjects.values())).timing
        assert (encoding.standardise, encoding.gap, len(encoding.penalties)) == (True, 5, 16)
        cleaning = {"alice": (1 / 128, [0, 0]), "lebel_components": (1 / 128, [10, 0])}
        assert (timing.high_pass, timing.whole_trim) == cleaning.get(name, (None, [0, 0]))
    claims = (ROOT / "examples/claims.yaml").read_text()
    stories = PROTOCOL["sets"]["lebel_components"]["config"]["dataset"]["run_names"]
    assert len(stories) == 28
    assert all(story in claims for story in stories)


def test_adapters_are_marked_where_they_have_seen_the_stories(tmp_path, tiny_models):
    config = write_study(tmp_path, tiny_models["gpt2"])
    config["dataset"] |= {"mask": None, "subjects": ["01"]}
    config["encoding"] |= {"test_runs": ["2"], "inner_folds": 2}
    tuning = {"kind": "tuned", "of": {"model": "tiny", "layer": 2}, "epochs": 1, "validation": 0}
    run_tasks(tmp_path, config | {"models": config["models"] | {"t": tuning}}, "results/adapters/t")
    for name, change in (("same", {}), ("other", {"stories": ["0"]}), ("unknown", None)):
        record = shutil.copytree(tmp_path / "results/adapters/t", tmp_path / name) / "search.json"
        record.write_text(json.dumps(json.loads(record.read_text()) | (change or {})))
        if change is None:
            record.unlink()
        config["models"][name] = config["models"]["tiny"] | {"adapters": name}
    done = run_tasks(tmp_path, config | {"scorecard": True}, "scorecard")
    card = table(tmp_path, "scorecard")
    assert card["seen"].fillna("").tolist() == [False, True, False, ""]
    assert card["untrained"].nunique() == 1
    assert done["chosen_design"] == 4 + 1  # They share one twin.


def test_the_command_names_a_set_that_cannot_be_fetched_and_finishes_the_others(
    mirror_folder, tiny_models, tmp_path, monkeypatch
):
    def in_this_process(command):
        try:
            run_tasks(".", read_config(Path(command[4])), command[5])
        except InputError:
            return subprocess.CompletedProcess(command, 1)
        return subprocess.CompletedProcess(command, 0)

    (served := tmp_path / "served").mkdir()
    (served / "MirceaPetcu").symlink_to(mirror_folder / "MirceaPetcu")
    models = [str(shutil.copytree(tiny_models[name], tmp_path / name)) for name in ("gpt2", "bert")]
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("brainalign.cli.benchmark.run", in_this_process)
    monkeypatch.setattr(sys, "argv", ["", "benchmark", *models, "--set", "ucl", "--set", "tuckute"])
    with serving(served) as url:
        monkeypatch.setenv("BRAINALIGN_MIRROR", url)
        with pytest.raises(SystemExit, match="there are no scores for ucl"):
            main()
    rows = pd.read_csv(tmp_path / "results/tables/benchmark.tsv", sep="\t")
    assert rows[["model", "dataset"]].to_numpy().tolist() == [
        ["gpt2", "tuckute"],
        ["bert", "tuckute"],
    ]
    assert rows["baseline"].tolist() == pytest.approx([0.22] * 2, abs=0.02)  # by a plain script
    assert rows[["layer", "low", "high", "untrained", "ceiling"]].notna().all(axis=None)
    assert "This set could not be run" in (tmp_path / "results/benchmark.html").read_text()
