"""Intervals over passages and subjects, and held-out choices, on SIMULATED values."""

import numpy as np
import pytest
from scipy import stats

from brainalign.analyses.contrasts.compute import Measured, best_layers
from brainalign.core.feature_set import FeatureSet
from brainalign.encoding.passages import PassageSums, correlation_terms
from brainalign.stats.intervals import (
    as_correlation,
    estimate,
    held_out_choices,
    interval_columns,
    of_folds,
    with_deviations,
)
from brainalign.study.by_passage import spread_of
from many_stories import r_of


def r_and_spread(recorded, predicted, length):
    terms, sums = correlation_terms(recorded, predicted), PassageSums(1, recorded.shape[1])
    sums.add(0, terms, np.arange(len(terms)) // length)
    values = with_deviations(terms.mean(axis=0), sums.deviations())
    return values.T[:, None], spread_of([sums.fold_shares], False)


def test_the_deviations_give_the_spread_of_a_block_bootstrap():
    rng = np.random.default_rng(0)
    predicted = rng.standard_normal((600, 4))
    recorded = predicted * [0, 0.3, 1, 3] + rng.standard_normal((600, 4))
    values, _ = r_and_spread(recorded, predicted, 15)
    np.testing.assert_allclose(values[:, 0, 0], r_of(recorded, predicted))
    draws = (15 * rng.integers(40, size=(2000, 40, 1)) + np.arange(15)).reshape(2000, -1)
    expected = np.std([r_of(recorded[own], predicted[own]) for own in draws], axis=0)
    np.testing.assert_allclose(np.linalg.norm(values[:, 0, 1:], axis=1), expected, rtol=0.06)


def test_no_interval_of_an_r_passes_1():
    rng = np.random.default_rng(0)
    predicted = rng.standard_normal((12, 500))
    found = estimate(*r_and_spread(predicted + 0.4 * rng.standard_normal((12, 500)), predicted, 4))
    assert (found.high > 1).any()
    found = as_correlation(found)
    assert (
        (found.low >= -1) & (found.low < found.mean) & (found.mean < found.high) & (found.high <= 1)
    ).all()


@pytest.mark.parametrize("n_subjects", [1, 2, 5, 26])
@pytest.mark.parametrize(("by_subject", "by_passage"), [(1, 0), (0, 1), (0, 0), (1, 1)])
def test_intervals_cover_whether_subjects_or_passages_vary(n_subjects, by_subject, by_passage):
    """Few subjects are the subjects at hand, so what sets them apart is part of the truth."""
    rng = np.random.default_rng(0)
    traits = by_subject * rng.standard_normal((2000, n_subjects, 1))
    values = rng.standard_normal((2000, n_subjects, 12)) + traits
    values += by_passage * rng.standard_normal((2000, 1, 12))
    _, low, high, p = estimate(*of_folds(values, False))
    truth = traits.mean(axis=(1, 2)) * (n_subjects < 5)
    assert 0.935 < ((low < truth) & (high > truth)).mean() < 0.999
    np.testing.assert_array_equal(p < 0.05, (low > 0) | (high < 0))


def test_where_passages_agree_the_interval_is_students_over_subjects():
    means = np.random.default_rng(0).standard_normal(9)
    found = interval_columns(*of_folds(np.tile(means[:, None], 12), True))
    expected = stats.ttest_1samp(means, 0)
    assert [found[key] for key in ("low", "high", "p")] == pytest.approx(
        [*expected.confidence_interval(), expected.pvalue]
    )
    assert found["interval"] == "subjects and passages"
    assert found["passages_low"] == pytest.approx(means.mean())


def test_each_subject_counts_once_and_two_passages_give_no_interval():
    mean, low, _, _ = estimate(*of_folds(np.array([[1, 3], [np.nan, 6]]), False))
    assert mean == 4
    assert np.isnan(low)
    assert estimate(*of_folds(np.zeros((3, 4)), False)) == (0, 0, 0, 1)


def test_neither_its_own_subject_nor_its_own_fold_chooses_for_a_score():
    values = np.zeros((3, 3, 4))
    values[0], values[1, 0], values[2, :, 0] = 1, 100, 100
    assert held_out_choices(values, np.zeros(3))[0, 0] == 0
    assert held_out_choices(values, np.arange(3))[1].tolist() == [0, 2, 2, 2]
    assert held_out_choices(values[:, 1:2], np.zeros(1)).tolist() == [[0, 2, 2, 2]]


def test_among_useless_layers_the_highest_runs_high_and_the_held_out_best_does_not():
    rng = np.random.default_rng(0)
    sets, rows = [FeatureSet("m", "learned", layer, 1) for layer in range(12)], []
    for values in rng.standard_normal((300, 12, 1, 4)).repeat(5, 2):
        measured = Measured.over_folds(dict(zip(sets, values, strict=True)), np.zeros(1), True)
        rows.append(next(best_layers(measured, sets))[2])
    assert np.mean([row["highest"] for row in rows]) > 0.7
    assert abs(np.mean([row["held_out"] for row in rows])) < 0.1
