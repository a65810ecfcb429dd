"""Sentences and passages that are presented again. All recordings are SIMULATED."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.stats import zscore

from brainalign import InputError, cross_validate, time_shift_test
from brainalign.core.split import Folding
from brainalign.core.stimulus import Stimulus
from brainalign.core.timeline import Timeline
from brainalign.encoding.circle import Circle
from brainalign.encoding.placement import place_words
from brainalign.encoding.settings import Lags
from brainalign.io.words import read_words
from many_stories import table
from plain_study import config_of, write_recording
from tasks import run_tasks
from test_defaults import hrf, planted


def sentences(order, n_words=12, seconds=10):
    """Each word's number and its onset."""
    within = np.arange(n_words)
    onsets = seconds * np.arange(len(order))[:, None] + 0.4 * within + 0.1
    return (n_words * np.array(order)[:, None] + within).ravel(), onsets.ravel()


def shuffled(n_sentences, times):
    rng = np.random.default_rng(0)
    return np.hstack([rng.permutation(n_sentences) for _ in range(times)])


def placed(numbers, onsets, folding=None):
    story = Stimulus([f"w{own}" for own in numbers], onsets.tolist())
    timeline = Timeline([int(onsets[-1] / 2) + 5], 2)
    return place_words([("words", story)], timeline, folding or Folding(), Lags(), "recording")


DESIGNS = {
    "blocks of sentences": sentences(shuffled(16, 4)),
    "short sentences": sentences(shuffled(20, 4), n_words=3),
    "sentences shown twice": sentences(np.random.default_rng(0).permutation(80) // 2),
    "a few sentences shown twice": sentences([*range(60), 3, 30], n_words=7),
    "a loop": (np.arange(2000) % 500, 0.4 * np.arange(2000)),
    "single words": sentences(shuffled(30, 4), n_words=1),
}


@pytest.mark.parametrize("name", DESIGNS)
def test_no_word_is_both_trained_on_and_tested(name):
    numbers, onsets = DESIGNS[name]
    placement = placed(numbers, onsets)

    def repeated_words_of(samples):
        is_reached = np.isin(placement.samples[:, None] + [1, 2, 3, 4], samples).any(axis=1)
        return set(numbers[is_reached & (np.bincount(numbers)[numbers] > 1)])

    assert len(placement.splits) == 4
    assert any(repeated_words_of(own.test) for own in placement.splits)
    for split in placement.splits:
        assert not repeated_words_of(split.train) & repeated_words_of(split.test)


@pytest.mark.parametrize("name", ["blocks of sentences", "a loop"])
@pytest.mark.parametrize("has_words", [True, False])
def test_recall_scores_nothing_and_a_real_signal_is_still_found(name, has_words):
    (numbers, onsets), rng = DESIGNS[name], np.random.default_rng(0)
    true, useless = (rng.standard_normal((numbers.max() + 1, n))[numbers] for n in (2, 10))
    n_samples = int(onsets[-1] / 2) + 5
    recording = planted(true, onsets, n_samples, rng)
    own_responses = hrf(onsets, n_samples) @ rng.standard_normal((numbers.max() + 1, 12))[numbers]
    options = {"tr": 2, "words": list(map(str, numbers)) if has_words else None}
    assert (
        abs(cross_validate(useless, onsets, 5 * own_responses + recording, **options).r.mean())
        < 0.12
    )
    assert cross_validate(true, onsets, recording, **options).r.mean() > 0.5
    assert (time_shift_test(true, onsets, recording, **options).p <= 0.1).all()


@pytest.mark.parametrize(
    "design",
    [(np.arange(2000) % 20, 0.4 * np.arange(2000)), sentences(shuffled(16, 8), 9, seconds=3.6)],
    ids=["a short loop", "sentences without a pause"],
)
def test_the_run_stops_where_no_split_parts_the_repeats(design):
    with pytest.raises(InputError, match=r"encoding\.folds: .* would measure recall"):
        placed(*design)


def test_a_refrain_in_running_speech_is_no_repeat():
    numbers = np.arange(2000)
    for start in (400, 900, 1700):
        numbers[start : start + 15] = numbers[100:115]
    assert placed(numbers, 0.4 * np.arange(2000)).moments is None


def test_pauses_between_sentences_widen_the_null_and_running_speech_does_not():
    assert Circle.of(placed(*sentences(range(80))), True).has_pauses
    assert not Circle.of(placed(*sentences(range(160), seconds=5)), True).has_pauses


def test_alice_and_lebel_keep_their_splits(alice_folder, lebel_folder):
    for files in (list(alice_folder.rglob("*.TextGrid")), sorted(lebel_folder.glob("words/*"))):
        stories = [(str(own), read_words(own)) for own in files]
        runs = [int(own.onsets[-1] / 2) + 2 for _, own in stories]
        timeline = Timeline(runs, 2, [0] * len(runs))
        placement = place_words(stories, timeline, Folding(), Lags(), "recording")
        assert placement.moments is None
        assert not Circle.of(placement, True).has_pauses


def test_features_that_are_sparse_or_stay_for_a_sentence_are_no_repeats(caplog):
    rng, onsets = np.random.default_rng(0), 0.4 * np.arange(2000)
    sparse = rng.standard_normal((2000, 2)) * (rng.random((2000, 1)) < 0.1)
    for vectors in (sparse, rng.standard_normal((50, 2)).repeat(40, axis=0)):
        assert (
            cross_validate(vectors, onsets, planted(vectors, onsets, 404, rng), tr=2).r.mean() > 0.5
        )
    assert "more than once" not in caplog.text


@pytest.mark.parametrize("difference", ["order", "length", "tr"])
def test_the_groups_null_is_as_wide_as_chance_where_subjects_differ(tmp_path, difference):
    """They share a response to each sentence, which none of the layers knows of."""
    rng, n_layers, per_subject = np.random.default_rng(0), 24, {}
    responses = rng.standard_normal(40).repeat(8)
    for subject in range(5):
        order = rng.permutation(40) if difference == "order" else range(40)
        numbers, onsets = sentences(order, n_words=8)
        tr = 1 if difference == "tr" and subject % 2 else 2
        n_samples = (430 + 6 * subject * (difference == "length")) // tr
        words = pd.DataFrame({"word": [f"w{own}" for own in numbers], "onset": 20 + onsets})
        words.to_csv(tmp_path / f"s{subject}.tsv", sep="\t", index=False)
        signal = zscore(hrf(20 + onsets, n_samples, tr) @ responses[numbers])
        write_recording(tmp_path / f"data/s{subject}.npy", signal, 0.5, subject, n_channels=1)
        per_subject[f"s{subject}"] = {"tr": tr}
    config = config_of(words="{subject}.tsv", controls=[])
    config["dataset"]["per_subject"] = per_subject
    run_tasks(tmp_path, config, "words")
    numbers = table(tmp_path, "words")["word"].str[1:].astype(int)
    for layer in range(n_layers):
        np.save(tmp_path / f"layer_{layer}.npy", rng.standard_normal((320, 1))[numbers])
    config["models"] = {"noise": {"kind": "imported", "source": "layer_{layer}.npy"}}
    run_tasks(tmp_path, config, "tables")
    tests, group = table(tmp_path, "time_shift_group"), table(tmp_path, "group")
    assert stats.norm.isf(tests["p"].clip(upper=0.995)).std() < 1.3
    assert (tests["p"] <= 0.05).sum() <= 3
    assert group["r"].std() < 1.3 * (group["r_high"] - group["r_low"]).mean() / 4
