"""Training on most stories and testing on a few, on SIMULATED recordings."""

import copy
import shutil

import numpy as np
import pandas as pd
import pytest
from scipy.stats import zscore
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score

import brainalign
from brainalign.analyses.time_shift.compute import shifted_test_scores
from brainalign.core.errors import InputError
from brainalign.core.recording import Recording
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.datasets.run_order import Run, runs_called
from brainalign.encoding import costs
from brainalign.encoding.circle import Circle
from brainalign.encoding.decomposition import inner_blocks
from brainalign.encoding.fits import Fit
from brainalign.io import large, stored_inputs
from brainalign.study.jobs import embed
from many_stories import MINE, N_SAMPLES, STORIES, TESTED, r_of, table, uncleaned, write_stories
from plain_study import LENGTH, TR
from small_study import write_study
from tasks import run_tasks

GRID = [1.0, 30.0, 1000.0]
SCORES = "results/tables/scores.tsv"
WHICH = {"model": "mine", "layer": 0, "context": 1}


def fold_r(folder, subject="s1"):
    return brainalign.open_results(folder / "results").scores(subject=subject, **WHICH).fold_r


def plain_r(folder, truth, trained):
    """(test stories, channels), by scikit-learn, with two inner folds of whole stories."""
    pca = PCA(10).fit(np.concatenate([truth[story][0] for story in trained]).astype(float))

    def design(story):
        vectors, onsets, _ = truth[story]
        means = pd.DataFrame(pca.transform(vectors.astype(float))).groupby(onsets // TR).mean()
        means = means.reindex(range(N_SAMPLES))
        return zscore(np.hstack([means.shift(delay).fillna(0) for delay in (1, 2, 3, 4)]))

    def data(stories):
        recordings = [zscore(np.load(folder / f"s1/{story}.npy")) for story in stories]
        return np.vstack(list(map(design, stories))), np.vstack(recordings)

    def gain(penalty, train, test):
        (x, y), model = data(test), Ridge(penalty, fit_intercept=False).fit(*data(train))
        return r2_score(y, model.predict(x), multioutput="raw_values")

    halves = trained[: len(trained) // 2], trained[len(trained) // 2 :]
    chosen = np.argmax([gain(own, *halves) + gain(own, *halves[::-1]) for own in GRID], axis=0)
    model = Ridge(np.array(GRID)[chosen], fit_intercept=False).fit(*data(trained))
    return np.array([r_of(model.predict(x), y) for x, y in (data([own]) for own in TESTED)])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stories")
    config, truth = write_stories(folder, subjects=("s1", "s2"))
    uncleaned(config)["encoding"] |= {"penalties": GRID, "keep_fits": False}
    config["models"] |= LENGTH
    config["dataset"]["space"] = "shared"
    config |= {
        "significance": {"time_shift": ["mine", "length"]},
        "controls": {"features": ["position"], "for": ["mine"]},
        "shared": {"both": ["mine", "length"]},
        "learning_curve": {"runs": [1, 2, 9], "for": ["mine"]},
        "noise_ceiling": True,
        "rsa": {"items": 100},
    }
    return folder, config, truth, run_tasks(folder, config)


def test_one_fit_gives_each_test_story_the_r_of_a_plain_script(study):
    folder, _, truth, _ = study
    np.testing.assert_allclose(fold_r(folder), plain_r(folder, truth, list("acdf")), atol=1e-4)
    assert len(list(folder.glob("results/cache/designs/*/mine/*/*/*.npz"))) == 1


def test_python_gives_the_same(study):
    folder, config, truth, _ = study
    vectors = np.concatenate([own[0] for own in truth.values()])
    onsets = np.concatenate([own[1] + at * N_SAMPLES * TR for at, own in enumerate(truth.values())])
    given = vectors, onsets, np.vstack([np.load(folder / f"s1/{own}.npy") for own in STORIES])
    options = {"tr": TR, "runs": [N_SAMPLES] * 6, "test_runs": [5, 2], "inner_folds": 2}
    options |= {
        "penalties": GRID,
        "components": 10,
        "standardise": False,
        "high_pass": None,
        "trim": [0, 0],
    }
    found = brainalign.cross_validate(*given, **options, **config["scoring"])
    np.testing.assert_allclose(found.fold_r, fold_r(folder), atol=1e-5)
    np.testing.assert_allclose(brainalign.time_shift_test(*given, **options).r, found.r, atol=1e-5)


def test_every_analysis_finds_the_planted_model_and_not_the_other(study):
    folder = study[0]
    r = table(folder, "group").set_index("model")["r"]
    tests = table(folder, "time_shift_group").set_index("model")
    np.testing.assert_allclose(tests["r"], r[tests.index], atol=1e-5)
    assert tests["p"]["mine"] < 0.01 < 0.05 < tests["p"]["length"]
    controls = table(folder, "controls_group").iloc[0]
    assert controls["unique"] > 0.2 > 0.02 > controls["r2_controls"]
    assert table(folder, "ceiling_group")["ceiling"].iloc[0] == pytest.approx(0.5**0.5, abs=0.05)
    assert table(folder, "group").set_index("model")["accuracy"]["mine"] > 0.8
    assert len(table(folder, "contrasts")) == 2
    assert len(table(folder, "rsa_group")) == len(table(folder, "shared")) == 2
    assert "We tested on e and b" in (folder / "results/report.html").read_text()


def test_the_learning_curve_refits_every_step_on_the_first_stories(study):
    folder, _, truth, _ = study
    curve = table(folder, "learning_curve").query("subject == 's1'").set_index("n_runs")
    assert curve["n_samples"].to_dict() == {1: 100, 2: 200, 4: 400}
    assert curve["r"].is_monotonic_increasing
    assert curve["r"][2] == pytest.approx(plain_r(folder, truth, ["a", "c"]).mean(), abs=1e-4)
    assert "after 1 training run" in (folder / "results/report.html").read_text()


def test_shifted_r_is_that_of_the_rolled_test_runs():
    rng = np.random.default_rng(0)
    data, guesses = rng.standard_normal((2, 90, 3), np.float32)
    brain = Recording(data, np.repeat([0, 1, 2], 30), *np.zeros((2, 3), bool))
    tests = [np.arange(60, 90), np.arange(25)]
    fits = [Fit(np.empty(0), np.zeros(2), own, predictions=guesses[own]) for own in tests]
    circle = Circle(np.full(90, -1), 55)
    circle.places[np.concatenate(tests)] = range(55)
    for shift, found in zip(*shifted_test_scores(brain, fits, circle, 1000), strict=True):
        rolled = np.split(np.roll(data[np.concatenate(tests)], -shift, axis=0), [30])
        expected = [r_of(own, guesses[test]) for own, test in zip(rolled, tests, strict=True)]
        np.testing.assert_allclose(found, np.mean(expected, axis=0), atol=1e-5)


def test_inner_folds_hold_whole_runs_and_a_second_hearing_is_never_trained_on():
    timeline = Timeline([30, 50, 20, 30, 40, 50], 2)
    moments = [*range(100), *range(30), *range(130, 170), *range(30, 80)]  # 3 is 0, and 5 is 1.
    (split,) = Folding(held_out=[5]).splits(timeline, moments)
    assert split.train == [*range(30), *range(80, 170)]
    inner = inner_blocks(len(split.train), 3, np.array(split.moments))
    first, second, again, last = map(set, np.split(inner, [30, 50, 80]))
    assert first == again != last
    assert len(first) == len(second) == len(last) == 1


@pytest.mark.parametrize(
    ("names", "message"),
    [(["x"], "test_runs, for the subject s1: there is no run x"), (STORIES, "no run is left")],
)
def test_wrong_test_runs_are_refused(study, names, message):
    with pytest.raises(InputError, match=message):
        run_tasks(study[0], study[1] | {"encoding": {"test_runs": names}})


def test_a_name_that_can_mean_a_run_or_a_session_is_refused():
    pairs = [{"ses": session, "run": run} for session in "12" for run in "12"]
    runs = [Run({"session": own["ses"], "run": own["run"]}, {}, own) for own in pairs]
    assert [runs_called(runs, name) for name in ("run-2", "ses-2")] == [[1, 3], [2, 3]]
    with pytest.raises(InputError, match="Write run-2 or ses-2"):
        runs_called(runs, "2")


def test_runs_in_a_column_are_tested_by_their_names(study, tmp_path):
    folder = shutil.copytree(study[0], tmp_path / "one", ignore=shutil.ignore_patterns("results"))
    labels = dict(zip(STORIES, "312654", strict=True))
    tables = (pd.read_csv(folder / f"words/{own}.tsv", sep="\t") for own in STORIES)
    words = pd.concat(own.assign(block=n) for own, n in zip(tables, labels.values(), strict=True))
    words.to_csv(folder / "all.tsv", sep="\t", index=False)
    np.save(
        folder / "all_s1.npy", np.vstack([np.load(folder / f"s1/{own}.npy") for own in STORIES])
    )
    config = copy.deepcopy(study[1])
    config["dataset"] |= {"words": "all.tsv", "recordings": "all_{subject}.npy"}
    config["dataset"] |= {"runs": [N_SAMPLES] * 6, "run_column": "block"}
    config["encoding"]["test_runs"] = [labels[own] for own in TESTED]
    with pytest.raises(InputError, match=r"dataset\.run_names"):
        run_tasks(folder, config, "score")
    config["dataset"]["run_names"] = list(labels.values())
    run_tasks(folder, config, "score")
    np.testing.assert_allclose(fold_r(folder), fold_r(study[0]), atol=1e-5)


def test_a_control_keeps_its_own_components_beside_a_narrow_model(tmp_path):
    config, _ = write_stories(tmp_path, noise=0.5)
    config["models"] = {
        name: MINE["mine"] | {"components": n} for name, n in [("a", 2), ("b", "auto")]
    }
    run_tasks(tmp_path, config | {"controls": ["b"]}, "control_tables", "tables")
    expected = table(tmp_path, "scores").set_index("model")["r"]["b"]
    assert table(tmp_path, "controls")["r_controls"].item() == pytest.approx(expected, abs=0.01)


def test_a_recording_too_large_for_the_memory_gives_the_same(study, tmp_path, monkeypatch):
    folder = shutil.copytree(study[0], tmp_path / "large", ignore=shutil.ignore_patterns("results"))
    for module in (costs, stored_inputs):
        monkeypatch.setattr(module, "MOST_VALUES_IN_MEMORY", 100)
    monkeypatch.setattr(costs, "_VALUES_PER_PART", 2400)
    monkeypatch.setattr(large, "_MOST_HELD_BYTES", 3000)
    names = ("scores", "controls", "time_shift", "ceiling", "rsa")
    run_tasks(folder, study[1], *(f"results/tables/{name}.tsv" for name in names))
    assert not isinstance(
        stored_inputs.load_recording(folder / "results/cache/recordings/s1.npz").data, np.ndarray
    )
    for name in names:
        pd.testing.assert_frame_equal(table(folder, name), table(study[0], name), atol=1e-4)


def test_subjects_share_the_decomposition_of_a_wide_design(tmp_path):
    config, _ = write_stories(tmp_path, width=70, n_samples=200, subjects=("s1", "s2"))
    config["models"] = {"mine": MINE["mine"] | {"components": None}}
    done = run_tasks(tmp_path, config, SCORES)
    assert (done["design"], done["decompose"], done["fit"]) == (1, 1, 2)
    assert len(list(tmp_path.glob("results/cache/decompositions/**/*.npz"))) == 1
    shared = fold_r(tmp_path)
    config["encoding"]["penalty_search"] = "himalaya"
    assert run_tasks(tmp_path, config, SCORES)["fit"] == 2
    np.testing.assert_allclose(fold_r(tmp_path), shared, atol=1e-4)


@pytest.mark.parametrize(("n_used", "expected"), [(4, {"10"}), (22, {"30"}), (60, {"all"})])
def test_auto_takes_as_many_components_as_carry_signal(tmp_path, n_used, expected):
    config, _ = write_stories(tmp_path, width=60, n_used=n_used, noise=0.5, n_samples=300)
    config["encoding"]["standardise"] = False  # The signal is in the dimensions of largest unit.
    run_tasks(tmp_path, config, "results/tables/components.tsv")
    assert set(table(tmp_path, "components")["components"].astype(str)) == expected


def test_auto_reads_no_test_sample(tmp_path):
    config, _ = write_stories(tmp_path, width=60, n_used=22, n_samples=300)
    config["encoding"]["components"] = "auto"
    run_tasks(tmp_path, config, "design")
    (path,) = tmp_path.glob("results/cache/designs/**/*.npz")
    before = path.read_bytes()
    for story in TESTED:
        np.save(tmp_path / f"s1/{story}.npy", np.load(tmp_path / "s1/a.npy")[::-1])
    assert run_tasks(tmp_path, config, "design")["design"] == 1
    assert path.read_bytes() == before


def test_a_long_text_stores_only_the_layers_in_use(tmp_path, tiny_bert, monkeypatch):
    monkeypatch.setattr(embed, "MOST_WORDS_AT_ALL_LAYERS", 10)
    monkeypatch.setattr("brainalign.study.stories.MOST_WORDS_AT_ALL_LAYERS", 10)
    config = write_study(tmp_path, tiny_bert)
    folder = tmp_path / "results/cache/embeddings/tiny/learned/context-3"

    def stored_after(layers):
        config["models"]["tiny"] |= {"layers": layers, "contexts": [3]}
        is_embedded = "words are new" in run_tasks(tmp_path, config, "embed").log
        return sorted(int(own.stem[6:]) for own in folder.glob("layer-*")), is_embedded

    assert stored_after([2]) == ([0, 2], True)
    assert stored_after([2, 3]) == ([0, 2, 3], True)
    assert stored_after([3]) == ([0, 2, 3], False)
    assert stored_after("all") == ([0, 1, 2, 3], True)
