import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

import reference
from brainalign.core.features import Features
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.encoding.alignment import UNCOVERED, delayed_features, word_positions, word_samples
from brainalign.encoding.delays import check_delays, delays_in_samples
from brainalign.encoding.design import fold_design
from brainalign.encoding.placement import Placement
from brainalign.encoding.settings import Reduction

TIMELINE = Timeline(runs=[50, 70, 45], tr=1.5, start_time=4.0, trim=(3, 2))
FOLDS = Folding(4, gap=5).splits(TIMELINE)
DELAYS = [1, 2, 4]


@pytest.fixture
def words():
    rng = np.random.default_rng(0)
    return rng.standard_normal((400, 12)) + 3, np.sort(rng.uniform(0, 260, 400))


def build(vectors, onsets, fold, components, is_summed=None, standardise=False):
    placed = word_samples(onsets, TIMELINE), word_positions(onsets, TIMELINE)
    placement = Placement(TIMELINE, onsets, *placed, DELAYS, Folding(), [fold.number])
    design = fold_design(
        Features(vectors, is_summed),
        placement,
        fold,
        Reduction(components=components, standardise=standardise),
    )
    return design.train, design.test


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


def test_standardising_is_the_reference_on_dimensions_scaled_by_the_training_words(words):
    (vectors, onsets), fold = words, FOLDS[1]
    is_trained = np.isin(
        word_samples(onsets, TIMELINE), np.array(TIMELINE.kept_samples)[fold.train]
    )
    expected = build(vectors / vectors[is_trained].std(axis=0), onsets, fold, 4)
    found = build(vectors * np.logspace(-3, 3, 12), onsets, fold, 4, standardise=True)
    for own, plain in zip(found, expected, strict=True):
        np.testing.assert_allclose(own, plain, atol=1e-5)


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
    train, _ = build(properties, words[1], FOLDS[0], 1, is_summed)
    assert train.shape[1] == 2 * len(DELAYS)


@pytest.mark.parametrize("components", [4, None])
def test_an_offset_of_the_vectors_does_not_mark_the_samples_without_words(words, components):
    vectors, onsets = words
    plain, moved = (build(vectors + offset, onsets, FOLDS[1], components) for offset in (0, 100))
    np.testing.assert_allclose(np.vstack(moved), np.vstack(plain), atol=1e-4)


@given(
    runs=st.lists(st.tuples(st.integers(4, 12), st.integers(-20, 20)), min_size=1, max_size=3),
    tr=st.integers(3, 25),
    words=st.lists(st.tuples(st.integers(-30, 300), st.integers(0, 2)), min_size=1, max_size=40),
    boundary=st.sampled_from(["start", "end"]),
    resampling=st.sampled_from(["mean", "sum", "lanczos"]),
)
def test_alignment_equals_a_loop_in_whole_tenths_of_a_second(runs, tr, words, boundary, resampling):
    lengths, starts = zip(*runs, strict=True)
    tenths, of_run = np.array(words).T
    vectors = np.arange(1.0, len(words) + 1)[:, None]
    expected = []
    for run, (length, start) in enumerate(runs):
        offsets = tenths - start - (boundary == "end") / 2  # which takes it off the boundary
        is_own = (of_run == run) & (offsets >= 0) & (offsets < length * tr)
        for sample in range(1 - 2, length - 2):  # one trimmed, and a delay of two
            held = vectors[is_own & (offsets // tr == sample), 0]
            distance = sample + 0.5 - (tenths[is_own] - start) / tr
            window = np.sinc(distance) * np.sinc(distance / 3) * (np.abs(distance) < 3)
            pooled = {
                "mean": held.sum() / max(1, len(held)),
                "sum": held.sum(),
                "lanczos": window @ vectors[is_own, 0],
            }
            expected.append(pooled[resampling] if sample >= 0 else 0)
    timeline = Timeline(lengths, tr / 10, [start / 10 for start in starts], trim=(1, 0))
    placed = (tenths / 10, timeline, of_run, boundary)
    positions = word_positions(*placed) if resampling == "lanczos" else None
    features = delayed_features(
        vectors, word_samples(*placed), timeline, [2], resampling == "sum", positions
    )
    np.testing.assert_allclose(features[:, 0], expected, atol=1e-3)


def test_one_clock_may_pause_between_runs():
    samples = word_samples(np.array([1.0, 7, 9, 21, 29]), Timeline([4, 4], 2, [0, 20]))
    assert samples.tolist() == [0, 3, UNCOVERED, 4, UNCOVERED]


def test_folds_by_run_and_as_in_the_released_code():
    by_run = Folding("runs", gap=5).splits(TIMELINE)
    assert [(fold.test[0], len(fold.test), len(fold.train)) for fold in by_run] == [
        (0, 45, 105), (45, 65, 85), (110, 40, 110),
    ]  # fmt: skip
    released = Folding(4, 5, "test").splits(Timeline([1211], 2))
    assert [(fold.test[0], fold.test[-1], len(fold.train)) for fold in released] == [
        (0, 301, 904), (307, 598, 909), (609, 900, 909), (906, 1210, 901),
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("seconds", "tr", "expected", "misses"),
    [
        ([2, 4, 6, 8], 0.8, [3, 5, 8, 10], False),
        ([1, 1.2, 3], 1, [1, 3], True),
        (None, 0.72, [1, 2, 3, 4], True),
        (None, 3.5, [1, 2, 3, 4], False),
    ],
)
def test_delays_that_miss_the_peak_draw_a_warning(caplog, seconds, tr, expected, misses):
    assert delays_in_samples([1, 2, 3, 4], seconds, tr) == expected
    check_delays(expected, seconds, tr)
    assert ("miss the haemodynamic peak" in caplog.text) == misses
