"""Named splits, residuals, identification, explanations and the group's statistics. SIMULATED."""

from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.signal import lfilter
from sklearn.linear_model import Ridge

import brainalign
from brainalign.analyses.identification.compute import hit_rates
from brainalign.core.errors import InputError
from brainalign.core.recording import Recording
from brainalign.encoding.design import Design
from brainalign.encoding.removal import at_random, remove_from
from brainalign.study.stored_fits import load_placement
from many_stories import STORIES, r_of, table, uncleaned, write_stories
from plain_study import TR, config_of
from small_study import read_table, write_study
from tasks import run_tasks

SCORES = "results/tables/scores.tsv"
ANIMALS = ["cat", "dog", "horse", "sheep", "goat"]
WORDS = np.array([*ANIMALS, *(f"word{letter}" for letter in "abcdefghijklmnopqrstuvwxy")])


def stories_of(samples):
    return "".join(sorted({STORIES[sample // 100] for sample in samples}))


@pytest.mark.parametrize(
    ("encoding", "expected"),
    [
        ({"test_runs": ["e"], "train_runs": ["d", "a"]}, [("ad", "e")]),
        ({"folds": [["a", "f"], ["c"]]}, [("bcde", "af"), ("abdef", "c")]),
    ],
)
def test_named_runs_are_trained_and_tested_on(tmp_path, encoding, expected):
    config = uncleaned(write_stories(tmp_path)[0])
    config["encoding"] |= {"test_runs": None, **encoding}
    run_tasks(tmp_path, config, SCORES)
    placement = load_placement(next(tmp_path.glob("results/cache/alignments/*.npz")))[0]
    assert [(stories_of(s.train), stories_of(s.test)) for s in placement.splits] == expected
    assert table(tmp_path, "scores")["r"].item() > 0.4


@pytest.mark.parametrize(
    ("encoding", "message"),
    [
        ({"train_runs": ["a", "b"]}, "The test run b is in encoding.train_runs too"),
        ({"train_runs": ["x"]}, "encoding.train_runs, for the subject s1: there is no run x"),
        ({"train_runs": ["a"], "test_runs": None}, "train_runs needs test_runs"),
        ({"folds": [["a"], ["c"]]}, "test_runs takes the place of folds"),
        ({"folds": [["a"], ["a", "c"]], "test_runs": None}, "a is in two of encoding.folds"),
    ],
)
def test_splits_that_overlap_or_name_no_run_are_refused(tmp_path, encoding, message):
    config = write_stories(tmp_path)[0]
    config["encoding"] |= encoding
    with pytest.raises(InputError, match=message):
        run_tasks(tmp_path, config, SCORES)


def with_residuals(folder):
    """The first of twelve dimensions drives the recordings, and the last has no part in them."""
    config = uncleaned(write_stories(folder, n_used=1)[0])
    config["encoding"]["components"] = None
    vectors = np.load(folder / "mine.npy")
    np.save(folder / "mine.npy", vectors @ stats.ortho_group.rvs(12, random_state=0))
    for name, column in (("planted", 0), ("idle", -1)):
        np.save(folder / f"{name}.npy", vectors[:, [column]])
        config["models"][name] = {"kind": "imported", "source": f"{name}.npy"}
        config["models"][f"less_{name}"] = {"kind": "residual", "of": "mine", "without": [name]}
    return config


def test_taking_out_the_planted_property_loses_all_and_another_nothing(tmp_path):
    run_tasks(tmp_path, config := with_residuals(tmp_path))
    planted, idle = table(tmp_path, "residuals_group").itertuples()
    assert planted.r_whole > 0.6 > 0.1 > abs(planted.r)
    assert planted.excess_low > 0.4
    assert idle.excess_low < 0.01 > abs(idle.loss)
    assert abs(planted.random_loss) < 0.03
    assert "taking planted out of mine" in (tmp_path / "results/report.html").read_text()
    with chdir(tmp_path):
        whole, part, rest = (
            brainalign.open_fit(config, subject="s1", model=name).design()
            for name in ("mine", "planted", "less_planted")
        )
    slopes = np.linalg.lstsq(part.loc["train"], whole.loc["train"])[0]  # The test rows have no say.
    np.testing.assert_allclose(rest, whole - part.to_numpy() @ slopes, atol=1e-4)


def test_an_exported_residual_predicts_a_test_story_as_the_study_did(tmp_path):
    run_tasks(tmp_path, config := with_residuals(tmp_path), SCORES)
    with chdir(tmp_path):
        held_out = brainalign.open_fit(config, subject="s1", model="less_idle").predictions().loc[1]
        model = brainalign.export_model(config, subject="s1", model="less_idle")
    is_heard = (table(tmp_path, "words")["file"] == "e.tsv").to_numpy()
    vectors = {name: np.load(tmp_path / f"{name}.npy")[is_heard] for name in ("mine", "idle")}
    found = model.predict(tmp_path / "words/e.tsv", vectors=vectors, n_samples=100, scale="run")
    np.testing.assert_allclose(found, held_out, atol=1e-3)


def test_identification_is_that_of_a_plain_script_on_the_best_channels(tmp_path):
    config = write_stories(tmp_path, noise=1.5)[0]
    rng = np.random.default_rng(2)
    for story in STORIES:  # All channels share some noise, and a further 20 hold nothing else.
        data = np.hstack([np.load(tmp_path / f"s1/{story}.npy"), rng.standard_normal((100, 20))])
        np.save(tmp_path / f"s1/{story}.npy", data + 2 * rng.standard_normal((100, 1)))
    config = uncleaned(config) | {"identification": {"seconds": 5 * TR, "channels": 6}}
    config["encoding"]["penalties"] = [100]
    run_tasks(tmp_path, config)
    with chdir(tmp_path):
        fit = brainalign.open_fit(config, subject="s1", model="mine")
        design, recorded, predicted = fit.design().loc["train"], fit.recorded(), fit.predictions()
    y = np.vstack([stats.zscore(np.load(tmp_path / f"s1/{story}.npy")) for story in "acdf"])
    x, halves = design.to_numpy(), (slice(200), slice(200, None))
    errors = [
        y[a] - Ridge(100, fit_intercept=False).fit(x[b], y[b]).predict(x[a])
        for a, b in (halves, halves[::-1])
    ]
    best = np.argsort(
        sum((e**2).mean(0) / y[a].var(0) for e, a in zip(errors, halves, strict=True))
    )[:6]
    noise = np.cov(np.vstack(errors)[:, best].T)
    likelihood = stats.multivariate_normal(
        cov=noise / noise.diagonal().mean() / 3 + np.eye(6) * 2 / 3
    )
    seen, guesses = (frame.to_numpy()[:, best].reshape(40, 5, 6) for frame in (recorded, predicted))
    fits = likelihood.logpdf(seen[:, None] - guesses).sum(axis=2)
    ranks = (fits > fits.diagonal()[:, None]).sum(axis=1)
    (row,) = table(tmp_path, "identification").itertuples()
    assert (row.n, row.top_1, row.top_5) == pytest.approx(
        (40, np.mean(ranks < 1), np.mean(ranks < 5))
    )
    assert row.top_5_low > 0.3 > row.baseline_top_5
    assert table(tmp_path, "identification_by_length")["n"].tolist() == [200, 100, 40, 20]


def test_equal_predictions_identify_at_chance():
    recorded = np.random.default_rng(0).standard_normal((20, 7))
    assert hit_rates(recorded, np.ones((20, 7))) == pytest.approx([1 / 20, 5 / 20])


def with_animals(folder, n_noise=0):
    """One channel follows the animals, one the number of words, and the others nothing.

    Animals come where the speech is fast, so a model of the words predicts the second channel too.
    """
    rng = np.random.default_rng(0)
    for name in ("words", "s1", "s2"):
        (folder / name).mkdir()
    for story in STORIES:
        counts = rng.integers(2, 9, 150)
        samples = np.repeat(np.arange(150), counts)
        is_animal = rng.random(len(samples)) < 0.04 * counts[samples]
        words = WORDS[
            np.where(
                is_animal, rng.integers(5, size=len(samples)), rng.integers(5, 30, len(samples))
            )
        ]
        onsets = np.sort((samples + rng.uniform(0.05, 0.95, len(samples))) * TR)
        pd.DataFrame({"word": words, "onset": onsets}).to_csv(
            folder / f"words/{story}.tsv", sep="\t", index=False
        )
        signal = stats.zscore(
            np.roll(np.c_[np.bincount(samples, is_animal) / counts, counts], 2, axis=0)
        )
        for subject in ("s1", "s2"):
            noise = rng.standard_normal((151, 2 + n_noise))
            noise = (noise[1:] + noise[:-1]) / 2
            np.save(folder / subject / story, noise + np.pad(signal, ((0, 0), (0, n_noise))))
    models = {"words": {"kind": "one_hot", "layers": [0], "contexts": [1]}}
    encoding = {"test_runs": ["e", "f"], "inner_folds": 2, "components": None}
    return config_of(models, "words/{run}.tsv", "{subject}/{run}.npy", encoding=encoding)


def n_animals(phrases):
    return np.mean([word in ANIMALS for phrase in phrases for word in phrase.split()])


def test_a_planted_category_is_recovered_and_word_rate_explains_nothing(tmp_path):
    config = with_animals(tmp_path)
    config["dataset"]["channels"] = ["animals", "rate"]
    run_tasks(tmp_path, config | {"explanations": {"words": 3}})
    lists = table(tmp_path, "explanations").query("subject.isna() and target == 'animals'")
    assert n_animals(lists.query("direction == 'drives'")["phrase"]) > 0.9
    assert n_animals(lists.query("direction == 'suppresses'")["phrase"]) == 0
    checks = table(tmp_path, "explanation_checks")
    assert checks["check"].tolist() == ["confirmed", "not confirmed"] * 3
    assert (
        "animals in the group is predicted to be driven by"
        in (tmp_path / "results/report.html").read_text()
    )


def test_the_check_is_calibrated_on_noise(tmp_path):
    config = with_animals(tmp_path, n_noise=400)
    settings = {"channels": list(range(2, 402)), "subjects": ["s1"], "top": 1}
    run_tasks(tmp_path, config | {"explanations": settings}, "explanation_tables")
    checks = table(tmp_path, "explanation_checks")
    assert 0.025 < np.mean(checks["p"] <= 0.05) < 0.08
    assert set(checks["check"]) == {"not confirmed"}


def test_a_corpus_is_ranked_beyond_its_lengths_and_without_test_runs_is_unchecked(tmp_path):
    config = with_animals(tmp_path)
    config["encoding"]["test_runs"] = None
    rng = np.random.default_rng(1)
    others = [" ".join(rng.choice(WORDS[5:], rng.integers(1, 30))) for _ in range(600)]
    lines = ["=cat dog", "goat sheep horse cat dog", *others, "", "unheard of"]
    (tmp_path / "corpus.txt").write_text("\r\n".join(lines), encoding="utf-16")
    settings = {"phrases": "corpus.txt", "channels": [0], "subjects": ["s1"], "top": 2}
    run_tasks(tmp_path, config | {"explanations": settings}, "explanation_tables")
    rows = table(tmp_path, "explanations").query("direction == 'drives'")
    assert set(rows["phrase"]) == {"'=cat dog", "goat sheep horse cat dog"}
    assert set(rows["check"]) == {"unchecked"}


def test_the_groups_interval_covers_a_planted_mean_where_subjects_share_their_noise():
    rng = np.random.default_rng(0)
    scores = (
        0.1
        + rng.normal(0, 0.05, (1, 8, 600))
        + rng.normal(0, 0.03, (12, 1, 600))
        + rng.normal(0, 0.05, (12, 8, 600))
    )
    scores[0, :, :5], scores[..., 5] = np.nan, np.nan
    found = brainalign.group_interval(scores, cross_validated=False)
    np.testing.assert_allclose(found["mean"][:5], scores[1:, :, :5].mean(axis=(0, 1)))
    assert found.loc[5].isna().all()
    assert 0.94 < np.mean((found["low"] < 0.1) & (found["high"] > 0.1)) < 0.995
    assert set(found["interval"].dropna()) == {"subjects and passages"}


def test_the_groups_test_counts_the_permutations_of_the_mean():
    scores = np.random.default_rng(0).standard_normal((5, 200, 3))
    scores[:, 0, 0] += 3
    found, mean = brainalign.group_test(scores), scores.mean(axis=0)
    np.testing.assert_allclose(found["p"], (mean >= mean[0]).mean(axis=0))
    assert (found["q"] < 0.05).tolist() == [True, False, False]
    with pytest.raises(InputError, match="3 parts or more"):
        brainalign.group_interval(scores[:, :2])


def test_the_random_features_are_as_smooth_and_collinear_as_those_that_are_removed():
    rng = np.random.default_rng(0)
    rows = stats.zscore(lfilter([1], [1, -0.9], rng.standard_normal((900, 3)), axis=0).cumsum(1))
    design = Design(
        rows[:600] - rows[:600].mean(0), rows[600:], np.arange(600), np.arange(600, 900)
    )
    random = at_random(design, rng).train
    for lag in (0, 1, 5):
        found, known = (np.roll(x, lag, 0).T @ x / 600 for x in (random, design.train))
        np.testing.assert_allclose(found, known, atol=0.01)
    assert np.abs(r_of(random, design.train)).max() < 0.4


def test_a_missing_sample_does_not_scale_a_residual_up_again():
    rng = np.random.default_rng(0)
    part = rng.standard_normal((200, 1), np.float32)
    whole = np.hstack([part + 0.1 * rng.standard_normal((200, 1), np.float32), part[::-1]])
    designs = (Design(x[:150], x[150:], np.arange(150), np.arange(150, 200)) for x in (whole, part))
    residual, none = remove_from(*designs)[0], np.zeros(1, bool)
    recording = Recording(part, np.zeros(200, int), none, none, is_observed=np.arange(200) != 7)
    fitted = residual.folds_for(recording)[1]
    assert [fitted.train[:, 0].std(), fitted.test[:, 0].std()] == pytest.approx([0.1] * 2, abs=0.03)


@pytest.mark.parametrize("array_device", ["cuda", "mock cuda"], indirect=True)
def test_a_gpu_identifies_and_explains_as_the_cpu_does(tmp_path, tiny_bert, array_device):
    config = write_study(tmp_path, tiny_bert)
    config["dataset"] |= {"subjects": ["01"]}
    config["encoding"] |= {"test_runs": ["2"], "inner_folds": 2, "penalties": [1, 100]}
    (tmp_path / "corpus.txt").write_text("the bell\na cold river\nwalk\nturn the wheel")
    layer = {"for": [{"model": "tiny", "layer": 2}]}
    config["identification"] = layer | {"channels": 20, "seconds": 6}
    config["explanations"] = layer | {"phrases": "corpus.txt"}
    for device in ("cpu", array_device):
        on_device = config | {"device": device, "output": device}
        run_tasks(tmp_path, on_device, "identification_tables", "explanation_tables")
    for name in ("identification", "explanations"):
        found, expected = (read_table(tmp_path / device, name) for device in (array_device, "cpu"))
        pd.testing.assert_frame_equal(found, expected, atol=1e-3)
