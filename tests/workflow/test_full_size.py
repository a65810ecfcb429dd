"""The examples as they are shipped. They run only when asked for: -m full_size"""

import re
from collections import defaultdict

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from nibabel.affines import apply_affine
from scipy.spatial import KDTree

from browser import opened, sections
from small_study import ROOT, lebel_config, read_table, run_script, with_papers_settings

pytestmark = [pytest.mark.slow, pytest.mark.full_size, pytest.mark.usefixtures("rule_environments")]

WORD_CENTRES = [(-42, -62, -14), (42, -62, -14), (-46, 22, 12), (-56, -20, -4)]
CONTEXT_CENTRES = [(-46, -62, 36), (54, -8, -16), (0, -56, 38), (0, 50, 24)]
REGION_RADIUS = 24


@pytest.fixture(scope="module")
def default_results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("default")
    run_script(folder, None)
    return folder / "results"


def coordinates(path):
    image = nib.load(path)
    return apply_affine(image.affine, np.argwhere(image.get_fdata() > 0))


def test_the_default_run_finds_the_planted_regions_and_little_else(default_results):
    brain = coordinates(default_results / "dataset/mask.nii.gz")
    distances = KDTree(WORD_CENTRES + CONTEXT_CENTRES).query(brain)[0]
    planted = brain[distances <= REGION_RADIUS]
    maps = sorted(default_results.glob("maps/*/bert/learned/*/*_fdr.nii.gz"))
    assert len(maps) == 2 * 2 * 4
    false = defaultdict(list)
    for path in maps:
        found = coordinates(path)
        # By subject and context: the rule aims at an average, around which single maps scatter.
        false[path.parent].extend(KDTree(planted).query(found)[0] > 0)
        # Context is planted at an r of 0.2, which is under three standard deviations of the null.
        for pattern, centres, least in [
            ("layer-0_*", WORD_CENTRES, 0.8),
            ("context-10/layer-6_*", CONTEXT_CENTRES, 0.3),
        ]:
            for centre in centres * path.match(pattern):
                region = brain[np.linalg.norm(brain - centre, axis=1) <= REGION_RADIUS]
                assert (KDTree(found).query(region)[0] == 0).mean() > least, (path, centre)
    assert max(map(np.mean, false.values())) <= 0.05


def test_word_regions_favour_the_embedding_and_context_regions_the_middle(default_results):
    group = read_table(default_results, "group").query("attention == 'learned'")
    r = group.set_index(["region", "context", "layer"])["r"]
    assert r["planted_word"].idxmax()[1] == 0
    assert r["planted_context"].idxmax() == (10, 6)
    assert r["planted_context"].max() > 1.5 * r["planted_context"][1].max()
    assert r["planted_nothing"].abs().max() < 0.01


def test_uniform_attention_costs_only_where_there_is_a_context(default_results):
    changes = pd.read_csv(default_results / "figures/uniform_attention.tsv", sep="\t")
    change = changes.set_index("context")["r_change"]
    assert change[10] < -3 * abs(change[1])


def test_every_default_output_says_that_it_is_simulated(default_results):
    tables = [*default_results.glob("tables/[!a]*"), *default_results.glob("figures/*.tsv")]
    images = list(default_results.rglob("*.nii.gz"))
    n_maps = (2 + 1) * 2 * ((4 + 1) * 3 + 1) + 4
    assert (len(tables), len(images)) == (24, n_maps + 41 + 2)  # with channels/ and dataset/
    for path in tables:
        assert set(pd.read_csv(path, sep="\t")["dataset"]) == {"simulated"}, path
    for path in images:
        assert b"simulated" in nib.load(path).header["descrip"].item(), path
    for path in default_results.glob("figures/*.tsv"):
        assert b"SIMULATED" in path.with_suffix(".png").read_bytes()
        # A title that is not ASCII is written as UTF-16.
        assert b"SIMULATED" in path.with_suffix(".pdf").read_bytes().replace(b"\0", b"")


def test_the_default_figures_tell_word_regions_from_context_regions(default_results):
    shares = pd.read_csv(default_results / "figures/explained_by_region.tsv", sep="\t")
    percent = shares.set_index(["region", "explained_by"])["percent"]
    assert percent["planted_word", "both"] > 90
    assert percent["planted_context", "context only"] > 50
    assert percent["planted_nothing"].sum() < 1
    accuracy = read_table(default_results, "group").query(
        "attention == 'learned' and region == 'all'"
    )
    accuracy = accuracy.set_index(["context", "layer"])["accuracy"]
    for row in pd.read_csv(
        default_results / "figures/change_from_layer_1.tsv", sep="\t"
    ).itertuples():
        expected = accuracy[row.context, row.layer] - accuracy[row.context, 1]
        assert row.accuracy_change == pytest.approx(expected, abs=1e-5)


def test_the_default_report_has_every_section(default_results):
    with opened(default_results / "report.html") as page:
        assert (len(sections(page)), page.locator("figure").count()) == (8, 11)
        assert "SIMULATED" in page.locator("h1").inner_text()
        assert "layer 6 of bert with 10 words" in page.locator("#headlines").inner_text()
        assert "NOT the published set" in page.locator("#agreement").inner_text()


def test_the_default_agreement_says_that_it_is_not_the_published_set(default_results):
    table = read_table(default_results, "agreement")
    assert table["n"].tolist() == [10] * 13 * 2
    assert table.query("variant == 'base'")["accuracy"].mean() > 0.75
    for name in ("agreement.tsv", "agreement.md", "agreement_items.tsv"):
        assert "NOT the published set" in (default_results / "tables" / name).read_text()
    figure = default_results / "figures/brain_and_agreement.png"
    assert b"NOT the published set" in figure.read_bytes()


def test_the_tutorial_gets_the_findings_that_it_quotes(alice_folder, tmp_path):
    tutorial = (ROOT / "docs/tutorial.md").read_text()
    steps = re.findall(r"```yaml\n(.*?)```(.*?)(?=```yaml|\Z)", tutorial, re.DOTALL)
    assert len(steps) == 2
    for lines, text in steps:
        config = yaml.safe_load(lines)
        config["dataset"]["folder"] = str(alice_folder)
        run_script(tmp_path, config)
        with opened(tmp_path / "results/report.html") as page:
            found = page.locator("#headlines").inner_text()
        quotes = re.findall("^> (.*)", text, re.MULTILINE)
        assert quotes
        assert [quote for quote in quotes if quote not in found] == []


def test_lebel_gives_the_figures_of_a_plain_float64_script(lebel_folder, tmp_path):
    config, found = with_papers_settings(lebel_config(lebel_folder)), {}
    for components in (100, None, "auto"):
        config["encoding"]["components"] = components
        if components == "auto":
            config = lebel_config(lebel_folder)
        run_script(tmp_path, config, *["results/tables/scores.tsv"] * (components != "auto"))
        scores = read_table(tmp_path / "results", "scores").query("model == 'distilgpt2'")
        found[components] = scores["r"].to_numpy()
    assert found[100] == pytest.approx([0.199, 0.218], abs=0.01)
    assert found[None] == pytest.approx([0.210, 0.236], abs=0.01)
    assert found["auto"] == pytest.approx(found[None], abs=0.02)
    assert read_table(tmp_path / "results", "learning_curve_group")["r"].is_monotonic_increasing


def test_the_meg_example_recovers_length_at_the_back_and_part_of_speech_later(tmp_path):
    config = yaml.safe_load((ROOT / "examples/meg.yaml").read_text())
    run_script(tmp_path, config, "results/meg/figures/shared.png")
    figure = tmp_path / "results/meg/figures/shared.png"
    table = pd.read_csv(figure.with_suffix(".tsv"), sep="\t")
    length, tags = (table.loc[rows["shared"].idxmax()] for _, rows in table.groupby("pair"))
    assert (length["time"], tags["time"]) == pytest.approx((0.1, 0.2), abs=0.015)
    assert min(length["shared"], tags["shared"]) > 0.8
    assert length["y"] < -0.7
    assert tags["x"] < -0.4 < 0.3 < tags["y"]
    assert table.query("time > 0.3")["shared"].mean() == pytest.approx(0.5, abs=0.01)
    assert b"SIMULATED" in figure.read_bytes()


def test_suites_and_probes_give_the_figures_of_plain_scripts(public_data, tmp_path):
    run_script(tmp_path, yaml.safe_load((ROOT / "examples/knowledge.yaml").read_text()))
    suites, predictions, probes = (
        read_table(tmp_path / "results/knowledge", name)
        for name in ("suites", "suite_predictions", "probes")
    )
    assert suites["accuracy"].mean() == pytest.approx(0.758, abs=0.002)
    assert predictions.query("prediction == 1")["accuracy"].mean() == pytest.approx(
        0.809, abs=0.002
    )
    for task, measure, expected in [
        ("tags", "accuracy", [0.929, 0.954, 0.957, 0.933]),
        ("trees", "uuas", [0.559, 0.661, 0.685, 0.571]),
        ("cola", "matthews", [0.089, 0.303, 0.441, 0.427]),
    ]:
        rows = probes[(probes["task"] == task) & (probes["measure"] == measure)]
        assert (rows["score"] - expected).min() > -0.02, task
