"""MEG and EEG files, against MNE's own epochs, and pooled accuracy against a loop."""

from dataclasses import replace

import mne
import numpy as np
import pandas as pd
import pytest

from brainalign.core.errors import InputError
from brainalign.core.geometry import Locations, SensorBins
from brainalign.core.stimulus import Stimulus
from brainalign.encoding.metrics import margins_with_gaps
from brainalign.encoding.trials import draw_trials
from brainalign.io.recordings.epochs import Bins, Opening, read_binned_array, read_with_mne
from brainalign.io.recordings.sensors import read_sensors

BINS = Bins([-0.05, 0.2], 0.025)
ONSETS = [2.0, 2.5, 3.105, 4.0, 5.0, 30.0]
WORDS = Stimulus(["a", "b", "c", "d", "e", "late"], ONSETS, {}, [False] * 6, 0)


pytestmark = pytest.mark.filterwarnings("ignore:1 event is outside")


@pytest.fixture
def raw():
    info = mne.create_info(["Fz", "Oz", "C3", "EOG"], 200, ["eeg", "eeg", "eeg", "eog"])
    values = 1e-6 * np.random.default_rng(0).standard_normal((4, 2000))
    raw = mne.io.RawArray(values, info, first_samp=777, verbose=False)
    raw.set_montage("easycap-M1").set_annotations(mne.Annotations(3.1, 0.02, "BAD_blink"))
    raw.info["bads"] = ["C3"]
    return raw


@pytest.fixture
def epochs(raw):
    """The recording starts at 1 s on the words' clock. One event is no word."""
    samples = np.round((np.insert(ONSETS, 1, 2.2) - 1) * 200).astype(int) + 777
    events = np.column_stack([samples, [0] * 7, [1, 9, 1, 1, 1, 1, 1]])
    return mne.Epochs(raw, events, 1, -0.05, 0.195, baseline=None, preload=True, verbose=False)


@pytest.mark.parametrize("name", ["a_raw.fif", "a-epo.fif"])
def test_words_get_their_binned_epochs_and_dropped_ones_none(tmp_path, raw, epochs, name):
    (raw if "raw" in name else epochs).save(tmp_path / name, verbose=False)
    values, sensors = read_with_mne(tmp_path / name, WORDS, BINS, 1, Opening(["eeg"]))
    expected = np.full((6, 3, 10), np.nan)
    expected[[0, 1, 2, 4], :2] = epochs.get_data([0, 1]).reshape(4, 2, 10, 5).mean(axis=3)
    np.testing.assert_allclose(values, expected, atol=1e-12)
    (_, front), (_, back), (left, _) = sensors.places
    assert front > 0.3 > -0.3 > max(back, left)


def test_faulty_files_are_refused_by_name(tmp_path, raw, epochs):
    raw.save(tmp_path / "a_raw.fif", verbose=False)
    (tmp_path / "cut_raw.fif").write_bytes((tmp_path / "a_raw.fif").read_bytes()[:20000])
    epochs.metadata = pd.DataFrame({"word": ["a", "b", "c", "d"]})
    epochs.save(tmp_path / "a-epo.fif", verbose=False)
    fewer = replace(WORDS, words=WORDS.words[:5])
    for name, words, bins, types, message in [
        ("cut_raw.fif", WORDS, BINS, ["eeg"], "cannot be read by MNE"),
        ("a_raw.fif", WORDS, BINS, ["mag"], "has no channel of type mag"),
        ("a-epo.fif", WORDS, Bins([0, 0.5], 0.025), ["eeg"], "leave a bin empty"),
        ("a-epo.fif", fewer, BINS, ["eeg"], "has 4 epochs of 6 events"),
        ("a-epo.fif", WORDS, BINS, ["eeg"], "has the word 'd' in its metadata where word 5"),
    ]:
        with pytest.raises(InputError, match=f"{name}.*{message}"):
            read_with_mne(tmp_path / name, words, bins, 1, Opening(types))
    np.save(tmp_path / "turned.npy", np.zeros((6, 10, 3)))
    with pytest.raises(InputError, match=r"turned\.npy has the shape .* not transposed"):
        read_binned_array(tmp_path / "turned.npy", 6, BINS, None)


def test_epochs_that_are_not_spaced_as_the_words_are_refused(tmp_path, epochs):
    epochs.save(tmp_path / "a-epo.fif", verbose=False)
    others = replace(WORDS, onsets=[2, 3, 3.2, 4, 4.4, 5])
    with pytest.raises(InputError, match="not spaced as the words"):
        read_with_mne(tmp_path / "a-epo.fif", others, BINS, 0, Opening(["eeg"]))


def test_a_location_is_pooled_although_a_subject_lacks_its_first_sensor():
    helmet = read_sensors("neuromag306")
    subjects = [
        SensorBins(own.names, own.locations, own.places, times=[0])
        for own in (helmet.take(range(6)), helmet.take([3, 0, 1]))
    ]
    members = Locations.of(subjects).members(subjects[1], np.ones(3, bool))
    assert members.toarray().tolist() == [[0, 1, 1], [1, 0, 0]]


def test_the_neuromag_helmet_has_102_triplets_as_in_mnes_layout():
    sensors, layout = read_sensors("neuromag306"), mne.channels.read_layout("Vectorview-mag")
    assert sensors.locations == [name.replace(" ", "") for name in layout.names for _ in range(3)]
    for axis in (0, 1):
        assert np.corrcoef(sensors.places[::3, axis], layout.pos[:, axis])[0, 1] > 0.95


def test_a_table_joins_the_sensors_of_one_place(tmp_path):
    (tmp_path / "a.csv").write_text("Name;X;Y\nb;1,5;0\na;1,5;0\nc;0;2\n")
    assert read_sensors(str(tmp_path / "a.csv")).locations == ["a", "a", "c"]


@pytest.mark.parametrize("sampler", ["random", "contiguous"])
def test_a_pair_of_words_counts_only_if_both_have_an_epoch(sampler):
    rng = np.random.default_rng(0)
    (y, p), is_present = rng.standard_normal((2, 40, 3)), rng.random(40) > 0.3
    trials = draw_trials(np.zeros(40), 5, 30, sampler, rng)
    expected = [
        sum(
            ((y[i] - p[j]) ** 2 - (y[i] - p[i]) ** 2) * (is_present[i] and is_present[j])
            for i, j in zip(own, other, strict=True)
        )
        for own, other in zip(trials.sets[trials.matched], trials.sets[trials.other], strict=True)
    ]
    margins = margins_with_gaps(y[is_present], p[is_present], is_present, trials, 1)
    np.testing.assert_allclose(margins.T, expected, atol=1e-9)
