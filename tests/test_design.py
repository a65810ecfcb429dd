import numpy as np
import pytest
from sklearn.model_selection import KFold

import reference
from brainalign.design.alignment import UNCOVERED, delayed_features, word_samples
from brainalign.design.matrices import fold_design
from brainalign.timeline import Timeline, make_folds

TIMELINE = Timeline(runs=[50, 70, 45], tr=1.5, start_time=4.0, trim=(3, 2))
FOLDS = make_folds(150, 4, 5)
DELAYS = [1, 2, 4]


@pytest.fixture
def words():
    rng = np.random.default_rng(0)
    return rng.standard_normal((400, 12)) + 3, np.sort(rng.uniform(0, 260, 400))


def build(vectors, onsets, fold, components):
    samples = word_samples(onsets, TIMELINE)
    return fold_design(vectors, samples, TIMELINE, fold, delays=DELAYS, components=components)


@pytest.mark.parametrize("components", [4, None])
@pytest.mark.parametrize("fold", FOLDS)
def test_design_equals_the_reference(words, fold, components):
    runs = np.repeat([0, 1, 2], TIMELINE.runs)
    expected = reference.design(
        *words, runs, 1.5, 4.0, (3, 2), fold.train, fold.test, DELAYS, components
    )
    train, test = build(*words, fold, components)
    signs = np.sign((train * expected[0]).sum(0))  # A principal axis has no direction.
    np.testing.assert_allclose(train * signs, expected[0], atol=1e-5)
    np.testing.assert_allclose(test * signs, expected[1], atol=1e-5)


@pytest.mark.parametrize("fold", FOLDS)
def test_the_words_of_a_test_fold_leave_the_training_design_alone(words, fold):
    vectors, onsets = words
    held_out = np.isin(word_samples(onsets, TIMELINE), np.array(TIMELINE.kept_samples)[fold.test])
    edited = np.where(held_out[:, None], 50 * vectors[::-1], vectors)
    before, after = build(vectors, onsets, fold, 4), build(edited, onsets, fold, 4)
    np.testing.assert_array_equal(before[0], after[0])
    assert not np.allclose(before[1], after[1])


def test_an_onset_on_a_boundary_belongs_to_the_sample_it_starts():
    samples = word_samples(np.array([-0.01, 0, 0.299, 0.3, 0.7, 0.999, 1]), Timeline([10], 0.1))
    assert samples.tolist() == [UNCOVERED, 0, 2, 3, 7, 9, UNCOVERED]


def test_folds_are_contiguous_with_a_gap_in_training():
    for fold, (_, test) in zip(FOLDS, KFold(4).split(range(150)), strict=True):
        assert fold.test == test.tolist()
        assert fold.train == [sample for sample in range(150) if np.abs(test - sample).min() > 5]


def test_components_beyond_the_rank_of_the_words_are_zero(words):
    vectors, onsets = words
    three_words = vectors[np.arange(len(vectors)) % 3]
    train, _ = build(three_words, onsets, FOLDS[0], 5)
    assert train.any(axis=0).tolist() == [True, True, False, False, False] * len(DELAYS)


def test_features_narrower_than_the_components_are_kept_whole(words):
    np.testing.assert_array_equal(build(*words, FOLDS[0], 13)[0], build(*words, FOLDS[0], None)[0])


def test_word_properties_are_summed_or_averaged_and_never_reduced(words):
    samples = word_samples(words[1], TIMELINE)
    lengths = np.arange(len(samples)) % 7
    properties, is_summed = (
        np.column_stack([np.ones(len(samples)), lengths]),
        np.array([True, False]),
    )
    features = delayed_features(properties, samples, TIMELINE, [0], is_summed)
    held = [lengths[samples == sample] for sample in TIMELINE.kept_samples]
    np.testing.assert_allclose(features, [[len(x), x.mean() if len(x) else 0] for x in held])
    train, _ = fold_design(
        properties, samples, TIMELINE, FOLDS[0], delays=[1], components=1, is_summed=is_summed
    )
    assert train.shape[1] == 2
