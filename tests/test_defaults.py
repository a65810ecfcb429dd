"""With no setting changed, artefacts give nothing and signals are found. All data are SIMULATED."""

import html
import pickle
import re
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats import zscore

import brainalign
from brainalign import Features, InputError, cross_validate, time_shift_test
from brainalign.api.placed import PlacedVectors
from many_stories import MINE, table, write_stories
from plain_study import LENGTH, config_of, write_recording, write_story
from tasks import run_tasks

QUICK = {"trials": 1}


def hrf(onsets, n_samples, tr=2):
    """(samples, words)"""
    lags = tr * np.arange(n_samples)[:, None] - onsets
    return stats.gamma.pdf(lags, 6) - stats.gamma.pdf(lags, 16) / 6


def planted(values, onsets, n_samples, rng, tr=2):
    """A perfect model has r = 0.71."""
    signal = hrf(onsets, n_samples, tr) @ values @ rng.standard_normal((values.shape[1], 12))
    return zscore(signal) + rng.standard_normal(signal.shape)


def opening(folder):
    page = (folder / "results/report.html").read_text()
    items = re.search('<ol id="headlines">(.*?)</ol>', page)[1]
    return list(map(html.unescape, re.findall("<li>(.*?)</li>", items)))


@pytest.mark.parametrize(
    "shape", [lambda t: t / 60, lambda t: 4 * np.exp(-t / 5)], ids=["drift", "start"]
)
def test_what_every_run_does_is_no_signal(shape):
    rng = np.random.default_rng(0)
    onsets = np.sort(rng.uniform(0, 960, 2000))
    vectors = np.column_stack([shape(onsets % 240), rng.standard_normal((2000, 3))])
    recording = shape(2 * np.arange(480)[:, None] % 240) + rng.standard_normal((480, 12))
    given, timing = (vectors, onsets, recording), {"tr": 2, "runs": [120] * 4}
    assert cross_validate(*given, **timing, **QUICK, high_pass=None, trim=[0, 0]).r.mean() > 0.15
    assert abs(cross_validate(*given, **timing, **QUICK).r.mean()) < 0.05
    assert not (time_shift_test(*given, **timing).q <= 0.05).any()


def test_filtering_the_features_lets_no_noise_correlate():
    rng, onsets = np.random.default_rng(0), np.arange(0, 600, 0.5)
    slow = (rng.standard_normal((1200, 10)).cumsum(axis=0) for _ in range(6))
    r = [
        cross_validate(own, onsets, rng.standard_normal((300, 300)), tr=2, **QUICK).r
        for own in slow
    ]
    assert abs(np.mean(r)) < 0.008


@pytest.mark.parametrize("tr", [0.5, 0.72, 1, 1.5, 3])
def test_the_delays_reach_the_response_at_any_tr(tr):
    rng = np.random.default_rng(0)
    onsets, vectors = np.arange(0, 900, 0.4), rng.standard_normal((2250, 3))
    recording = planted(vectors, onsets, int(900 / tr), rng, tr)
    assert cross_validate(vectors, onsets, recording, tr=tr, **QUICK).r.mean() > 0.58


def test_a_dimensions_unit_decides_no_score():
    rng = np.random.default_rng(0)
    onsets, vectors = np.arange(0, 1200, 0.4), rng.standard_normal((3000, 30))
    recording = planted(vectors[:, :5], onsets, 600, rng)
    first, second = (
        cross_validate(vectors * units, onsets, recording, tr=2, **QUICK).r
        for units in (np.logspace(-3, 3, 30), np.logspace(3, -3, 30))
    )
    np.testing.assert_allclose(first, second, atol=1e-4)
    assert first.mean() > 0.45


def test_a_words_place_in_its_window_decides_no_score():
    rng = np.random.default_rng(0)
    onsets, latent = np.arange(0, 720, 0.4), rng.standard_normal((1800, 5))
    places, vectors = np.arange(1800) % 500 / 500, latent @ rng.standard_normal((5, 80))
    waves = np.cos(np.pi * np.outer(places, range(1, 13))) @ rng.normal(0, 9, (12, 80))
    recording = planted(latent, onsets, 360, rng)

    def r(features):
        return cross_validate(features, onsets, recording, tr=2, components=5, **QUICK).r

    np.testing.assert_allclose(
        r(Features(vectors + waves, places=places)), r(Features(vectors, places=places)), atol=1e-3
    )
    assert (
        r(Features(vectors + waves, places=places)).mean() > 0.55 > 0.2 > r(vectors + waves).mean()
    )


@pytest.mark.parametrize("components", [5, None])
def test_a_recording_that_follows_the_place_gives_unrelated_features_no_negative_r(components):
    """Each text's vectors wander in their own way, as those of an untrained network do."""
    rng, place, timing = np.random.default_rng(0), np.arange(300) / 300, {"tr": 1, "trim": [0, 0]}
    places, scores = np.tile(place, 4), []
    for _ in range(10):
        vectors = rng.standard_normal((4, 300, 40)).cumsum(axis=1).reshape(-1, 40)
        recording = np.cos(2 * np.pi * places)[:, None] + rng.standard_normal((1200, 3))
        found = cross_validate(
            Features(vectors, places=places),
            np.arange(1200) + 0.5,
            recording,
            **timing | QUICK | {"high_pass": None, "delays": [0], "components": components},
        )
        scores.append(found.r.mean())
    assert abs(np.mean(scores)) < 0.1


def test_a_layer_from_python_keeps_its_places_through_ordinary_handling():
    places = np.linspace(0, 1, 6)
    layer = PlacedVectors.of(np.arange(12.0).reshape(6, 2), places, list("abcabc"))
    for own in (layer.astype("f4"), 2 * layer, layer[:, :1], pickle.loads(pickle.dumps(layer))):
        np.testing.assert_array_equal(own.places, places)
    np.testing.assert_array_equal(
        np.vstack([layer[3:], layer[places < 0.5]]).places, np.roll(places, 3)
    )
    np.testing.assert_array_equal(layer[::-1].places, places[::-1])
    assert (type(layer.mean(axis=0)), type(layer[0]), type(layer.sum())) == (
        np.ndarray,
        np.ndarray,
        np.float64,
    )


def test_context_restarts_with_each_file_and_goes_on_across_runs_that_share_one(tmp_path):
    models = {"at": {"kind": "properties", "properties": ["position"]}}
    for name in "ab":
        words, _ = write_story(tmp_path / f"{name}.tsv", ord(name), 60)
        write_recording(tmp_path / f"s_{name}.npy", np.zeros(60), 1, ord(name))
    for files, recordings, n_files in [
        ("{run}.tsv", "{subject}_{run}.npy", 2),
        ("a.tsv", "{subject}_a.npy", 1),
    ]:
        config = config_of(models, files, recordings, controls=[])
        config["dataset"]["runs"] = [30 * n_files] * 2
        run_tasks(tmp_path, config, "embed")
        (stored,) = tmp_path.glob("results/cache/embeddings/at/**/layer-0.npz")
        assert np.load(stored)["vectors"].ravel().tolist() == [*range(len(words))] * n_files


def test_noise_that_the_channels_share_is_not_significant(tmp_path):
    words, _ = write_story(tmp_path / "words.tsv", 0, 200)
    rng = np.random.default_rng(0)
    np.save(tmp_path / "mine.npy", rng.standard_normal((len(words), 4)))
    for n in range(12):
        write_recording(tmp_path / f"data/s{n}.npy", rng.standard_normal(200), 1, n, n_channels=60)
    counts = {}
    for rule in ("paper", "time_shift"):
        config = config_of(MINE, significance={"rule": rule}, scoring={"trials": 200})
        run_tasks(tmp_path, config, "tables")
        counts[rule] = (table(tmp_path, "scores")["n_significant"] > 0).sum()
    assert counts["time_shift"] <= 1 < counts["paper"]


def test_a_model_that_only_knows_when_there_are_words_adds_nothing_to_their_rate(tmp_path):
    _, onsets = write_story(tmp_path / "words.tsv", 0, 300, pauses=0.3)
    rate = np.roll(np.bincount(np.int64(onsets // 2), minlength=300), 2)
    write_recording(tmp_path / "data/s01.npy", zscore(rate), 1, 0)
    noise = np.random.default_rng(1).standard_normal((300, 3))
    np.save(tmp_path / "mine.npy", np.roll(rate, -2)[:, None] + 0.5 * noise)
    models = {"rate": MINE["mine"] | {"rows": "samples"}}  # A model may bear the control's name.
    run_tasks(tmp_path, config_of(models))
    assert table(tmp_path, "group")["r"].item() > 0.5
    assert table(tmp_path, "controls_group")["unique"].item() < 0.002
    assert re.search(
        "passes the time-shift .* not shown to add anything to word rate", opening(tmp_path)[0]
    )


def test_a_copy_of_a_subject_stops_the_run(tmp_path):
    write_story(tmp_path / "words.tsv", 0)
    write_recording(tmp_path / "data/s01.npy", np.zeros(120), 1, 0)
    shutil.copy(tmp_path / "data/s01.npy", tmp_path / "data/s02.npy")
    with pytest.raises(InputError, match="s01 and s02 hold the same data"):
        run_tasks(tmp_path, config_of(), "check")


@pytest.fixture(scope="module")
def two_listeners(tmp_path_factory):
    """With one test story. The last two of their eight voxels are noise."""
    folder, rng = tmp_path_factory.mktemp("two"), np.random.default_rng(0)
    config, _ = write_stories(folder, width=4, n_used=4, n_samples=150, subjects=("s1", "s2"))
    for path in sorted(folder.glob("s?/*.npy")):
        np.save(path, np.column_stack([np.load(path), rng.standard_normal((150, 2))]))
    nib.Nifti1Image(np.ones((2, 2, 2), np.uint8), np.eye(4)).to_filename(folder / "mask.nii")
    vectors = np.load(folder / "mine.npy")
    for layer, noise in enumerate([3, 1, 0]):
        np.save(
            folder / f"net_{layer}.npy",
            zscore(vectors) + noise * rng.standard_normal(vectors.shape),
        )
    config["dataset"]["mask"], config["encoding"]["test_runs"] = "mask.nii", ["e"]
    config["models"] = {"net": {"kind": "imported", "source": "net_{layer}.npy"}} | LENGTH
    config["contrasts"] = {"deep": [{"model": "net", "layer": [1, 2]}, "length"]}
    config["significance"] = {"time_shift": ["length", {"model": "net", "layer": 2}]}
    run_tasks(folder, config)
    return folder


def test_two_listeners_and_one_story_decide_a_contrast_of_means(two_listeners):
    r = table(two_listeners, "group").set_index(["model", "layer"])["r"]
    row = table(two_listeners, "contrasts").query("contrast == 'deep' and measure == 'r'").iloc[0]
    assert row["difference"] == pytest.approx(r["net"][[1, 2]].mean() - r["length", 0], abs=1e-5)
    assert (row["interval"], row["low"] > 0.2, row["q"] < 0.001) == ("passages", True, True)
    for name in ("group", "subjects/s1"):
        stem = two_listeners / f"results/channels/contrasts/deep/{name}"
        by_channel = pd.read_csv(f"{stem}.tsv", sep="\t")
        assert (by_channel["difference_low"] > 0).tolist() == [True] * 6 + [False] * 2
        image = nib.load(f"{stem}_difference_low.nii.gz").get_fdata().ravel()
        np.testing.assert_allclose(image, by_channel["difference_low"], atol=1e-5)


def test_the_test_decides_each_subjects_map_and_the_groups(two_listeners):
    results = brainalign.open_results(two_listeners / "results")
    for subject in ("s1", None):
        found = results.map("fdr", subject=subject, model="net", layer=2, context=1).get_fdata()
        assert (found.ravel()[:6] > 0).all()
        assert not (found.ravel()[6:] > 0).all()  # The rate of 0.05 lets one pass now and then.
    drawn = pd.read_csv(two_listeners / "results/figures/maps.tsv", sep="\t")
    assert drawn["net: Significant r"].notna().tolist() == [True] * 6 + [False] * 2


def test_the_report_opens_with_a_sentence_for_each_test_that_was_asked_for(two_listeners):
    sentences = opening(two_listeners)
    assert all(own.endswith(".") and ". " not in own for own in sentences)
    for wanted in (
        "adds an R² of",
        "length does not pass the time-shift test",
        "layer 2 of net with 1 word of context passes the time-shift test",
        "In the contrast deep, the mean of layers 1 and 2 of net with 1 word of context predicts "
        "better",
    ):
        assert sum(wanted in own for own in sentences) == 1, (wanted, sentences)
    assert "hold for these 2 subjects alone" in (two_listeners / "results/report.html").read_text()


def test_a_short_test_text_keeps_the_scale_of_its_features(tmp_path):
    rng = np.random.default_rng(0)
    vectors = rng.standard_normal((600, 2))
    vectors[540:] *= np.repeat([[3, 0.3], [0.3, 3]], 30, axis=0)
    np.save(tmp_path / "mine.npy", vectors)
    words = {"word": [f"w{at}" for at in range(600)], "text": np.arange(600) // 30}
    pd.DataFrame(words | {"time": vectors.sum(axis=1)}).to_csv(tmp_path / "table.csv", index=False)
    dataset = {
        "kind": "responses",
        "table": "table.csv",
        "responses": ["time"],
        "text_column": "text",
    }
    run_tasks(
        tmp_path,
        {"dataset": dataset, "models": MINE, "encoding": {"test_runs": ["18", "19"]}},
        "tables",
    )
    assert table(tmp_path, "scores")["r"].item() > 0.99
