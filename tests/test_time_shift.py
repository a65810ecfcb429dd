import numpy as np
import pytest
from scipy import signal, stats
from sklearn.linear_model import Ridge

from brainalign.analyses.time_shift.compute import shifted_r
from brainalign.analyses.time_shift.shifts import Shifts
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.encoding.circle import Circle
from brainalign.encoding.design import Design
from brainalign.stats.permutation import (
    familywise_p_values,
    p_values,
    q_values,
    selection_p_values,
)


def designs_of(features, gap=3):
    return [
        Design(
            stats.zscore(features[fold.train]).astype(np.float32),
            stats.zscore(features[fold.test]).astype(np.float32),
            np.array(fold.train),
            np.array(fold.test),
        )
        for fold in Folding(4, gap).splits(Timeline([len(features)], 1))
    ]


def slow_noise(rng, *shape):
    return signal.lfilter([1], [1, -0.7], rng.standard_normal(shape), axis=0).astype(np.float32)


@pytest.mark.parametrize("most", [25, 1000])
@pytest.mark.parametrize(("n_samples", "n_columns"), [(101, 6), (96, 1), (80, 150)])
def test_every_shift_equals_a_refit_by_scikit_learn(n_samples, n_columns, most):
    rng = np.random.default_rng(0)
    designs, recording = (
        designs_of(slow_noise(rng, n_samples, n_columns)),
        slow_noise(rng, n_samples, 70),
    )
    shifts = Shifts(n_samples, most)
    expected = np.zeros((len(shifts.steps), 70))
    for row, shift in enumerate(shifts.steps):
        moved = np.roll(recording, -shift, axis=0).astype(float)
        for own in designs:
            train = own.train.astype(float)
            penalty = (train**2).sum() / min(n_columns, len(train) - 1)
            model = Ridge(penalty, fit_intercept=False).fit(train, moved[own.train_samples])
            held_out = moved[own.test_samples]
            expected[row] += stats.pearsonr(model.predict(own.test), held_out).statistic / 4
    np.testing.assert_allclose(shifted_r(recording, designs, shifts, 2), expected, atol=2e-5)


def test_a_flat_stretch_gives_no_nan():
    rng = np.random.default_rng(0)
    recording = slow_noise(rng, 100, 2)
    recording[10:, 0] = 0.3
    r = shifted_r(recording, designs_of(slow_noise(rng, 100, 3)), Shifts(100, 1000))
    assert np.abs(r).max() < 1


@pytest.mark.parametrize("n_samples", [2, 6, 20, 21, 1001, 1002, 5000])
def test_shifts_are_distinct_and_all_up_to_the_limit(n_samples):
    shifts = Shifts(n_samples, 1000).steps
    assert shifts[0] == 0
    assert len(shifts) == len(set(shifts % n_samples)) == min(n_samples, 1001)


@pytest.mark.parametrize("size", [*range(300, 4000, 137), 3000, 26_000])
def test_few_shifts_are_evenly_spread_and_part_of_more(size):
    few, more = Shifts(size, 100).steps, Shifts(size, 1000).steps
    assert set(few) < set(more)
    gaps = np.diff(np.sort(few)) / (size / 100)
    assert 0.25 < gaps.min() < gaps.max() < 2.5


def test_p_counts_the_unshifted_fit_and_ties():
    r = np.array([[3, 1, 2, np.nan], [1, 1, 0, np.nan], [0, 1, 1, np.nan], [2, 1, 0, np.nan]])
    np.testing.assert_array_equal(p_values(r), [0.25, 1, 0.25, np.nan])
    np.testing.assert_array_equal(familywise_p_values(r), [0.25, 1, 0.5, np.nan])
    np.testing.assert_array_equal(q_values(r)[[1, 3]] >= 1, [True, False])


def test_a_p_that_equals_q_passes():
    assert familywise_p_values(np.arange(20.0)[::-1, None]) <= 0.05


def test_the_best_of_many_useless_sets_passes_at_the_nominal_rate():
    r = np.random.default_rng(0).standard_normal((2000, 100, 20)) * np.logspace(-2, -1, 20)
    assert np.mean([p_values(own).min() <= 0.05 for own in r]) > 0.5
    assert 0.035 < np.mean([selection_p_values(own).min() <= 0.05 for own in r]) < 0.065


def test_presentations_of_one_stimulus_count_as_their_mean():
    rng = np.random.default_rng(0)
    designs, twice = designs_of(slow_noise(rng, 100, 3)), slow_noise(rng, 200, 5)
    doubled = [
        Design(
            np.vstack([own.train] * 2),
            np.vstack([own.test] * 2),
            *(np.r_[samples, samples + 100] for samples in (own.train_samples, own.test_samples)),
        )
        for own in designs
    ]
    shifts = Shifts(100, 30)
    expected = shifted_r((twice[:100] + twice[100:]) / 2, designs, shifts)
    np.testing.assert_allclose(
        shifted_r(twice, doubled, shifts, 1, Circle(np.arange(200) % 100, 100)), expected, atol=1e-5
    )


def test_q_finds_a_few_channels_that_the_neighbouring_shifts_predict_as_well():
    r = np.random.default_rng(0).standard_normal((300, 5000)) * np.tile([0.02, 0.1], 2500)
    r[:4, :40:2] += 0.2
    assert stats.false_discovery_control(p_values(r)).min() > 0.05
    found = np.flatnonzero(q_values(r) <= 0.05)
    assert set(found) >= set(range(0, 40, 2))
    assert len(found) <= 23


def test_autocorrelated_noise_passes_at_the_nominal_rate_and_one_planted_channel_is_found():
    rng = np.random.default_rng(0)
    features, recording = slow_noise(rng, 200, 8), slow_noise(rng, 200, 4000)
    recording[:, 0] += 2 * features[:, 0]
    r = shifted_r(recording, designs_of(features), Shifts(200, 1000))
    assert np.flatnonzero(q_values(r) <= 0.05).tolist() == [0]
    assert 0.04 < (p_values(r) <= 0.05).mean() < 0.06
    assert np.flatnonzero(familywise_p_values(r) <= 0.05).tolist() == [0]
