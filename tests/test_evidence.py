"""The usual contrasts, banded ridge, ceilings and RSA, as functions of arrays."""

import numpy as np
import pytest
import rsatoolbox
from scipy import signal, stats
from sklearn.linear_model import Ridge
from sklearn.metrics import r2_score
from sklearn.model_selection import KFold

from brainalign.analyses.contrasts.compute import repeated_embeddings, usual_contrasts
from brainalign.analyses.controls.design import with_controls
from brainalign.analyses.controls.jobs import fit_with_controls
from brainalign.analyses.rsa.compute import compared_items, distant_pairs, ranked_distances
from brainalign.core.feature_set import FeatureSet
from brainalign.core.features import Features
from brainalign.core.geometry import Geometry
from brainalign.core.recording import Recording
from brainalign.core.regions import Regions, by_name
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.encoding.banded import Band, fit_banded, nested_predictions
from brainalign.encoding.decomposition import decompose, inner_blocks
from brainalign.encoding.design import fold_design
from brainalign.encoding.metrics import r_squared
from brainalign.encoding.placement import Placement
from brainalign.encoding.settings import Reduction, Search
from brainalign.io.npz import layer_file, load_arrays, save_arrays
from brainalign.io.regions.matching import match_channels
from brainalign.io.stored_inputs import save_recording
from brainalign.stats.ceiling import ceilings_of_subjects
from brainalign.study.stored_fits import save_design
from reference import PENALTIES


def test_the_usual_contrasts():
    sets = [FeatureSet("m", "learned", layer, k) for k in (2, 10) for layer in (0, 1, 5)]
    imported = {FeatureSet("x", "learned", 0, k): np.full((2, 4), k) for k in (1, 3)}
    repeats = repeated_embeddings({own: np.zeros((2, 4)) for own in sets} | imported)
    found = usual_contrasts([*sets, *imported, FeatureSet("m", "uniform", 5, 10)], repeats)
    assert {(name, *a[2:], *b[2:]) for name, a, b in found} == {
        *(("layer", a, k, b, k) for k in (2, 10) for a, b in [(1, 0), (5, 0), (5, 1)]),
        *(("context", layer, 10, layer, 2) for layer in (1, 5)),
        ("context", 0, 3, 0, 1),
        ("attention", 5, 10, 5, 10),
    }


def band(values):
    return Band(*(stats.zscore(part).astype(np.float32) for part in (values[:-100], values[-100:])))


@pytest.mark.parametrize("width", [5, 90])
def test_banded_ridge_equals_a_search_by_scikit_learn(array_device, width):
    rng = np.random.default_rng(0)
    first, second = rng.standard_normal((180, width)), rng.standard_normal((180, 3))
    targets = band(np.hstack([first[:, :3], second]) + rng.standard_normal((180, 6))).train
    bands, weights, penalties = (
        [band(first), band(second)],
        np.array([[1, 0.01], [0.01, 1]]),
        [1, 30],
    )
    losses, predictions = [], []
    for row in np.sqrt(weights):
        train, test = (
            np.hstack([b[i] * x for b, x in zip(bands, row, strict=True)]) for i in (0, 1)
        )
        for model in (Ridge(penalty, fit_intercept=False, solver="svd") for penalty in penalties):
            scores = [
                r2_score(
                    targets[held],
                    model.fit(train[rest], targets[rest]).predict(train[held]),
                    multioutput="raw_values",
                )
                for rest, held in KFold(10).split(train)
            ]
            losses.append(-np.mean(scores, axis=0))
            predictions.append(model.fit(train, targets).predict(test))
    best = np.argmin(losses, axis=0)
    assert len(set(best)) > 1
    for search in ("shortcut", "himalaya"):
        found, _ = fit_banded(
            bands, targets, weights, penalties, device=array_device, search=search
        )
        np.testing.assert_allclose(found, np.choose(best, predictions), atol=1e-4)


@pytest.mark.parametrize("is_spanned", [False, True], ids=["apart", "within the model"])
def test_a_long_model_beside_few_controls_gets_the_same_fits_from_one_decomposition(is_spanned):
    rng = np.random.default_rng(0)
    model = (rng.standard_normal((1300, 256)) * np.geomspace(1, 0.01, 256)).astype(np.float32)
    rate = model[:, :2] + (not is_spanned) * rng.standard_normal((1300, 2), np.float32)
    length = rng.standard_normal((1300, 3), np.float32)
    planted = [model[:, 5:9], rate, length[:, :2] + model[:, 2:4], np.zeros((1300, 2))]
    targets = stats.zscore(np.hstack(planted) + rng.standard_normal((1300, 10))).astype(np.float32)
    plain, *controls = (Band(x[:1000], x[1000:]) for x in (model, rate, length))
    shared = plain._replace(decomposition=decompose(plain.train, inner_blocks(1000, 10)))
    for bands, weights in [([], [[1]]), (controls, [[0.03, 1, 1], [1, 0.1, 0.001]])]:
        ours, expected = (
            fit_banded([first, *bands], targets[:1000], np.array(weights), PENALTIES)
            for first in (shared, plain)
        )
        np.testing.assert_allclose(ours[1], expected[1], atol=1e-5)
        np.testing.assert_allclose(ours[0], expected[0], atol=2e-3)


def test_both_searches_give_one_score_even_to_a_channel_that_nothing_predicts():
    """It decides between the model's fit and the controls', and so sets the joint r."""
    rng = np.random.default_rng(0)
    bands = [Band(*rng.standard_normal((2, 120, 4), np.float32)) for _ in range(2)]
    targets = stats.zscore(rng.standard_normal((120, 200), np.float32))
    weights = np.array([[0.01, 1], [1, 0.01], [1, 1]])
    ours, theirs = (
        fit_banded(bands, targets, weights, [1e10], search=search)[1]
        for search in ("shortcut", "himalaya")
    )
    tie_break = 1e-10 * np.log(1e10)  # himalaya adds it, to favour the larger penalty.
    np.testing.assert_allclose(ours, theirs - tie_break, atol=1e-12, rtol=1e-3)


def test_a_model_gets_no_credit_for_what_it_shares_with_a_control(array_device):
    rng = np.random.default_rng(0)
    rate, other, noise = (rng.standard_normal((400, n)) for n in (1, 20, 200))
    model = rng.standard_normal((400, 20))
    model[:, :1] += rate
    noise[:, 100:] += 0.5 * model[:, 1:2]
    targets = band(noise + 0.5 * rate)
    fits = nested_predictions(
        band(model), [band(rate), band(other)], targets.train, PENALTIES, device=array_device
    )
    r2 = np.array([r_squared(targets.test, own) for own in fits])
    np.testing.assert_allclose(
        r2[2], r2_score(targets.test, fits[2], multioutput="raw_values"), atol=1e-5
    )
    assert r2[0, :100].mean() > 0.04
    assert -0.01 < (r2[2] - r2[1])[:100].mean() <= 0.002
    assert (r2[2] - r2[1])[100:].mean() > 0.1


def test_a_control_that_cannot_extrapolate_does_not_make_the_model_look_good():
    rng = np.random.default_rng(0)
    wobble = rng.standard_normal((400, 1))
    trend = np.arange(400.0)[:, None] + np.repeat([0.01, 1], [300, 100])[:, None] * wobble * [1, -1]
    targets = band(0.2 * wobble + rng.standard_normal((400, 50)))
    fits = nested_predictions(
        band(rng.standard_normal((400, 5))), [band(trend)], targets.train, PENALTIES
    )
    r2 = [r_squared(targets.test, own).mean() for own in fits]
    assert r2[1] > 0
    assert abs(r2[2] - r2[1]) < 0.01


def test_a_word_without_an_epoch_leaves_a_control_its_slope(tmp_path):
    rng, words = np.random.default_rng(0), np.arange(400)
    placement = Placement(Timeline([400], 1), words, words, words, [0], Folding(4, gap=0), [2])
    split = placement.splits[0], Reduction(components=None)
    alone = fold_design(Features(rng.standard_normal((400, 2))), placement, *split)
    design = with_controls(alone, {"position": Features(words[:, None])}, placement, *split)
    save_design(tmp_path / "bands", 0, 2, design, controls="position", n_candidates=1)
    data = stats.zscore(words[:, None] / 115 + rng.standard_normal((400, 50))).astype(np.float32)

    def r2_of_position(is_present):
        nothing, path = np.zeros(50, bool), tmp_path / "recording.npz"
        save_recording(
            path, Recording(data, np.zeros(400), nothing, nothing, None, None, is_present)
        )
        files = {"recording": path, "banded": tmp_path / "bands", "controlled": tmp_path}
        save_arrays(passages := tmp_path / "passages.npz", passages=0 * words)
        fit_with_controls(
            **files, passages=passages, search=Search(), decompositions="", device="cpu", threads=1
        )
        return load_arrays(layer_file(tmp_path, 0))["fold_r2"][1].mean()

    complete = r2_of_position(words >= 0)
    assert complete > 0.04
    assert r2_of_position(words != 350) == pytest.approx(complete, abs=0.002)
    assert r2_of_position(words != 150) == pytest.approx(complete, abs=0.002)


def test_the_ceiling_follows_from_the_r_of_pairs_at_the_matching_channel():
    rng = np.random.default_rng(0)
    data = ([1, 3, 1] * rng.standard_normal((2000, 3)) + rng.standard_normal((3, 2000, 3))).astype(
        np.float32
    )
    stored = [data[0], data[1][:, [1, 0]], data[2][:, 1:2]]
    left_out = [np.zeros(3, bool), np.zeros(2, bool), np.array([True, False])]
    brains = [
        Recording(own, np.zeros(2000), out, out) for own, out in zip(stored, left_out, strict=True)
    ]
    regions = [Regions(by_name(list(names)), "", []) for names in ("abc", "ba", "ab")]
    common = match_channels([Geometry()] * 3, regions, [3, 2, 2])
    halves = np.arange(2000).reshape(2, 1000)
    loaders = [lambda own=own: own for own in brains]
    found = [
        own.as_scored(Geometry()) for own in ceilings_of_subjects(loaders, common.channels, halves)
    ]

    a, b = 0.5**0.5, 0.9**0.5
    for own, expected in zip(found, [[a, b, np.nan], [b, a], [np.nan, b]], strict=True):
        np.testing.assert_allclose(own, expected, atol=0.1)


def ceilings_of(data):
    none, n_channels = np.zeros(data.shape[2], bool), data.shape[2]
    loaders = [
        lambda own=own: Recording(np.float32(own), np.zeros(len(own)), none, none) for own in data
    ]
    tests = np.array_split(np.arange(data.shape[1]), 4)
    found = ceilings_of_subjects(loaders, [np.arange(n_channels)] * len(data), tests)
    return np.array([own.as_scored(Geometry()) for own in found])


@pytest.mark.parametrize("n_subjects", [2, 3, 12])
def test_the_ceiling_is_the_planted_r_however_many_subjects_there_are(n_subjects):
    rng = np.random.default_rng(0)
    shared, own = (rng.standard_normal((n, 2000, 20)) for n in (1, n_subjects))
    assert np.nanmean(ceilings_of(0.3 * shared + 0.91**0.5 * own)) == pytest.approx(0.3, abs=0.02)


def test_a_quiet_subject_has_a_higher_ceiling_than_noisy_ones():
    rng, noise = np.random.default_rng(0), np.array([0.5, 3, 3, 3, 3])
    data = rng.standard_normal((2000, 20)) + noise[:, None, None] * rng.standard_normal(
        (5, 2000, 20)
    )
    np.testing.assert_allclose(ceilings_of(data).mean(axis=1), (1 + noise**2) ** -0.5, atol=0.04)


def test_slow_noise_that_the_channels_share_has_no_ceiling():
    noise = np.random.default_rng(0).standard_normal((200, 3, 200, 11))
    noise = signal.lfilter([1], [1, -0.7], noise[..., 1:] + noise[..., :1], axis=2)
    assert np.mean([np.isfinite(ceilings_of(own)).any() for own in noise]) <= 0.025


@pytest.mark.parametrize(
    ("space", "counts", "is_matched"),
    [("", [4, 4], False), ("shared", [4, 4], True), ("shared", [4, 5], False)],
)
def test_bare_matrices_correspond_only_if_declared_and_alike(space, counts, is_matched):
    common = match_channels([Geometry()] * 2, [Regions({}, space, [])] * 2, counts)
    assert (common is not None) == is_matched


@pytest.mark.parametrize("distance", ["correlation", "euclidean"])
@pytest.mark.parametrize("gap", [0, 7])
def test_rsa_equals_rsatoolbox(distance, gap):
    rng = np.random.default_rng(0)
    layer = rng.standard_normal((60, 12)).cumsum(0)
    region = layer @ rng.standard_normal((12, 30)) + 9 * rng.standard_normal((60, 30))
    earlier, later = np.triu_indices(60, 1)
    rdms = [rsatoolbox.rdm.calc_rdm(rsatoolbox.data.Dataset(x), distance) for x in (layer, region)]
    for rdm in rdms:
        rdm.dissimilarities[:, later - earlier <= gap] = np.nan
    pairs = distant_pairs(np.arange(60), gap)
    rho = ranked_distances(layer, pairs, distance) @ ranked_distances(region, pairs, distance)
    assert rho == pytest.approx(rsatoolbox.rdm.compare(*rdms, "spearman").item(), abs=1e-5)


def test_rsa_ties_repeated_words_thins_evenly_and_needs_dimensions():
    words = np.random.default_rng(0).standard_normal((4, 50))[np.arange(40) % 4]
    pairs = distant_pairs(np.arange(40), 0)
    assert len(set(ranked_distances(words, pairs, "correlation"))) == 1 + 6
    assert np.isnan(ranked_distances(words[:, :2], pairs, "correlation")).all()
    assert compared_items(10, 4).tolist() == [0, 3, 6, 9]
