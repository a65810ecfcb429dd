"""Time shifts, controls, contrasts, ceilings and RSA, from the config to the report."""

import copy
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import pdist

import small_study as small
from brainalign.core.errors import InputError
from brainalign.workflow.plan import plan_study
from browser import opened
from small_study import read_table
from tasks import run_tasks, stale_tasks

LAYER = "tiny/learned/context-3/layer-2"


@pytest.fixture(scope="module")
def examined(finished, tmp_path_factory):
    folder = shutil.copytree(finished[0], tmp_path_factory.mktemp("evidence") / "copy")
    config = copy.deepcopy(finished[1])
    (folder / "names.txt").write_text("\n".join(np.where(small.PLANTED, "planted", "rest")))
    nib.Nifti1Image(np.zeros((2, 2, 2), np.uint8), np.eye(4)).to_filename(folder / "void.nii")
    config |= {
        "regions": {"channels": "names.txt", "masks": {"void": "void.nii"}},
        "significance": {"time_shift": [{"model": "tiny", "layer": 2}]},
        "controls": ["rate", "position", "untrained"],
        "contrasts": {"back": [{"model": "tiny", "layer": layer} for layer in (0, 2)]},
        "noise_ceiling": True,
        "rsa": {"gap": 4},
    }
    return folder, config, run_tasks(folder, config)


def table(examined, name, query="layer == 2"):
    return read_table(examined[0] / "results", name).query(query)


def recording(folder, subject, channels=small.PLANTED):
    runs = np.split(np.load(folder / f"data/{subject}.npy")[:, channels], small.RUNS[:1])
    return np.concatenate([stats.zscore(run) for run in runs])


def test_the_analyses_refit_nothing_and_new_regions_or_q_redo_none_of_their_fits(examined):
    folder, config, done = examined
    assert not done.keys() & {"design", "fit", "score", "describe_model", "time_shift"}
    assert (done["embed"], done["controls"]) == (3, 2)
    changed = config | {"regions": {}, "significance": config["significance"] | {"q": 0.1}}
    stale = stale_tasks(folder, changed)
    assert "time_shift_tables" in stale
    assert not stale.keys() & {"time_shift", "controls", "control_design", "embed"}


def test_the_time_shift_test_finds_the_planted_region_and_channels(examined):
    for name in ("group", "scores"):
        for layer in (0, 2):  # The one that is not named is tested too.
            q = table(examined, name, f"layer == {layer}").groupby("region")["q"]
            assert q.max()["planted"] <= 0.05 < q.min()["rest"]
            assert np.isnan(q.max()["void"])
    tests = table(examined, "time_shift_group")
    assert tests[["n_shifts", "smallest_p"]].drop_duplicates().to_numpy().tolist() == [[199, 0.005]]
    place = examined[0] / "results/channels/time_shift" / LAYER
    first, second, group = (
        pd.read_csv(place / f"{name}.tsv", sep="\t")
        for name in ("subjects/01", "subjects/02", "group")
    )
    assert second["p"].isna().to_numpy().nonzero()[0].tolist() == [50, 70]
    np.testing.assert_allclose(group["r"], np.nanmean([first["r"], second["r"]], 0), atol=2e-6)
    assert (first["q"] >= first["p"]).all()
    assert (group["q"][small.PLANTED] <= 0.05).mean() > 0.9
    assert (group["q"][~small.PLANTED] <= 0.05).mean() < 0.1
    image = nib.load(place / "group_q.nii.gz").get_fdata()
    np.testing.assert_allclose(image[small.INSIDE], group["q"], atol=1e-6)


def test_the_variances_add_up_and_the_model_alone_is_the_scored_fit(examined):
    rows = table(examined, "controls", "n_channels > 0")
    assert set(rows["controls"]) == {"rate, position, untrained"}
    np.testing.assert_allclose(rows["unique"] + rows["shared"], rows["r2_model"], atol=2e-6)
    np.testing.assert_allclose(rows["unique"], rows["r2_joint"] - rows["r2_controls"], atol=2e-6)
    scores = table(examined, "scores", "layer == 2 and n_channels > 0")
    np.testing.assert_allclose(rows["r_model"], scores["r"], atol=1e-4)
    group = table(examined, "controls_group").set_index("region")
    # The planted signal follows the word, which an untrained network knows too.
    assert group.loc["planted", "shared"] > 0.1
    assert group.loc["rest", "unique_low"] < 0


def test_contrasts_are_the_differences_of_the_group_table(examined):
    group = table(examined, "group", "region == 'planted'").set_index("layer")
    rows = table(examined, "contrasts", "region == 'planted'").set_index(["contrast", "measure"])
    for measure in ("r", "accuracy"):
        usual, back = rows.loc["layer", measure], rows.loc["back", measure]
        expected = group[measure][2] - group[measure][0]
        assert [usual["difference"], -back["difference"]] == pytest.approx([expected] * 2, abs=2e-6)
        assert usual["low"] == -back["high"] <= usual["difference"]
    best = table(examined, "best_layers", "region == 'planted' and measure == 'r'").iloc[0]
    assert best["held_out"] == pytest.approx(best["highest"], abs=0.05)
    assert best["held_out"] <= best["highest"] == pytest.approx(group["r"].max(), abs=2e-6)


def test_the_ceiling_of_two_subjects_is_the_root_of_their_r_where_they_agree(examined):
    folder = examined[0]
    kept = np.delete(np.arange(len(small.PLANTED)), [small.CONSTANT_CHANNEL, small.NAN_CHANNEL])
    first, second = (
        stats.zscore(recording(folder, name, kept).reshape(4, 50, -1), axis=1).reshape(200, -1)
        for name in ("01", "02")
    )
    r = np.array([(first * np.roll(second, shift, axis=0)).mean(axis=0) for shift in range(200)])
    agrees = stats.false_discovery_control(stats.norm.sf(r[0] / r.std(axis=0))) <= 0.05
    expected = np.full(len(small.PLANTED), np.nan)
    expected[kept[agrees]] = np.sqrt(r[0, agrees])
    counted = small.PLANTED & ~np.isnan(expected)
    assert 0 < counted.sum() < small.PLANTED.sum()  # Each subject has a tuning of its own.
    for subject in ("01", "02"):
        found = pd.read_csv(folder / f"results/channels/ceiling/subjects/{subject}.tsv", sep="\t")
        np.testing.assert_allclose(found["ceiling"], expected, atol=1e-5)
        scored = nib.load(folder / f"results/maps/{subject}/{LAYER}_r.nii.gz").get_fdata()
        reached, ceiling = scored[small.INSIDE][counted].mean(), expected[counted].mean()
        row = table(examined, "ceiling").set_index(["subject", "region"]).loc[subject, "planted"]
        assert row[["r", "ceiling", "ratio", "n_channels"]].tolist() == pytest.approx(
            [reached, ceiling, reached / ceiling, counted.sum()], abs=1e-4
        )


def test_rsa_equals_a_plain_computation(examined):
    folder = examined[0]
    stored = folder / "results/cache/embeddings/tiny/learned/context-3"
    vectors = [np.load(stored / f"layer-{layer}.npz")["vectors"].astype(float) for layer in (0, 2)]
    samples = pd.read_csv(folder / "story.tsv", sep="\t")["onset"] // small.TR
    by_word = pd.DataFrame(vectors[1])
    centred = by_word - by_word.groupby(samples >= small.RUNS[0]).transform("mean")
    pooled = centred.groupby(samples).mean().reindex(range(200))
    runs = (pooled[:90], pooled[90:])
    features = np.concatenate(
        [stats.zscore(np.hstack([run.shift(d).fillna(0) for d in (1, 2, 3, 4)])) for run in runs]
    )

    def rho(first, second, gap):
        is_far = pdist(np.arange(len(first))[:, None]) > gap
        distances = (pdist(own, "correlation")[is_far].round(10) for own in (first, second))
        return pytest.approx(stats.spearmanr(*distances).statistic, abs=1e-4)

    row = table(examined, "rsa", "subject == '02' and layer == 2 and region == 'planted'")
    assert row["rho"].item() == rho(features, recording(folder, "02"), 4)
    between = table(examined, "rsa_layers", "layer == 0 and layer_b == 2")
    assert between["rho"].item() == rho(*map(stats.zscore, vectors), 40)


def test_the_report_says_whether_it_holds(examined):
    with opened(examined[0] / "results/report.html") as page:
        found = page.locator("#findings").text_content()
        test = table(examined, "time_shift_group", "layer == 2 and region == 'all'").iloc[0]
        named = (
            "layer 2 of tiny with 3 words of context passes the time-shift test "
            f"(p = {test.p:.2g} and q = {test.q:.2g}, from 199 shifts)."
        )
        assert named in found
        headlines = page.locator("#headlines li").all_inner_texts()
        assert "which passes the time-shift test" in headlines[0]
        assert "to its controls (rate, position, untrained)" in headlines[0]
        assert len(headlines) <= 6
        for asked in (named, "In the contrast back", "of the noise ceiling"):
            assert sum(asked in own for own in headlines) == 1
        assert "switches the controls off" not in found
        assert "Smallest attainable p" in page.locator("#evidence").text_content()
        assert page.locator("#evidence h3").count() >= 5
        assert "Kriegeskorte, N." in page.locator("#methods").inner_text()


def test_subjects_of_other_lengths_share_shifts_but_no_ceiling(tmp_path):
    config = small.write_study(tmp_path, None)
    np.save(tmp_path / "data/02.npy", np.load(tmp_path / "data/02.npy")[:190])
    config["dataset"]["per_subject"] = {"02": {"runs": [90, 100]}}
    config["models"] = {"words": {"kind": "one_hot", "layers": [0], "contexts": [1]}}
    config |= {"significance": {"time_shift": ["words"]}, "noise_ceiling": True}
    output = run_tasks(tmp_path, config, "tables", "ceiling").log
    assert "warning: noise_ceiling: a subject has none" in output
    assert read_table(tmp_path / "results", "ceiling")["ceiling"].isna().all()
    # Both are shifted round the whole stimulus, of which the second lacks the end.
    assert read_table(tmp_path / "results", "time_shift")["n_shifts"].tolist() == [199, 199]
    assert read_table(tmp_path / "results", "group")["p"].item() < 0.05
    assert read_table(tmp_path / "results", "time_shift_group")["n_shifts"].item() == 199


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"significance": {"time_shift": ["tinny"]}}, "time_shift: tinny .* Did you mean tiny"),
        ({"significance": {"time_shift": ["tiny"]}}, "the layer of tiny is missing"),
        (
            {"significance": {"time_shift": [{"model": "tiny", "layer": 1}]}},
            "not scored at layer 1",
        ),
        ({"significance": {"time_shift": [{"model": "tiny", "layer": -1}]}}, "at least 0"),
        ({"controls": ["lenght"]}, "controls: lenght .* Did you mean length"),
        (
            {"controls": {"features": ["embedding"], "for": [{"model": "tiny", "layer": 0}]}},
            "none of",
        ),
        ({"contrasts": {"x": ["tiny", "other"]}}, "contrasts.x: the layer"),
        ({"controls": "rate"}, "controls.features: .* must be of type list"),
        ({"rsa": {"models": ["bert"]}}, "rsa.models: bert is unknown"),
    ],
)
def test_a_faulty_request_names_its_key(finished, monkeypatch, change, message):
    monkeypatch.chdir(finished[0])
    with pytest.raises(InputError, match=message):
        plan_study(finished[1] | change)
