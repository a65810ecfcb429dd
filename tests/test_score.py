from collections import Counter

import numpy as np
import pytest
from scipy import sparse, stats

import reference
from brainalign.core.arrays import on_device
from brainalign.core.recording import searchlights
from brainalign.core.scaling import zscore
from brainalign.encoding import on_gpu
from brainalign.encoding.metrics import correlation, searchlight_accuracy, searchlight_scorer
from brainalign.encoding.trials import draw_trials
from brainalign.stats.fdp import fdp_threshold

RUNS = np.repeat([0, 1], [50, 40])
NEIGHBOURHOODS = searchlights(np.argwhere(np.ones((5, 4, 3))), 1.5)


def draw(sampler="contiguous", n_trials=300):
    return draw_trials(RUNS, 20, n_trials, sampler, np.random.default_rng(0))


def noise(seed):
    return np.random.default_rng(seed).standard_normal((90, 60), dtype=np.float32)


def looped_accuracy(recorded, predicted, trials):
    neighbours = [np.flatnonzero(row) for row in NEIGHBOURHOODS.toarray()]
    pairs = list(zip(trials.sets[trials.matched], trials.sets[trials.other], strict=True))
    return reference.accuracy(recorded, predicted, neighbours, pairs)


@pytest.mark.parametrize("sampler", ["contiguous", "random"])
@pytest.mark.parametrize(("batch_size", "threads"), [(4096, 1), (7, 2)])
def test_accuracy_equals_a_loop_over_trials(sampler, batch_size, threads):
    recorded, trials = noise(0), draw(sampler, n_trials=1100)
    predicted = noise(1) + np.linspace(0, 0.3, 60, dtype=np.float32) * recorded
    accuracy = searchlight_accuracy(
        recorded, predicted, NEIGHBOURHOODS, trials, batch_size=batch_size, threads=threads
    )
    np.testing.assert_allclose(accuracy, looped_accuracy(recorded, predicted, trials), atol=1e-12)
    assert accuracy[-12:].mean() > 0.9


def accuracy_on(device, recorded, predicted, trials):
    scorer = searchlight_scorer(NEIGHBOURHOODS, device)
    return scorer(on_device(recorded, device), on_device(predicted, device), trials)


@pytest.mark.parametrize("sampler", ["contiguous", "random"])
@pytest.mark.parametrize("size", [1, 1e-8], ids=["small penalty", "largest penalty"])
def test_float32_equals_float64_on_noise(array_device, sampler, size, monkeypatch):
    monkeypatch.setattr(on_gpu, "gpu_batch", lambda *_: 77)
    recorded, predicted, trials = noise(0), noise(1) * np.float32(size), draw(sampler)
    accuracy = accuracy_on(array_device, recorded, predicted, trials)
    np.testing.assert_allclose(accuracy, looped_accuracy(recorded, predicted, trials), atol=1e-12)


@pytest.mark.parametrize("sampler", ["contiguous", "random"])
def test_a_tie_counts_one_half(array_device, sampler):
    unchanging = np.tile(noise(1)[0], (90, 1))
    assert (accuracy_on(array_device, noise(0), unchanging, draw(sampler)) == 0.5).all()


def test_a_neighbourhood_may_pool_channels():
    pooled = sparse.csr_array(np.kron(np.eye(2), np.ones(30)).astype(np.float32))
    predicted = noise(0) * np.repeat(np.float32([1, -1]), 30)
    assert searchlight_accuracy(noise(0), predicted, pooled, draw()).tolist() == [1, 0]


def test_chunks_are_uniform_over_the_pairs_that_neither_overlap_nor_span_runs():
    runs = np.repeat([3, 4, 5], [9, 2, 5])
    starts = [start for start in range(14) if len(set(runs[start : start + 3])) == 1]
    allowed = {(own, other) for own in starts for other in starts if abs(own - other) >= 3}
    trials = draw_trials(runs, 3, 50_000, "contiguous", np.random.default_rng(0))
    assert (np.diff(trials.sets) == 1).all()
    counts = Counter(zip(trials.sets[trials.matched, 0], trials.sets[trials.other, 0], strict=True))
    assert set(counts) == allowed
    assert stats.chisquare(list(counts.values())).pvalue > 0.01


@pytest.mark.parametrize("scale", [1, 1e-9])
def test_correlation_equals_scipy(array_device, scale):
    recorded, predicted = noise(0), (noise(1) + noise(0) + 2) * np.float32(scale)
    expected = stats.pearsonr(recorded.astype(float), predicted.astype(float)).statistic
    r = correlation(on_device(recorded, array_device), on_device(predicted, array_device))
    np.testing.assert_allclose(r, expected, atol=1e-5)


@pytest.mark.parametrize("q", [0.01, 0.05, 0.2])
@pytest.mark.parametrize("seed", range(5))
def test_the_fdp_threshold_equals_a_count_in_whole_thousandths(seed, q):
    rng = np.random.default_rng(seed)
    excess = np.concatenate([rng.normal(0, 30, 2000), rng.normal(100, 30, 400)]).astype(int)
    margin = next(
        d for d in range(1, 501) if (1 + (excess <= -d).sum()) / max(1, (excess >= d).sum()) <= q
    )
    threshold, significant = fdp_threshold(np.append((500 + excess) / 1000, [np.nan] * 50), q)
    assert threshold == pytest.approx(0.5 + margin / 1000)
    assert significant.tolist() == [*(excess >= margin), *[False] * 50]


def test_the_fdp_rule_needs_twenty_channels():
    threshold, significant = fdp_threshold(np.ones(19), 0.05)
    assert np.isnan(threshold)
    assert not significant.any()
    assert fdp_threshold(np.ones(20), 0.05)[1].all()


def test_values_too_small_to_square_are_scaled_to_zeros():
    assert not zscore(np.array([[1e-30], [-1e-30]], np.float32)).any()
