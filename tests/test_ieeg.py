"""Implanted electrodes and continuous recordings. All recordings are SIMULATED."""

import json
from pathlib import Path
from unittest.mock import patch

import mne
import numpy as np
import pandas as pd
import pytest
from mne.decoding import ReceptiveField
from scipy.io import savemat

from brainalign.analyses.time_shift.compute import shifted_scores
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.recording import Recording
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.datasets.ieeg import Ieeg
from brainalign.encoding import ridge
from brainalign.encoding.circle import Circle
from brainalign.encoding.design import fold_design
from brainalign.encoding.placement import Placement
from brainalign.encoding.ridge_cache import RIDGE_CACHE
from brainalign.encoding.settings import Reduction
from brainalign.io.recordings.continuous import read_continuous
from brainalign.io.recordings.epochs import Opening
from brainalign.io.recordings.implants import positions_in_file
from brainalign.io.recordings.sensor_runs import with_common_sensors
from brainalign.io.recordings.sensors import Sensors
from brainalign.stats.permutation import lag_tests
from small_study import read_table, snakemake
from tasks import run_tasks

N_WORDS, NAMES = 400, ["G1", "G2", "G3", "G4"]
PLACES = np.array([[-60.0, -20, 10], [-30, -10, 5], [50, 20, 30], [10, 60, 0]])
MINE = {"mine": {"kind": "properties", "columns": ["value"]}}


def write_words(folder, likeness=0, seed=0):
    """Returns the onsets and each word's value. likeness: the r of neighbouring values."""
    rng = np.random.default_rng(seed)
    onsets, values = (
        (2 + rng.uniform(0.25, 0.45, N_WORDS).cumsum()).round(3),
        rng.normal(size=N_WORDS),
    )
    for at in range(1, N_WORDS):
        values[at] = likeness * values[at - 1] + (1 - likeness**2) ** 0.5 * values[at]
    rows = pd.DataFrame(
        {"word": [f"w{n}" for n in range(N_WORDS)], "onset": onsets, "value": values}
    )
    rows.to_csv(folder / "words.tsv", sep="\t", index=False)
    return onsets, values


def response(onsets, values, rate, lag=0.225):
    times, signal = np.arange(round((onsets[-1] + 2) * rate)) / rate, 0
    for onset, value in zip(onsets, values, strict=True):
        signal = signal + value * np.exp(-(((times - onset - lag) / 0.04) ** 2) / 2)
    return signal


def raw_of(signal, rate, electrode, seed, kind="ecog", noise=0.5):
    data = noise * np.random.default_rng(seed).standard_normal((len(NAMES), len(signal)))
    data[electrode] += signal
    return mne.io.RawArray(1e-5 * data, mne.create_info(NAMES, rate, kind), verbose="error")


def config_of(kind="ieeg", **keys):
    files = {"words": "words.tsv", "recordings": "{subject}_raw.fif"}
    dataset = {"kind": kind, **files, "window": [-0.5, 0.5], "bin": 0.05, **keys}
    return {"dataset": dataset, "models": dict(MINE), "scoring": {"trials": 50}}


@pytest.fixture
def patients(tmp_path):
    """G1 responds in one patient, and G3 in the other, whose G4 is bad."""
    signal = response(*write_words(tmp_path, likeness=0.7), 100)
    for seed, (name, electrode) in enumerate([("p1", 0), ("p2", 2)]):
        raw = raw_of(signal, 100, electrode, seed)
        places = dict(zip(NAMES, (PLACES + 5 * seed) / 1000, strict=True))
        montage = mne.channels.make_dig_montage(places, coord_frame="mni_tal")
        if name == "p2":
            montage.add_mni_fiducials(subjects_dir=mne.__path__[0] + "/data")
            raw.info["bads"] = ["G4"]
        raw.set_montage(montage, verbose="error").save(
            tmp_path / f"{name}_raw.fif", verbose="error"
        )
    return config_of()


def test_each_patient_has_own_electrodes_places_and_lags(patients, tmp_path):
    patients["significance"] = {"q": 0.1}
    assert "no places" not in run_tasks(tmp_path, patients).log
    rows = read_table(tmp_path / "results", "electrodes").set_index(["subject", "electrode"])
    assert len(rows) == 7
    np.testing.assert_allclose(rows[list("xyz")], [*PLACES, *(PLACES[:3] + 5)], atol=0.01)
    assert rows.index[rows["q"] <= 0.1].tolist() == [("p1", "G1"), ("p2", "G3")]
    assert rows["lag"][rows["q"] <= 0.1].tolist() == [0.225] * 2
    assert set(read_table(tmp_path / "results", "sensors")["subject"]) == {"p1", "p2"}
    page = (tmp_path / "results/report.html").read_text()
    assert "2 of 7 electrodes pass" in page
    assert "Add controls: [previous_words]" in page


def test_the_previous_words_explain_a_fit_before_onset(patients, tmp_path):
    patients["controls"] = {"features": ["previous_words"], "for": ["mine"]}
    run_tasks(tmp_path, patients, "lag_tables")
    rows = read_table(tmp_path / "results", "lags").query("subject == 'p1' and electrode == 'G1'")
    before, after = rows[rows["lag"] < 0], rows.set_index("lag").loc[0.225]
    assert before["r"].max() > 0.35
    assert before["unique"].max() < 0.02 < 0.3 < after["unique"]


def test_one_decomposition_serves_all_lags(patients, tmp_path, monkeypatch):
    patients["dataset"]["subjects"] = ["p1"]
    monkeypatch.setattr(RIDGE_CACHE, "ridge", ridge.Ridge)
    with patch.object(ridge, "decompose", wraps=ridge.decompose) as decompositions:
        run_tasks(tmp_path, patients, "fit")
    assert decompositions.call_count == 4  # one for each fold


def test_the_test_over_lags_is_calibrated():
    rng, n_electrodes, n_lags = np.random.default_rng(0), 600, 10
    series = np.convolve(rng.standard_normal(n_electrodes * 640), np.ones(4), "same")
    starts = 640 * np.arange(n_electrodes)[:, None] + np.arange(n_lags)
    data = np.float32(series[3 * np.arange(200)[:, None] + starts.ravel()])  # The epochs overlap.
    none, order = np.zeros(data.shape[1], bool), np.arange(200)
    placement = Placement(Timeline([200], 1), order, order, order, [0], Folding(), [1, 2, 3, 4])
    features = Features(rng.standard_normal((200, 3)).cumsum(axis=0) % 3)
    designs = [
        fold_design(features, placement, own, Reduction(components=10)) for own in placement.splits
    ]
    r = shifted_scores(Recording(data, 0 * order, none, none), designs, Circle(order, 200), 199)[1]
    tests = lag_tests(r.reshape(200, n_electrodes, n_lags))
    assert 0.025 < (tests.p <= 0.05).mean() < 0.075
    patients = np.split(r.reshape(200, n_electrodes, n_lags), 60, axis=1)
    assert np.mean([lag_tests(own).q.min() <= 0.05 for own in patients]) <= 0.1
    np.testing.assert_allclose(tests.p_by_lag.min(axis=1), tests.p)
    uncorrected = (r >= r[0]).mean(axis=0).reshape(n_electrodes, n_lags).min(axis=1)
    assert (uncorrected <= 0.05).mean() > 0.15


def test_high_gamma_finds_what_the_voltage_hides(tmp_path):
    loudness = np.exp(0.7 * response(*write_words(tmp_path), 400))
    carrier = np.random.default_rng(1).standard_normal(len(loudness))
    raw = raw_of(
        loudness * mne.filter.filter_data(carrier, 400, 80, 140, verbose="error"),
        400,
        1,
        0,
        noise=0.1,
    )
    raw.save(tmp_path / "p1_raw.fif", verbose="error")
    highest = {}
    for high_gamma in (False, True):
        run_tasks(tmp_path, config_of(high_gamma=high_gamma), "lag_tables")
        highest[high_gamma] = read_table(tmp_path / "results", "electrodes").iloc[1]
    assert highest[False]["r"] < 0.25 < 0.6 < highest[True]["r"]
    assert highest[True]["lag"] == 0.225
    with pytest.raises(InputError, match="holds 0 to 200 Hz, which does not cover 70 to 250 Hz"):
        run_tasks(tmp_path, config_of(high_gamma=[70, 250]), "check")


def test_bids_gives_the_types_the_bad_channels_and_the_places(tmp_path):
    onsets, values = write_words(tmp_path)
    (folder := tmp_path / "bids/sub-01/ses-a/ieeg").mkdir(parents=True)
    stem = f"{folder}/sub-01_ses-a"
    channels = {
        "name": NAMES,
        "type": ["ECOG", "SEEG", "ECOG", "ECG"],
        "status": ["good", "good", "bad", "good"],
    }
    for run in (1, 2):
        named = f"{stem}_task-story_run-0{run}"
        raw_of(response(onsets, values, 100), 100, 1, run, "eeg").save(
            f"{named}_ieeg.fif", verbose="error"
        )
        pd.DataFrame(channels).to_csv(f"{named}_channels.tsv", sep="\t", index=False)
        events = pd.read_csv(tmp_path / "words.tsv", sep="\t")
        events.assign(word=events["word"] + str(run)).to_csv(
            f"{named}_events.tsv", sep="\t", index=False
        )
    for space, scale in (("ACPC", 1), ("MNI152NLin2009cAsym", 0.1)):
        places = pd.DataFrame(PLACES * scale, columns=list("xyz")).assign(name=NAMES)[::-1]
        places.to_csv(f"{stem}_space-{space}_electrodes.tsv", sep="\t", index=False)
        system = {"iEEGCoordinateSystem": space, "iEEGCoordinateUnits": "cm"}
        (folder / f"sub-01_ses-a_space-{space}_coordsystem.json").write_text(json.dumps(system))
    config = config_of(folder="bids", recordings=None, words=None)
    run_tasks(tmp_path, config, "lag_tables")
    rows = read_table(tmp_path / "results", "electrodes")
    assert rows[["electrode", "is_in_mni"]].to_numpy().tolist() == [["G1", True], ["G2", True]]
    np.testing.assert_allclose(rows[list("xyz")], PLACES[:2])
    assert rows["r"][1] > 0.9
    (folder / "sub-01_ses-a_task-rest_ieeg.fif").touch()
    with pytest.raises(InputError, match=r"several patterns.*Set dataset\.task"):
        run_tasks(tmp_path, config)


@pytest.mark.parametrize("has_fiducials", [False, True])
def test_places_in_an_mne_file_come_back_whether_its_fiducials_are_real_or_made_up(has_fiducials):
    frame = "mni_tal" if has_fiducials else "head"
    montage = mne.channels.make_dig_montage(
        dict(zip(NAMES, PLACES / 1000, strict=True)), coord_frame=frame
    )
    if has_fiducials:
        montage.add_mni_fiducials(subjects_dir=mne.__path__[0] + "/data")
    info = mne.create_info(NAMES, 100, "ecog").set_montage(montage, verbose="error")
    assert len(info["dig"]) == 3 + len(NAMES)
    places, is_in_mni = positions_in_file(info, range(4))
    np.testing.assert_allclose(places, PLACES, atol=0.01)
    assert is_in_mni == has_fiducials


def test_bids_files_are_inherited_and_any_template_is_preferred(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sub-01/ieeg").mkdir(parents=True)
    run = "sub-01/ieeg/sub-01_task-a_acq-grid_run-1"
    expected = {
        "channels": "task-a_channels.tsv",
        "electrodes": "sub-01/sub-01_space-mine_electrodes.tsv",
        "coordinates": "sub-01/sub-01_space-mine_coordsystem.json",
    }
    events = "sub-01/ieeg/sub-01_task-a_run-1_events.tsv"
    others = [
        f"{run}_ieeg.fif",
        f"{run}_desc-hg_ieeg.fif",
        "sub-01/sub-01_space-ACPC_electrodes.tsv",
    ]
    for name in (*expected.values(), events, *others):
        Path(name).write_text('{"iEEGCoordinateSystem": "IXI549Space"}')
    for label, recording in [("none", others[0]), ("hg", others[1])]:
        subject = Ieeg(folder=".", entities={"desc": label}).describe("").subjects["01"]
        assert (subject.runs, list(map(Path, subject.words))) == ([[recording]], [Path(events)])
        assert {name: subject.companions[name][0] for name in expected} == expected


def test_the_same_sensors_in_another_order_are_the_same():
    values, places = np.arange(8.0).reshape(2, 4), np.zeros((4, 2))
    read = [(values, Sensors(NAMES, places)), (values[:, ::-1], Sensors(NAMES[::-1], places))]
    runs, sensors = with_common_sensors(read, ["a", "b"], None, True)
    assert (runs[1].tolist(), sensors.names) == (values.tolist(), NAMES)


def test_the_cells_of_a_cnd_file_are_its_runs(tmp_path):
    signal = response(*write_words(tmp_path), 20)
    cells = np.empty((1, 2), object)
    cells[0, :] = np.split(raw_of(signal, 20, 0, 0).get_data().T, [1300])
    savemat(tmp_path / "s1.mat", {"eeg": {"data": cells, "fs": 20.0}})
    config = config_of("eeg", recordings="{subject}.mat", variable="eeg.data", continuous=True)
    run_tasks(tmp_path, config, "tables")
    assert read_table(tmp_path / "results", "quality")["runs"][0] == f"1300; {len(signal) - 1300}"
    assert read_table(tmp_path / "results", "scores")["r"].min() > 0.15  # of one sensor in four
    config["dataset"]["bin"] = 0.1
    with pytest.raises(InputError, match=r"gives a rate of 20 Hz, but dataset\.bin is 0\.1"):
        run_tasks(tmp_path, config, "prepare")


def test_epochs_need_no_onsets_but_a_continuous_file_does(tmp_path):
    _, values = write_words(tmp_path)
    words = pd.read_csv(tmp_path / "words.tsv", sep="\t")
    words.drop(columns="onset").to_csv(tmp_path / "words.tsv", sep="\t", index=False)
    data = values[:, None, None] + np.random.default_rng(1).standard_normal((N_WORDS, 4, 10))
    events = np.c_[words["onset"] * 100, [[0, 1]] * N_WORDS].astype(int)
    epochs = mne.EpochsArray(data, mne.create_info(NAMES, 100, "eeg"), events, verbose="error")
    epochs.drop([3, 9], verbose="error").save(tmp_path / "s1-epo.fif", verbose="error")
    config = config_of("eeg", recordings="{subject}-epo.fif", window=[0, 0.1], bin=0.1)
    run_tasks(tmp_path, config, "tables")
    assert read_table(tmp_path / "results", "scores")["r"].min() > 0.9
    raw_of(np.zeros(50_000), 100, 0, 0, "eeg").save(tmp_path / "s1_raw.fif", verbose="error")
    with pytest.raises(InputError, match="is continuous, but its words have no onsets"):
        run_tasks(tmp_path, config_of("eeg"), "prepare")


def test_an_array_takes_its_electrodes_from_their_table(tmp_path):
    write_words(tmp_path)
    np.save(tmp_path / "p1.npy", np.random.default_rng(0).standard_normal((N_WORDS, 4, 20)))
    pd.DataFrame(PLACES, NAMES, list("xyz")).to_csv(tmp_path / "places.csv", index_label="name")
    config = config_of(recordings="{subject}.npy", electrodes="places.csv")
    run_tasks(tmp_path, config, "lag_tables")
    rows = read_table(tmp_path / "results", "electrodes")
    assert (rows["electrode"].tolist(), rows["x"].tolist()) == (NAMES, PLACES[:, 0].tolist())
    config["dataset"]["high_gamma"] = True
    with pytest.raises(InputError, match="is an array, which is taken as it is"):
        run_tasks(tmp_path, config)


def test_kernels_are_those_of_mnes_receptive_field(tmp_path):
    rng, period, penalty = np.random.default_rng(0), 0.02, 300
    stimulus = rng.standard_normal((2, 2000, 2))
    recorded = rng.standard_normal((2, 2000, 4))
    recorded[:, 5:, 0] += stimulus[:, :-5, 0]
    recorded[:, :-3, 1] -= stimulus[:, 3:, 1]  # It comes before its feature.
    for run in (0, 1):
        np.save(tmp_path / f"features-{run}.npy", stimulus[run])
        raw = mne.io.RawArray(recorded[run].T, mne.create_info(NAMES, 50, "eeg"), verbose="error")
        raw.save(tmp_path / f"s1_{run}_raw.fif", verbose="error")
        words = pd.DataFrame({"word": [f"w{run}-{n}" for n in range(40)], "onset": range(40)})
        words.to_csv(tmp_path / f"words-{run}.csv", index=False)
    files = {"recordings": "{subject}_{run}_raw.fif", "words": "words-{run}.csv"}
    config = config_of("eeg", continuous=True, window=[-0.1, 0.2], bin=period, **files)
    config["models"] = {
        "mine": {"kind": "imported", "source": "features-{run}.npy", "rows": "samples"}
    }
    config["encoding"] = {"test_runs": ["1"], "penalties": [penalty]}
    assert "haemodynamic" not in run_tasks(tmp_path, config).log

    x, y = ((own - own.mean(axis=0)) / own.std(axis=0) for own in (stimulus[0], recorded[0]))
    field = ReceptiveField(-0.1, 0.2, 50, estimator=float(penalty), fit_intercept=False).fit(x, y)
    rows = pd.read_csv(tmp_path / "results/figures/kernels.tsv", sep="\t")
    found = rows.set_index(["sensor", "dimension", "delay"])["weight"].sort_index()
    np.testing.assert_allclose(found, field.coef_.ravel(), atol=3e-3)
    assert (found.idxmax(), found.idxmin()) == (("G1", 1, 0.1), ("G2", 2, -0.06))
    predicted = field.predict(stimulus[1])
    expected = np.mean(
        [np.corrcoef(a, b)[0, 1] for a, b in zip(predicted.T, recorded[1].T, strict=True)]
    )
    assert read_table(tmp_path / "results", "scores")["r"][0] == pytest.approx(expected, abs=3e-3)


@pytest.mark.full_size
def test_a_words_response_is_found_at_its_delay_despite_a_bad_stretch(tmp_path):
    signal = response(*write_words(tmp_path), 256, lag=0.2)
    for seed, name in enumerate(("p1", "p2")):
        raw = raw_of(signal, 256, 0, seed)
        raw._data[:, 20 * 256 : 25 * 256] += 1e-2
        raw.set_annotations(mne.Annotations(20, 5, "BAD_jump")).save(
            tmp_path / f"{name}_raw.fif", verbose="error"
        )
    config = config_of(continuous=True, window=[-0.1, 0.4], bin=0.02) | {"noise_ceiling": True}
    config |= {"significance": {"time_shift": ["mine"], "shifts": 99}}
    snakemake(tmp_path, config, "results/figures/kernels.tsv")
    log = run_tasks(tmp_path, config).log
    assert "noise_ceiling: there is none" in log, "Electrodes are never matched by name."
    rows = pd.read_csv(tmp_path / "results/figures/kernels.tsv", sep="\t")
    kernel = rows.query("sensor == 'G1' and subject == 'p1' and 0.1 <= delay <= 0.3")
    assert np.average(kernel["delay"], weights=kernel["weight"]) == pytest.approx(0.2, abs=0.003)
    scores = read_table(tmp_path / "results", "scores")
    assert scores["r"].min() > 0.2  # of one sensor in four
    assert scores["p"].max() <= 0.02
    assert "temporal response function" in (tmp_path / "results/report.html").read_text()


def test_a_continuous_recording_takes_the_only_clock_that_its_words_fit(tmp_path):
    onsets, values = write_words(tmp_path)
    raw = raw_of(response(onsets, values, 100), 100, 0, 0)
    mne.io.RawArray(raw.get_data(), raw.info, 5000, verbose="error").save(tmp_path / "p1_raw.fif")
    words = pd.read_csv(tmp_path / "words.tsv", sep="\t")
    words.assign(onset=onsets + 50).to_csv(tmp_path / "words.tsv", sep="\t", index=False)
    log = run_tasks(tmp_path, config_of(continuous=True, window=[0, 0.4]), "tables").log
    assert "The file starts at 50 s" in log
    assert read_table(tmp_path / "results", "scores")["r"].min() > 0.2  # of one sensor in four


def test_resampling_keeps_the_clock_and_drops_fast_waves(tmp_path):
    times = np.arange(300_007) / 512
    waves = np.sin(2 * np.pi * np.array([[3], [37]]) * times)
    raw = mne.io.RawArray(waves, mne.create_info(2, 512, "eeg"), verbose="error")
    raw.save(tmp_path / "a_raw.fif", verbose="error")
    found = read_continuous(tmp_path / "a_raw.fif", 0.025, 0, None, Opening(["eeg"]))[0]
    expected = np.sin(2 * np.pi * 3 * 0.025 * np.arange(len(found)))
    np.testing.assert_allclose(found[50:-50].T, [expected[50:-50], 0 * expected[50:-50]], atol=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoding": {"delays": [-1, 0]}}, "Only a continuous recording"),
        ({"kernels": {"for": ["mine"]}}, "kernels needs dataset.continuous"),
        ({"surprisal_gain": {"language": "de"}}, "needs a data set of kind responses"),
    ],
)
def test_keys_that_do_not_apply_to_epochs(patients, tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        run_tasks(tmp_path, patients | change)
