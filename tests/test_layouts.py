"""The presets and examples of public data sets, on SIMULATED files in their layouts."""

from pathlib import Path

import h5py
import mne
import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml
from praatio import textgrid

from brainalign.core.errors import InputError
from lab_files import write_gifti
from many_stories import table
from plain_study import LENGTH
from small_study import ROOT
from tasks import run_tasks

SCORES = "results/tables/scores.tsv"
N = 120


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def story(seed, tr, first_volume=0):
    """Its intervals, and a response to the words' lengths, two samples later."""
    rng = np.random.default_rng(seed)
    onsets = np.arange(0.1, first_volume + N * tr - 1, 0.5)
    words = ["".join(rng.choice(list("abcdefgh"), n)) for n in rng.integers(1, 9, len(onsets))]
    means = pd.Series(map(len, words)).groupby((onsets - first_volume) // tr).mean()
    signal = means.reindex(range(N)).shift(2).fillna(4.5).to_numpy()[:, None]
    return list(zip(onsets, onsets + 0.3, words, strict=True)), signal / signal.std()


def noisy(signal, seed, n_channels=8):
    return np.float32(signal + 0.5 * np.random.default_rng(seed).standard_normal((N, n_channels)))


def prepared(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    return str(path)


def write_grid(path, **tiers):
    grid = textgrid.Textgrid()
    for name, intervals in tiers.items():
        grid.addTier(textgrid.IntervalTier(name, intervals, 0, 400))
    grid.save(prepared(path), "long_textgrid", includeBlankSpaces=True)


def example(name):
    config = yaml.safe_load((ROOT / f"examples/{name}.yaml").read_text())
    return config | {
        "output": "results",
        "models": LENGTH,
        "scoring": {"set_size": 5, "trials": 20},
    }


def write_lebel():
    for seed, name in enumerate(["avatar", "buck", "life", "wheretheressmoke"]):
        intervals, signal = story(seed, 2, first_volume=10)
        words = [(0, 0.1, "sp"), *((a, b, word.upper()) for a, b, word in intervals)]
        phones = [(a, b, "AH0") for a, b, _ in intervals]
        write_grid(f"ds003020/derivative/TextGrids/{name}.TextGrid", phone=phones, word=words)
        for number, subject in enumerate(["UTS01", "UTS02"]):
            repeats = [noisy(signal, [seed, number, n]) for n in range(5 if seed == 3 else 1)]
            path = f"ds003020/derivative/preprocessed_data/{subject}/{name}.hf5"
            with h5py.File(prepared(path), "w") as file:
                file["data"] = np.mean(repeats, axis=0)
                if repeats[1:]:
                    file["individual_repeats"] = repeats
    encoding = {"test_runs": ["wheretheressmoke"], "inner_folds": 3}
    return {
        "dataset": {"kind": "lebel", "folder": "ds003020"},
        "models": LENGTH,
        "encoding": encoding,
    }


def test_the_lebel_preset_has_its_clock_its_repeats_and_one_design_for_all(tmp_path):
    done = run_tasks(tmp_path, write_lebel(), "ceiling")
    rows = table(tmp_path, "ceiling")
    assert rows["ceiling"].tolist() == pytest.approx([1 / np.sqrt(1 + 0.25 / 5)] * 2, abs=0.01)
    assert rows["ratio"].min() > 0.97
    assert (done["design"], done["fit"]) == (1, 2)


def test_a_lebel_subject_whose_story_is_shorter_is_refused(tmp_path):
    config = write_lebel()
    with h5py.File("ds003020/derivative/preprocessed_data/UTS02/buck.hf5", "w") as file:
        file["data"] = noisy(0, 0)[1:]
    with pytest.raises(InputError, match="The runs of UTS02 differ in their lengths"):
        run_tasks(tmp_path, config, SCORES)


def test_the_lebel_preset_drops_the_marks_that_its_authors_drop(tmp_path):
    config = write_lebel()
    config["dataset"] |= {"more_pauses": ["UM"], "run_names": ["buck", "wheretheressmoke"]}
    labels = ["I", "BR", "lg", "SAW", "{LS}", "NS", "(BR}", "UM", "Br", "LGBT"]
    words = [(at, at + 1, label) for at, label in enumerate(labels, start=30)]
    write_grid("ds003020/derivative/TextGrids/buck.TextGrid", word=words)
    run_tasks(tmp_path, config, "words")
    read = table(tmp_path, "words").query("file == 'buck.TextGrid'")
    assert read["word"].tolist() == ["I", "SAW", "Br", "LGBT"]


def test_the_narratives_example(tmp_path):
    """With 002 too, who heard the story twice."""
    config, (intervals, signal) = example("narratives"), story(0, 1.5)
    config["dataset"]["subjects"] = ["002", "007"]
    rows = [(word.title(), word, start, end) for start, end, word in intervals]
    words = prepared(config["dataset"]["words"].format(task="pieman"))
    pd.DataFrame(rows).to_csv(words, header=False, index=False)
    for seed, (subject, run) in enumerate([("002", "_run-1"), ("002", "_run-2"), ("007", "")]):
        stem = f"narratives/derivatives/fmriprep/sub-{subject}/func/sub-{subject}_task-pieman{run}"
        for hemisphere, planted in (("L", signal), ("R", 0)):
            name = prepared(f"{stem}_space-fsaverage6_hemi-{hemisphere}.func.gii")
            write_gifti(name, noisy(planted, [seed, ord(hemisphere)]))
        confounds = pd.DataFrame(noisy(0, 100 + seed), columns=config["dataset"]["confounds"])
        confounds.to_csv(f"{stem}_desc-confounds_regressors.tsv", sep="\t", index=False)
    run_tasks(tmp_path, config, SCORES)
    scores = table(tmp_path, "scores").query("region == 'all'")
    assert scores["n_channels"].tolist() == [16, 16]
    assert scores["r"].tolist() == pytest.approx([0.4, 0.4], abs=0.08)  # One hemisphere responds.


def test_the_podcast_example(tmp_path):
    config, (intervals, _) = example("podcast"), story(0, 1)
    words = pd.DataFrame(intervals, columns=["start", "end", "word"])[["word", "start", "end"]]
    data = np.random.default_rng(0).standard_normal((2, 100 * N))
    for start, _, word in intervals:
        data[1, round(100 * start) + np.arange(20, 25)] += len(word)
    words.loc[50, ["start", "end"]] = np.nan  # The authors' code allows for such words.
    words.to_csv(prepared(config["dataset"]["words"]), index=False)
    stem = prepared("ds005574/derivatives/ecogprep/sub-01/ieeg/sub-01_task-podcast")
    for ending, values in (("desc-highgamma_ieeg", data), ("ieeg", data[::-1])):
        raw = mne.io.RawArray(values, mne.create_info(["G2", "G3"], 100, "ecog"), verbose="error")
        raw.save(f"{stem}_{ending}.fif", verbose="error")
    places = Path(prepared(config["dataset"]["electrodes"].format(subject="01")))
    places.write_text("name\tx\ty\tz\nG1\tn/a\tn/a\tn/a\nG2\t-50\t0\t9\nG3\t-60\t-20\t5\n")
    run_tasks(tmp_path, config | {"controls": []}, "lag_tables")
    best = table(tmp_path, "electrodes").sort_values("r").iloc[-1]
    assert best[["electrode", "lag", "x", "is_in_mni"]].tolist() == ["G3", 0.225, -60, True]
    assert best["r"] > 0.9


def test_the_petit_prince_example(tmp_path):
    config = example("petit_prince")
    for section in range(1, 10):
        intervals, signal = story(section, 2)
        path = f"ds003643/annotation/EN/lppEN_section{section}.TextGrid"
        write_grid(path, text=[(0, 0.1, "#"), *intervals])
        for subject, first_run in (("EN057", 15), ("EN058", 8), ("EN059", 4)):
            run = f"sub-{subject}_task-lppEN_run-{first_run + section - 1:02}_space-MNIColin27"
            name = f"ds003643/derivatives/sub-{subject}/func/{run}_desc-preproc_bold.nii.gz"
            volumes = 100 + noisy(signal, [section, first_run]).T.reshape(2, 2, 2, N)
            nib.Nifti1Image(volumes, np.eye(4)).to_filename(prepared(name))
    run_tasks(tmp_path, config, SCORES)
    assert table(tmp_path, "scores")["r"].between(0.8, 0.92).tolist() == [True] * 3
