"""Simulated MEG and EEG, from the files to the accuracy by location and time."""

import mne
import numpy as np
import pandas as pd
import pytest
from scipy.io import savemat
from scipy.stats import zscore

import lab_files as lab
import reference
from brainalign.encoding.trials import draw_trials
from browser import opened
from small_study import read_table
from tasks import run_tasks


def test_pooled_accuracy_of_the_harry_potter_layout_equals_the_plain_method(tmp_path):
    rng = np.random.default_rng(0)
    words = lab.random_words(200, rng)
    lengths = np.array([[float(len(word))] for word in words])
    np.save(tmp_path / "stimuli_words.npy", np.array(words, "<U14"))
    data = rng.standard_normal((2, 200, 306, 20)).astype(np.float32)
    data[:, :, 6:9, 4] += 0.2 * lengths
    for subject, values in zip("AB", data, strict=True):
        savemat(tmp_path / f"{subject}_HP_notDetrended_25ms.mat", {"data": 1e-13 * values})
    dataset = {"kind": "harry_potter_meg", "folder": "."}
    run_tasks(tmp_path, {"dataset": dataset, "models": lab.LENGTH, "scoring": {"trials": 100}})
    table = read_table(tmp_path / "results", "sensors")
    assert len(table) == 102 * 20
    best = table.loc[table["accuracy"].idxmax()]
    assert best[["subject", "location", "time"]].tolist() == ["pooled", "MEG0131", 0.1125]
    with opened(tmp_path / "results/report.html") as page:
        assert "at the location MEG0131, 112.5 ms" in page.locator("#findings").inner_text()

    # The third location in bins 4 and 5, as 2 x 3 sensors each
    pooled = np.concatenate(data[:, :, 6:9, 4:6], axis=1).reshape(200, 12).astype(float)
    accuracy = []
    for fold, test in enumerate(np.arange(200).reshape(4, 50), start=1):
        train = [word for word in range(200) if np.abs(test - word).min() > 5]
        weights = reference.ridge(zscore(lengths[train]), zscore(pooled[train]))[2]
        trials = draw_trials(np.zeros(50), 20, 100, "random", np.random.default_rng([0, fold]))
        pairs = list(zip(trials.sets[trials.matched], trials.sets[trials.other], strict=True))
        bins = [np.arange(12) % 2 == number for number in (0, 1)]
        predicted = zscore(lengths[test]) @ weights
        accuracy.append(reference.accuracy(zscore(pooled[test]), predicted, bins, pairs))
    found = table.query("location == 'MEG0131'")["accuracy"][4:6]
    assert found.tolist() == pytest.approx(np.mean(accuracy, axis=0), abs=0.01)


def test_continuous_eeg_in_two_runs_is_scored_per_subject(tmp_path):
    rng = np.random.default_rng(0)
    names = ["Fz", "Cz", "Oz", "Pz", "VEOG"]  # on one line, which gives no topography
    for run in (1, 2):
        words, onsets = lab.random_words(120, rng), 5 + 0.4 * np.arange(120)
        pd.DataFrame({"word": words, "onset": onsets}).to_csv(tmp_path / f"run{run}.csv")
        values = rng.standard_normal((5, 5500))
        for word, onset in zip(words, onsets, strict=True):
            at = round((onset - run + 0.1) * 100)
            values[2, at : at + 5] += len(word)
        raw = mne.io.RawArray(1e-6 * values, mne.create_info(names, 100, "eeg"), verbose=False)
        raw.set_annotations(mne.Annotations(20, 2, "BAD"))
        raw.save(tmp_path / f"s1_{run}_raw.fif", verbose=False)
    dataset = {"kind": "eeg", "words": "run{run}.csv", "recordings": "{subject}_{run}_raw.fif"}
    dataset |= {"start_time": [1, 2], "window": [0, 0.2], "bin": 0.05, "sensors": "standard_1020"}
    config = {"dataset": dataset, "models": lab.LENGTH, "encoding": {"folds": "runs"}}
    done = run_tasks(tmp_path, config | {"scoring": {"pool_subjects": False, "trials": 200}})
    assert "10 of 240 words have no epoch" in done.log
    table = read_table(tmp_path / "results", "sensors")
    assert table.query("r > 0.3")[["subject", "location", "time"]].to_numpy().tolist() == [
        ["s1", "Oz", 0.125]
    ]
    assert table["r"].max() > 0.95
    figure = tmp_path / "results/figures/sensors/length/learned/context-1.png"
    assert b"subject s1" in figure.read_bytes()


def test_time_shifts_controls_and_the_ceiling_go_by_location_as_the_scores_do(tmp_path):
    rng = np.random.default_rng(0)
    words = lab.random_words(200, rng)
    np.save(tmp_path / "stimuli_words.npy", np.array(words, "<U14"))
    data = rng.standard_normal((2, 200, 306, 2)).astype(np.float32)
    data[:, :, 6:9, 1] += np.array([[float(len(word))] for word in words])
    data[1, :9] = data[1, :, 7] = np.nan  # rejected epochs, and a lost sensor
    for subject, values in zip("AB", data, strict=True):
        savemat(tmp_path / f"{subject}_HP_notDetrended_25ms.mat", {"data": values})
    (name,) = lab.LENGTH
    config = {
        "dataset": {"kind": "harry_potter_meg", "folder": ".", "window": [0, 0.05]},
        "models": lab.LENGTH,
        "scoring": {"trials": 20},
        "significance": {"time_shift": [name]},
        "controls": ["rate", "position"],
        "noise_ceiling": True,
    }
    tables = [f"results/tables/{own}.tsv" for own in ("time_shift", "controls", "ceiling")]
    run_tasks(tmp_path, config, *tables)
    assert set(read_table(tmp_path / "results", "controls")["controls"]) == {"position"}
    for pattern, column in [
        ("time_shift/**/group", "r"),
        ("controls/**/B", "unique"),
        ("ceiling/*/A", "ceiling"),
    ]:
        (path,) = tmp_path.glob(f"results/channels/{pattern}.tsv")
        values = pd.read_csv(path, sep="\t", index_col="channel")[column]
        assert (len(values), values.idxmax()) == (102 * 2, "MEG0131 0.0375")
        assert values.max() > 0.5
