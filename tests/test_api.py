"""The public functions, on arrays as a notebook has them."""

import ast
import dataclasses
import inspect
import logging
import pydoc
import re
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from himalaya.backend import get_backend, set_backend
from scipy.stats import pearsonr, zscore
from threadpoolctl import threadpool_info

import brainalign
import reference
from brainalign import (
    Features,
    InputError,
    cross_validate,
    embed_words,
    fdp_threshold,
    fit_ridge,
    noise_ceiling,
    partition_variance,
    score_predictions,
    time_shift_test,
)
from brainalign.encoding.trials import draw_trials
from small_study import ROOT

WORDS = ["the", "river", "bells", "ring", "a", "cold", "boat"]
QUICK = {"tr": 2, "set_size": 5, "trials": 50}


def simulated(n_samples=120, n_channels=6):
    """Channel 0 follows the first dimension of the words, two samples late."""
    rng = np.random.default_rng(0)
    onsets = np.sort(rng.uniform(0, 2 * n_samples, 5 * n_samples)).round(1).clip(0, 239.9)
    vectors = rng.standard_normal((len(onsets), 4)) * [4, 3, 2, 1]
    recording = 100 + rng.standard_normal((n_samples, n_channels))
    np.add.at(recording[:, 0], (onsets // 2 + 2).astype(int) % n_samples, vectors[:, 0])
    return {"vectors": vectors, "onsets": onsets, "recording": recording}


def with_value(array, index, value):
    changed = np.array(array)
    changed[index] = value
    return changed


STUDY = simulated()
VECTORS, ONSETS, RECORDING = STUDY.values()
LINE = np.arange(6)[:, None] * [3.0, 0, 0]


@pytest.fixture(scope="module")
def usual():
    return cross_validate(**STUDY, **QUICK)


def test_heavy_libraries_are_imported_only_when_needed():
    code = """
import sys, brainalign
print(sorted({'numpy', 'yaml', 'torch'} & set(sys.modules)))
from brainalign import Dataset, Embedded, Files, Machine, ModelKind, Text, key
print(sorted({'numpy', 'pandas', 'scipy', 'nibabel'} & set(sys.modules)))
brainalign.open_results
print(sorted({'sklearn', 'torch'} & set(sys.modules)))
"""
    output = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT / "src", text=True)
    assert output.split() == ["[]"] * 3


def test_each_public_name_is_typed_documented_and_no_module():
    manual, source = (ROOT / "docs/python.md").read_text(), inspect.getsource(brainalign)
    imports = (own for own in ast.walk(ast.parse(source)) if isinstance(own, ast.ImportFrom))
    typed = {alias.name: own.module for own in imports for alias in own.names}
    assert sorted(brainalign._MODULES) == sorted(brainalign.__all__)
    listed = re.findall(r"^::: brainalign\.(\w+)", (ROOT / "docs/api.md").read_text(), re.M)
    assert sorted(listed) == sorted(brainalign.__all__)
    assert str(ROOT / "Snakefile") == brainalign.SNAKEFILE
    for name in set(brainalign.__all__) - {"SNAKEFILE"}:
        public = getattr(brainalign, name)
        assert public.__name__ == name
        assert f"`{name}" in manual
        assert typed[name] == public.__module__
        assert not list((ROOT / "src/brainalign").glob(f"{name}*"))
    assert not hasattr(brainalign, "embed_word")


@pytest.mark.parametrize(
    ("function", "some"),
    [
        (embed_words, {"pooling": "mean", "seed": 0, "dtype": "float32", "device": "auto"}),
        (cross_validate, {"tr": None, "trim": "auto", "high_pass": 1 / 128, "trials": 1000}),
        (time_shift_test, {"shifts": "auto", "components": "auto", "confounds": None}),
        (partition_variance, {"inner_folds": 10, "gap": 5, "words": None}),
        (noise_ceiling, {"folds": 4, "detrend": False}),
        (fit_ridge, {"penalties": [10.0**power for power in range(-6, 10)]}),
        (score_predictions, {"sampler": "contiguous", "radius": 6, "positions": None}),
        (fdp_threshold, {"q": 0.05}),
    ],
)
def test_help_lists_the_options_with_the_configs_defaults(function, some):
    parameters = inspect.signature(function).parameters
    assert {name: parameters[name].default for name in some} == some
    assert {parameters[name].kind for name in some} == {inspect.Parameter.KEYWORD_ONLY}
    assert all(f"{name}: " in pydoc.render_doc(function) for name in some)


def test_an_option_that_a_function_would_ignore_is_refused():
    with pytest.raises(TypeError, match="'fold'"):
        cross_validate(**STUDY, **QUICK, fold=2)
    with pytest.raises(TypeError, match="'penalties'"):
        time_shift_test(**STUDY, tr=2, penalties=[1])


def load(folder):
    return [
        kind.from_pretrained(folder)
        for kind in (transformers.AutoTokenizer, transformers.AutoModel)
    ]


@pytest.mark.parametrize("pooling", ["mean", "last"])
def test_embedded_words_equal_the_plain_method(tiny_bert, pooling):
    words = pd.Series(WORDS, index=range(7, 0, -1))
    layers = embed_words(tiny_bert, words, context=np.int64(3), pooling=pooling, restarts=[4])
    network = load(tiny_bert)
    parts = [
        reference.word_vectors(*network, own, 3, pooling=pooling) for own in (WORDS[:4], WORDS[4:])
    ]
    assert list(layers) == [0, 1, 2, 3]
    np.testing.assert_allclose(list(layers.values()), np.concatenate(parts, axis=1), atol=1e-4)


def test_uniform_attention_equals_overwritten_weights(tiny_bert):
    layers = embed_words(tiny_bert, WORDS, context=3, attention="uniform")
    assert list(layers) == [1, 2, 3]
    expected = reference.altered_vectors(*load(tiny_bert), WORDS, 3)
    np.testing.assert_allclose(list(layers.values()), expected, atol=1e-4)


def test_a_full_context_is_all_earlier_words(tiny_models):
    full, long = (embed_words(tiny_models["gpt2"], WORDS, context=k)[3] for k in ("full", 7))
    np.testing.assert_allclose(full, long, atol=1e-4)


def test_an_untrained_network_follows_its_seed(tiny_bert):
    first, again, other = (
        embed_words(tiny_bert, WORDS, context=2, untrained=True, seed=seed)[1] for seed in (1, 1, 2)
    )
    np.testing.assert_array_equal(first, again)
    assert np.abs(first - other).max() > 0.1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"words": "the river"}, "not a str"),
        ({"words": {"the", "river"}}, "not a set"),
        ({"words": pd.DataFrame({"word": WORDS})}, "not a DataFrame"),
        ({"words": pd.Series(["the", None])}, "nan at index 1"),
        ({"words": ["the", " "]}, "' ' at index 1"),
        ({"words": []}, "words is empty"),
        ({"context": 0}, "^context: 0 is not allowed"),
        ({"context": [1, 10]}, r"^context: \[1, 10\] is not allowed"),
        ({"context": "full"}, "needs a causal model"),
        ({"pooling": "max"}, "^pooling: .* mean or last or window"),
        ({"attention": True}, "^attention: True"),
        ({"attention": "uniform", "source": "electra"}, "needs a BERT"),
        ({"restarts": [7]}, "from 0 to 6"),
        ({"restarts": [False, False, True]}, "not a mask"),
        ({"restarts": [1.5]}, "indices of words"),
        ({"device": "gpu"}, "^device: "),
        ({"source": "/no/such/model"}, "^source: there is no folder"),
        ({"source": None}, "^source is missing"),
        ({"context": None}, "^context is missing"),
        ({"contexts": [2]}, "takes context in place of contexts"),
        ({"layers": [4]}, "^layers: this model has no layer 4"),
        ({"poolling": "last"}, "^poolling is not a known key"),
        ({"kind": "onehot"}, '^kind: "onehot" is not allowed.*one_hot'),
        ({"kind": "one_hot"}, "^source does not apply to kind one_hot"),
        ({"table": {"a": [1]}}, "^table: a must have a value for each of the 7"),
        ({"table": [1]}, "^table must be a data frame"),
    ],
)
def test_embedding_refuses(tiny_models, change, message):
    arguments = {"source": "bert", "words": WORDS, "context": 2} | change
    arguments["source"] = tiny_models.get(arguments["source"], arguments["source"])
    with pytest.raises(InputError, match=message):
        embed_words(**arguments)


def test_word_properties_read_the_tables_columns():
    table = pd.DataFrame({"Log Count": np.arange(7) / 2, "pos": ["DET", "NOUN", *[None] * 5]})
    keys = {"properties": ["rate", "part_of_speech"], "columns": ["Log Count"]}
    (found,) = embed_words(None, WORDS, kind="properties", table=table, **keys).values()
    expected = np.c_[np.ones(7), np.eye(7, 2), np.arange(7) / 2]
    np.testing.assert_array_equal(found.vectors, expected)
    assert found.is_summed.tolist() == [True, False, False, False]


def test_each_restart_begins_a_story_of_its_own():
    twice = embed_words(None, WORDS * 2, kind="tfidf", context=3, restarts=[7])[1]
    np.testing.assert_array_equal(twice[:7], twice[7:])


def test_a_kind_without_its_library_says_what_to_install(monkeypatch):
    monkeypatch.setattr("brainalign.models.libraries.find_spec", lambda _: None)
    with pytest.raises(InputError, match="ELMo and the AWD-LSTM need fastai"):
        embed_words(None, WORDS, kind="elmo", context=2)
    with pytest.raises(InputError, match="pip install spacy"):
        embed_words(None, WORDS, kind="properties", properties=["part_of_speech"])


def test_cross_validation_equals_the_plain_method():
    options = {"start_time": -2, "runs": [50, 70], "trim": [3, 2], "folds": 2, "gap": 3, "seed": 4}
    options |= {"high_pass": None, "standardise": False}
    scores = cross_validate(
        **STUDY, **QUICK, **options, delays=[1, 2], components=3, positions=LINE, radius=3
    )
    runs, kept = np.repeat([0, 1], [50, 70]), np.r_[3:48, 53:118]
    neighbours = [np.abs(np.arange(6) - centre) <= 1 for centre in range(6)]
    for row, test in enumerate(np.arange(110).reshape(2, 55)):
        train = [sample for sample in range(110) if np.abs(test - sample).min() > 3]
        x_train, x_test = reference.design(
            VECTORS, ONSETS, runs, 2, -2, (3, 2), train, test, [1, 2], 3
        )
        y_train, y_test = reference.split_and_scale(RECORDING[kept], runs[kept], train, test)
        predicted = x_test @ reference.ridge(x_train, y_train)[2]
        rng = np.random.default_rng([4, row + 1])
        trials = draw_trials(runs[kept][test], 5, 50, "contiguous", rng)
        pairs = list(zip(trials.sets[trials.matched], trials.sets[trials.other], strict=True))
        accuracy = reference.accuracy(y_test, predicted, neighbours, pairs)
        np.testing.assert_allclose(scores.fold_accuracy[row], accuracy, atol=1e-9)
        np.testing.assert_allclose(scores.fold_r[row], pearsonr(y_test, predicted)[0], atol=1e-4)
    np.testing.assert_allclose(scores.r, scores.fold_r.mean(axis=0))


@pytest.mark.parametrize(
    "change",
    [
        {"high_pass": 0.02},
        {"detrend": True},
        {"resampling": "sum"},
        {"resampling": "lanczos"},
        {"delay_seconds": [4]},
        {"penalties": [1e5]},
        {"inner_folds": 2},
        {"sampler": "random"},
    ],
    ids=str,
)
def test_each_further_option_takes_effect_and_keeps_the_signal(usual, change):
    scores = cross_validate(**STUDY, **QUICK, **change)
    assert not np.allclose([scores.r, scores.accuracy], [usual.r, usual.accuracy], atol=1e-3)
    assert scores.r[0] > 0.5


def test_each_device_gives_the_same_scores(usual, array_device, monkeypatch):
    monkeypatch.setattr("brainalign.api.options.resolve_device", lambda device: device)
    scores = cross_validate(**STUDY, **QUICK, device=array_device)
    np.testing.assert_allclose(scores.r, usual.r, atol=1e-4)
    np.testing.assert_allclose(scores.accuracy, usual.accuracy, atol=0.011)
    design = RECORDING[:, :2]
    predicted = fit_ridge(design, RECORDING, device=array_device).predict(design)
    assert score_predictions(RECORDING, predicted, device=array_device).accuracy[0] == 1


def test_frames_integers_and_numpy_options_count_as_their_values():
    whole = {"vectors": (10 * VECTORS).round(), "recording": (100 * RECORDING).round()}
    onsets = (ONSETS * 0.4).round(1).clip(0, 95.9)  # Many lie on a boundary.
    expected = cross_validate(**whole, onsets=onsets, **QUICK | {"tr": 0.8, "delays": [1, 2, 3, 4]})
    found = cross_validate(
        pd.DataFrame(whole["vectors"]).convert_dtypes(),
        pd.Series(onsets, dtype="float32"),
        whole["recording"].astype(np.uint16),
        **QUICK | {"tr": np.float32(0.8), "delays": range(1, 5), "runs": np.array([120])},
    )
    np.testing.assert_allclose(found.r, expected.r, atol=1e-6)


def test_constant_nan_and_masked_channels_are_left_out(usual, caplog):
    recording = np.ma.array(with_value(with_value(RECORDING, (17, 1), np.nan), (slice(38), 2), 0))
    recording[13, 3] = np.ma.masked
    scores = cross_validate(VECTORS, ONSETS, recording, **QUICK)
    np.testing.assert_allclose(scores.r, with_value(usual.r, [1, 2, 3], np.nan), atol=1e-5)
    assert "1 are constant throughout a run or fold and 2 hold NaN" in caplog.text


def test_a_fold_without_words_is_not_scored(caplog):
    early = ONSETS < 170
    scores = cross_validate(VECTORS[early], ONSETS[early], RECORDING, **QUICK)
    assert (scores.folds, scores.fold_r.shape) == ((1, 2, 3), (3, 6))
    assert "1 of the 4 folds" in caplog.text


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"vectors": VECTORS.T}, r"vectors \(4, 600\) and onsets \(600,\)"),
        ({"vectors": VECTORS[:, 0]}, r"must be \(words, dimensions\)"),
        ({"vectors": {7: VECTORS}}, "vectors is a mapping"),
        ({"vectors": with_value(VECTORS, (9, 1), np.nan)}, "vectors holds NaN .* row 9"),
        ({"vectors": np.ones((600, 1))}, "same for every word"),
        ({"vectors": VECTORS + 1j}, "real numbers"),
        ({"vectors": pd.DataFrame(VECTORS).assign(word="a")}, "array of numbers"),
        ({"onsets": with_value(ONSETS, 5, np.nan)}, "onsets holds NaN"),
        ({"onsets": ONSETS * 1000}, "lie outside .* onsets are in seconds"),
        ({"onsets": ONSETS + 200}, "lie outside .* Check tr and start_time"),
        ({"onsets": ONSETS % 120}, "clock restarts"),
        ({"onsets": pd.to_timedelta(ONSETS, "s")}, "real numbers"),
        ({"recording": RECORDING.T}, "samples x channels"),
        ({"recording": RECORDING.T, "trim": [0, 0]}, "looks transposed"),
        ({"recording": simulated(120, 900)["recording"].T}, "looks transposed"),
        ({"recording": RECORDING.T, "runs": [60, 60]}, "^runs adds up to 120"),
        ({"recording": RECORDING.reshape(2, 3, 1, 120)}, r"must be \(samples, channels\)"),
        ({"recording": np.ones((120, 3))}, "Nothing is left"),
        ({"positions": LINE.T}, r"must be \(6, 3\)"),
        ({"positions": LINE / 1000}, "in millimetres"),
        ({"tr": 2000}, "Give the TR in seconds"),
        ({"tr": 2000, "high_pass": None, "trim": [0, 0]}, "almost all in one"),
        ({"tr": np.nan}, "^tr: "),
        ({"folds": 1}, "^folds: 1 is not allowed"),
        ({"folds": "runs"}, "two runs"),
        ({"gap": -1}, "^gap: "),
        ({"delays": [-1]}, "^delays: "),
        ({"delays": [1.5]}, "^delays: "),
        ({"delays": [1], "delay_seconds": [4]}, "only one"),
        ({"penalties": [0, 1]}, "^penalties: "),
        ({"resampling": "average"}, "^resampling: "),
        ({"sampler": "Random"}, "^sampler: "),
        ({"set_size": 20}, "^set_size: .* Lower set_size or folds"),
        ({"high_pass": 128}, "^high_pass: "),
        ({"tr": None}, "^tr is missing"),
        ({"confounds": np.ones((119, 2))}, r"confounds \(119, 2\) and recording"),
        ({"words": WORDS}, "words lists 7 words"),
        ({"vectors": Features(VECTORS, [1, 0, 0, 0])}, "is_summed must be True or False"),
        ({"recording": RECORDING.reshape(120, 2, 3)}, "For MEG or EEG, give None as onsets"),
        ({"onsets": None}, "^tr is for fMRI"),
        ({"locations": "abcdef"}, "^locations is for MEG"),
    ],
)
def test_cross_validation_refuses(change, message):
    with pytest.raises(InputError, match=message):
        cross_validate(**STUDY | QUICK | change)


@pytest.mark.parametrize("n_columns", [4, 60], ids=["narrow", "wide"])
def test_the_ridge_equals_scikit_learns_in_the_callers_units(n_columns):
    rng = np.random.default_rng(0)
    design = 50 + rng.standard_normal((60, n_columns)) * rng.uniform(0.1, 9, n_columns)
    targets = 1e4 + design[:, :3] * [1, 5, 0.3] + rng.standard_normal((60, 3))
    x, y, grid = design[:50], targets[:50], np.array([0.1, 10, 1000])
    _, penalties, weights = reference.ridge(zscore(x), zscore(y), grid)
    expected = y.mean(0) + y.std(0) * ((design[50:] - x.mean(0)) / x.std(0) @ weights)
    design, targets = (np.c_[values, np.full(60, 0.1)] for values in (design, targets))
    ridge = fit_ridge(design[:50], targets[:50], penalties=grid)
    np.testing.assert_array_equal(ridge.penalties[:3], penalties)
    np.testing.assert_allclose(
        ridge.predict(design[50:]), np.c_[expected, targets[50:, 3]], atol=1e-3
    )
    assert not ridge.weights[-1].any()


def test_scored_predictions_equal_the_plain_method_in_any_units():
    rng = np.random.default_rng(0)
    recorded = zscore(rng.standard_normal((60, 6)))
    predicted = 0.2 * recorded + zscore(rng.standard_normal((60, 6)))
    trials = draw_trials(np.zeros(60), 5, 80, "contiguous", np.random.default_rng([3, 1]))
    pairs = list(zip(trials.sets[trials.matched], trials.sets[trials.other], strict=True))
    neighbours = [np.abs(np.arange(5) - centre) <= 1 for centre in range(5)]
    accuracy = reference.accuracy(recorded[:, :5], predicted[:, :5], neighbours, pairs)
    r, units = pearsonr(recorded, predicted)[0], np.array([1, 50, 0.01, 3, 7, np.nan])
    options = {"set_size": 5, "trials": 80, "seed": 3, "positions": LINE, "radius": 3}
    scores = score_predictions(900 + recorded * units, 900 + predicted * units, **options)
    np.testing.assert_allclose(scores.accuracy, [*accuracy, np.nan])
    np.testing.assert_allclose(scores.r, [*r[:5], np.nan], atol=1e-5)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_the_threshold_is_the_lowest_with_few_enough_below_chance(dtype):
    # Up to 0.52 there are 1 + 2 below for 20 above, and from 0.521 there is 1 + 0.
    accuracy = np.array([*[0.521] * 20, 0.48, 0.48, 0.5, np.nan], dtype)
    threshold = fdp_threshold(accuracy)
    assert threshold.value == pytest.approx(0.521)
    assert threshold.significant.tolist() == [True] * 20 + [False] * 4
    assert fdp_threshold(accuracy, q=0.2).value == pytest.approx(0.501)


def test_the_threshold_warns_of_too_few_channels(caplog):
    threshold = fdp_threshold([0.9] * 5)
    assert np.isnan(threshold.value)
    assert not threshold.significant.any()
    assert "at least 20 channels" in caplog.text


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: fit_ridge(VECTORS[:120], RECORDING.T), "a row for each sample"),
        (lambda: fit_ridge(VECTORS[:9], RECORDING[:9]), "^inner_folds: 9 samples"),
        (lambda: fit_ridge(np.ones((120, 2)), RECORDING), "every column is constant"),
        (lambda: fit_ridge(RECORDING, RECORDING * np.inf), "targets holds NaN"),
        (lambda: fit_ridge(RECORDING, RECORDING, penalties=1), "^penalties: "),
        (lambda: fit_ridge(RECORDING, RECORDING).predict(VECTORS), "4 columns, but the fit had 6"),
        (lambda: score_predictions(RECORDING, RECORDING[:, :1]), r"but predicted \(120, 1\)"),
        (lambda: score_predictions(RECORDING.T, RECORDING.T), "not transposed"),
        (lambda: score_predictions(RECORDING, RECORDING * np.nan), "predicted holds NaN"),
        (lambda: score_predictions(RECORDING, RECORDING, trials=0), "^trials: "),
        (lambda: fdp_threshold([55, 60]), "not r or percentages"),
        (lambda: fdp_threshold([0.2, -0.1]), "not r or percentages"),
        (lambda: fdp_threshold([[0.6, 0.7]]), r"must be \(channels\)"),
        (lambda: fdp_threshold([0.6], q=5), "^q: 5 is not allowed"),
    ],
)
def test_the_array_functions_refuse(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_calls_leave_arrays_and_global_state_alone(tiny_bert, request):
    def state():
        logger = logging.getLogger("brainalign")
        return [
            get_backend().name,
            (torch.get_num_threads(), torch.is_grad_enabled(), torch.get_rng_state().tolist()),
            transformers.logging.get_verbosity(),
            (logger.level, list(logger.handlers), logger.propagate),
            [pool["num_threads"] for pool in threadpool_info()],
        ]

    backend, verbosity = get_backend(), transformers.logging.get_verbosity()
    request.addfinalizer(
        lambda: (set_backend(backend), transformers.logging.set_verbosity(verbosity))
    )
    set_backend("torch")
    transformers.logging.set_verbosity_warning()
    before, study = state(), simulated()
    embed_words(tiny_bert, WORDS * 9, context=4)
    scores = cross_validate(**study, **QUICK)
    predicted = fit_ridge(study["recording"], study["recording"]).predict(study["recording"])
    score_predictions(study["recording"], predicted)
    assert state() == before
    for name, array in study.items():
        np.testing.assert_array_equal(array, simulated()[name])
        assert array.flags.writeable
    with pytest.raises(dataclasses.FrozenInstanceError):
        scores.r = None
