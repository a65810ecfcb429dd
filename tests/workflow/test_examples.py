"""The shipped configs with real models, cut down to what takes a few minutes."""

import nibabel as nib
import pandas as pd
import pytest
import yaml

from browser import opened
from small_study import ROOT, lebel_config, read_table, run_script, with_papers_settings
from tasks import run_tasks

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("rule_environments")]


@pytest.mark.full_size
def test_a_part_of_the_demonstration_finds_what_is_planted(tmp_path):
    """With a BERT of an eighth of the size, whose middle layer is 3."""
    source = "sentence-transformers/all-MiniLM-L6-v2"
    config = yaml.safe_load((ROOT / "config.yaml").read_text())
    config["dataset"] |= {"subjects": ["simulated-1"], "source": source}
    config["models"] = {"bert": {"source": source, "layers": [0, 3], "contexts": [10]}}
    del config["agreement"]
    run_tasks(tmp_path, config)
    results = tmp_path / "results"
    group = read_table(results, "group")
    r = group.set_index(["region", "layer"])["r"]
    assert r["planted_word", 0] > r["planted_word", 3] > 0.2
    assert r["planted_context", 3] > 1.5 * r["planted_context", 0] > 0
    assert r["planted_nothing"].abs().max() < 0.01
    assert set(group["dataset"]) == {"simulated"}
    labels = {nib.load(path).header["descrip"].item() for path in results.rglob("*.nii.gz")}
    assert {b"simulated" in label for label in labels} == {True}
    with opened(results / "report.html") as page:
        assert "SIMULATED" in page.locator("h1").inner_text()


@pytest.mark.full_size
def test_two_conditions_of_table_1_are_as_published(marvin_linzen_folder, tmp_path):
    config = yaml.safe_load((ROOT / "examples/table1.yaml").read_text())
    config["agreement"]["items"]["folder"] = str(marvin_linzen_folder)
    config["agreement"]["conditions"] = ["simple_agrmt", "simple_reflexives"]
    config["agreement"]["uniform_attention"] = [3, 6]
    run_script(tmp_path, config)
    table = read_table(tmp_path / config["output"], "agreement")
    assert table["variant"].tolist() == ["base", "uniform_3", "uniform_6"] * 2
    assert table["n"].tolist() == [120] * 3 + [280] * 3
    assert table["accuracy"].tolist() == pytest.approx([1, 0.96, 1, 0.94, 0.99, 0.99], abs=0.01)


@pytest.mark.full_size
def test_a_part_of_lebel_gives_the_figures_of_a_plain_float64_script(lebel_folder, tmp_path):
    """distilgpt2 is trained on the first ten stories, and word rate on all."""
    config = lebel_config(lebel_folder) | {"significance": {}, "learning_curve": None}
    config = with_papers_settings(config)
    network, tested = config["models"].pop("distilgpt2"), config["encoding"]["test_runs"]

    def r():
        run_tasks(tmp_path, config, "results/tables/scores.tsv")
        return read_table(tmp_path / "results", "scores")["r"].tolist()

    assert r() == pytest.approx([0.068, 0.067], abs=0.005)
    first = sorted(path.stem for path in lebel_folder.glob("words/*.tsv"))[:10]
    config["dataset"]["run_names"] = [*first, *tested]
    config["models"] = {"ten": network | {"components": 100}}
    assert r() == pytest.approx([0.114, 0.132], abs=0.01)


@pytest.fixture(scope="module")
def alice_group(alice_folder, tmp_path_factory):
    """The group's rows by layer at context 10. All calls share the embeddings."""
    folder = tmp_path_factory.mktemp("alice")
    config = yaml.safe_load((ROOT / "examples/alice.yaml").read_text())
    config["dataset"]["folder"] = str(alice_folder)
    config["encoding"] = {"components": 10, "standardise": False}  # the paper's, as in the script

    def run(layers, *targets, **overrides):
        config["models"]["bert"] |= {"layers": list(layers), "contexts": [10]}
        targets = [f"{config['output']}/tables/{name}.tsv" for name in ("group", *targets)]
        run_tasks(folder, {**config, "dataset": config["dataset"] | overrides}, *targets)
        scores = read_table(folder / config["output"], "scores").query("region == 'all'")
        n_subjects = len(overrides.get("subjects", range(26)))
        assert scores.groupby("layer")["n_channels"].sum().eq(6 * n_subjects).all()
        tables = (pd.read_csv(folder / target, sep="\t") for target in targets)
        return [table.query("region == 'all'").set_index("layer") for table in tables]

    return run


@pytest.mark.full_size
def test_alice_gives_the_figures_of_a_plain_float64_script_and_they_hold(alice_group):
    expected = {0: 0.067, 1: 0.088, 4: 0.092, 7: 0.111, 10: 0.089, 12: 0.082}
    group, ceiling = alice_group(expected, "ceiling_group")
    assert group["r"].to_dict() == pytest.approx(expected, abs=0.01)
    assert group["p"][7] <= group["q"][7] < 0.01
    assert 0 < ceiling["ratio"][7] < 1


@pytest.mark.full_size
def test_alice_with_the_clock_a_minute_late_finds_nothing(alice_group):
    subjects = [f"s{number}" for number in range(44, 52)]
    (group,) = alice_group([7], start_time=80, subjects=subjects)
    assert abs(group["r"][7]) < 0.05
    assert group["p"][7] > 0.05
