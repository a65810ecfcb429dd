"""The public functions against the workflow's files, on two small simulated studies."""

import numpy as np
import pandas as pd
import pytest

import brainalign
from brainalign import InputError, embed_words
from small_study import VOCABULARY
from tasks import run_tasks

SUBJECTS = ("01", "02")
WHICH = {"model": "counts", "layer": 1, "context": 2}
SPLITS = {"folds": 4, "gap": 3}
DESIGN = {"components": 4}
RIDGE = {"penalties": [1, 100, 10_000], "inner_folds": 3}
SCORING = {"set_size": 5, "trials": 60}
MEASURES = ("r", "p", "q", "p_familywise")


def run_study(folder, words, dataset, controls):
    words.to_csv(folder / "story.tsv", sep="\t", index=False)
    config = {
        "dataset": {"words": "story.tsv", "recordings": "{subject}.npy", **dataset},
        "models": {
            "counts": {"kind": "one_hot", "layers": [1], "contexts": [2]},
            "simple": {"kind": "properties", "properties": ["rate", "length", "position"]},
        },
        "encoding": SPLITS | DESIGN | RIDGE,
        "scoring": SCORING,
        "significance": {"time_shift": [WHICH], "shifts": 99},
        "controls": controls,
        "noise_ceiling": True,
    }
    run_tasks(folder, config, "score", "time_shift_tables", "control_tables", "ceiling")
    return brainalign.open_results(folder / "results")


def properties(words, *names):
    return embed_words(None, words, kind="properties", properties=names)[0]


@pytest.fixture(scope="module")
def fmri(tmp_path_factory):
    """Two runs tell the same story, and a confound moves every channel."""
    folder, rng = tmp_path_factory.mktemp("fmri"), np.random.default_rng(0)
    kinds, once = np.tile(rng.integers(11, size=400), 2), np.sort(rng.uniform(0, 239, 400)).round(2)
    words = pd.DataFrame({"word": np.array(VOCABULARY)[kinds], "onset": np.r_[once, once + 240]})
    onsets, signal = words["onset"].round(2), np.zeros((240, 5))
    np.add.at(signal, (onsets // 2).astype(int), rng.standard_normal((11, 5))[kinds])
    confounds = rng.standard_normal((2, 240, 2)).round(4)
    recordings = np.roll(signal, 2, 0) + rng.standard_normal((2, 240, 5)) + 3 * confounds[..., :1]
    recordings[1, 7, 4] = np.nan
    for subject, recording, table in zip(SUBJECTS, recordings, confounds, strict=True):
        np.save(folder / f"{subject}.npy", recording)
        pd.DataFrame(table, columns=["a", "b"]).to_csv(folder / f"{subject}.csv", index=False)
    timing = {"tr": 2, "runs": [120, 120], "trim": [2, 1], "high_pass": 0.008}
    cleaning = {"confounds": "all", "confounds_file": "{subject}.csv", "space": "shared"}
    dataset, controls = {"kind": "files", **timing, **cleaning}, ["rate", "length"]
    results = run_study(folder, words.assign(onset=onsets), dataset, controls)
    options = timing | SPLITS | {"words": words["word"], "confounds": confounds[1]}
    return results, onsets, recordings, options, controls, {"confounds": confounds}


@pytest.fixture(scope="module")
def meg(tmp_path_factory):
    """Two sensors share a place. The second subject lacks some words and a sensor."""
    folder, rng = tmp_path_factory.mktemp("meg"), np.random.default_rng(0)
    kinds = rng.integers(11, size=300)
    words = pd.DataFrame({"word": np.array(VOCABULARY)[kinds], "onset": np.arange(300) / 2})
    recordings = rng.standard_normal((11, 4, 2))[kinds] + 3 * rng.standard_normal((2, 300, 4, 2))
    recordings[1, 5:200:9] = recordings[1, :, 3] = np.nan
    for subject, recording in zip(SUBJECTS, recordings, strict=True):
        np.save(folder / f"{subject}.npy", recording)
    (folder / "sensors.csv").write_text("name,x,y\nb,0,0\na,1,0\nc,0,0\nd,0,1\n")
    timing = {"runs": [140, 160], "trim": [3, 0]}
    dataset = {"kind": "meg", "window": [0, 0.2], "bin": 0.1, "sensors": "sensors.csv", **timing}
    results = run_study(folder, words, dataset, ["length"])
    options = timing | SPLITS | {"words": words["word"], "locations": list("babd")}
    return results, None, recordings, options, ["length"], {}


@pytest.fixture(params=["fmri", "meg"])
def study(request):
    return request.getfixturevalue(request.param)


def counts(options):
    return embed_words(None, options["words"], kind="one_hot", context=2)[1]


def assert_as_written(results, analysis, fewest=4, **columns):
    (file,) = (results.folder / "channels" / analysis).rglob("subjects/02.tsv")
    table = pd.read_csv(file, sep="\t")
    for name, values in columns.items():
        assert fewest <= np.isfinite(values).sum() <= 4
        np.testing.assert_allclose(values, table[name], atol=2e-5, err_msg=name)


def assert_same_scores(scores, stored):
    assert scores.folds == stored.folds
    np.testing.assert_allclose(scores.fold_r, stored.fold_r, atol=1e-5)
    np.testing.assert_allclose(scores.fold_accuracy, stored.fold_accuracy, atol=1e-6)


def test_scores_are_the_workflows(study):
    results, onsets, recordings, options, *_ = study
    options = options | DESIGN | RIDGE | SCORING
    scores = brainalign.cross_validate(counts(options), onsets, recordings[1], **options)
    assert_same_scores(scores, results.scores(subject="02", **WHICH))
    assert np.nanmax(scores.r) > 0.1

    simple = properties(options["words"], "rate", "length", "position")
    scores = brainalign.cross_validate(simple, onsets, recordings[1], **options)
    assert_same_scores(scores, results.scores(subject="02", model="simple", layer=0, context=1))


def test_pooled_scores_are_the_workflows(meg):
    results, _, recordings, options, *_ = meg
    options = options | DESIGN | RIDGE | SCORING
    for given in (recordings, list(recordings)):
        scores = brainalign.cross_validate(counts(options), None, given, **options)
        assert_same_scores(scores, results.scores(subject="pooled", **WHICH))


def test_the_time_shift_test_is_the_workflows(study):
    results, onsets, recordings, options, *_ = study
    found = brainalign.time_shift_test(
        counts(options), onsets, recordings[1], shifts=99, **options, **DESIGN
    )
    assert_as_written(results, "time_shift", **{name: getattr(found, name) for name in MEASURES})
    curves = results.table("time_shift_curves").query("region == 'all'")
    assert sorted(found.shifts) == sorted(curves["shift"])
    np.testing.assert_array_equal(found.shifted_r[0], found.r)


def test_the_variances_are_the_workflows(study):
    results, onsets, recordings, options, names, _ = study
    controls = {name: properties(options["words"], name) for name in names}
    found = brainalign.partition_variance(
        counts(options), onsets, recordings[1], controls=controls, **options, **DESIGN, **RIDGE
    )
    assert_as_written(results, "controls", unique=found.unique, shared=found.shared)
    row = results.table("controls").query("subject == '02' and region == 'all'").squeeze()
    for name, values in vars(found).items():
        assert np.nanmean(values) == pytest.approx(row[name], abs=2e-5)


def test_the_ceiling_is_the_workflows(study):
    results, onsets, recordings, options, _, for_each = study
    ceiling = brainalign.noise_ceiling(onsets, recordings, **options | for_each)
    assert_as_written(results, "ceiling", fewest=1, ceiling=ceiling[1])


def test_with_or_without_words_random_vectors_cannot_recall_a_story_heard_twice():
    rng = np.random.default_rng(0)
    words, onsets = [f"w{number}" for number in range(400)] * 2, np.arange(800) / 2
    vectors = np.tile(rng.standard_normal((400, 60)), (2, 1))
    recording = np.tile(rng.standard_normal((100, 8)), (2, 1))
    options = {"tr": 2, "runs": [100, 100], "components": None, **SCORING}
    for given in (words, None):
        scores = brainalign.cross_validate(vectors, onsets, recording, words=given, **options)
        assert abs(scores.r.mean()) < 0.1


@pytest.mark.parametrize("kind", ["static", "imported", "surprisal", "tfidf"])
def test_each_kind_gives_the_workflows_vectors(tmp_path, tiny_models, kind):
    rng = np.random.default_rng(0)
    words = rng.choice(VOCABULARY, 60).tolist()
    pd.DataFrame({"word": words, "onset": np.arange(60) * 2}).to_csv(
        tmp_path / "w.csv", index=False
    )
    np.save(tmp_path / "01.npy", rng.standard_normal((60, 3)))
    np.save(tmp_path / "layer1.npy", rng.standard_normal((60, 2)))
    (tmp_path / "glove.txt").write_text("".join(f"{w} {len(w)} {ord(w[0])}\n" for w in VOCABULARY))
    source = {
        "static": tmp_path / "glove.txt",
        "imported": tmp_path / "layer{layer}.npy",
        "surprisal": tiny_models["gpt2"],
    }.get(kind)
    config = {
        "dataset": {"kind": "files", "words": "w.csv", "recordings": "{subject}.npy", "tr": 2},
        "models": {
            "m": {"kind": kind, "contexts": [3], **({"source": str(source)} if source else {})}
        },
        "scoring": SCORING,
    }
    run_tasks(tmp_path, config, "results/cache/embeddings/m/learned/context-3")
    stored = np.load(tmp_path / "results/cache/embeddings/m/learned/context-3/layer-1.npz")
    found = embed_words(source, words, kind=kind, context=3)[1]
    np.testing.assert_allclose(found, stored["vectors"], atol=1e-5)


EPOCHS = np.random.default_rng(0).standard_normal((200, 3, 2))
VECTORS = EPOCHS[:, 0]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"recording": EPOCHS[:, 0]}, r"must be \(words, sensors, bins\)"),
        ({"recording": [EPOCHS, EPOCHS[:, :2]]}, "shapes must be equal"),
        ({"recording": np.where(np.arange(200)[:, None, None] < 50, np.nan, EPOCHS)}, "no epoch"),
        ({"vectors": VECTORS[1:]}, "a row for each word"),
        ({"vectors": np.ones((200, 1))}, "does not vary in MEG"),
        ({"locations": ["a", "b"]}, "each of the 3 sensors"),
        ({"resampling": "sum"}, "^resampling does not apply to MEG"),
        ({"radius": 10}, "^radius is for fMRI"),
    ],
)
def test_meg_refuses(change, message):
    with pytest.raises(InputError, match=message):
        brainalign.cross_validate(
            **{"vectors": VECTORS, "onsets": None, "recording": EPOCHS} | change
        )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: brainalign.time_shift_test(VECTORS, None, EPOCHS, shifts=5), "^shifts: 5"),
        (lambda: brainalign.partition_variance(VECTORS, None, EPOCHS, controls=VECTORS), "a dict"),
        (
            lambda: brainalign.partition_variance(VECTORS, None, EPOCHS, controls={"a": VECTORS.T}),
            r"^controls\['a'\] \(2, 200\)",
        ),
        (lambda: brainalign.noise_ceiling(None, [EPOCHS]), "two subjects"),
        (lambda: brainalign.noise_ceiling(np.arange(200), VECTORS, tr=1), "for each subject"),
        (
            lambda: brainalign.noise_ceiling(range(200), [VECTORS] * 2, tr=1, confounds=[VECTORS]),
            "each of the 2 subjects",
        ),
    ],
)
def test_the_tests_of_evidence_refuse(call, message):
    with pytest.raises(InputError, match=message):
        call()
