"""Which files make a subject's runs, and which of them a message names."""

from pathlib import Path
from unicodedata import normalize

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import soundfile

from brainalign.core.errors import InputError
from brainalign.datasets.bids import Bids
from brainalign.datasets.files import Files
from brainalign.io.recordings.scans import read_scans
from brainalign.io.recordings.sensor_runs import with_common_sensors
from brainalign.io.recordings.sensors import Sensors
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat
from brainalign.io.words.runs import RunOfTable
from brainalign.workflow.plan import plan_study
from lab_files import write_gifti
from plain_study import config_of, response, scores, write_recording, write_story
from tasks import run_tasks

TABLES = ("scores", "group", "ceiling")


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(folder, stories, recordings):
    for seed, name in enumerate(stories):
        write_story(folder / f"words/{name}.tsv", seed)
    for seed, name in enumerate(recordings):
        write_recording(folder / f"data/{name}.npy", np.zeros(120), 1, seed)


def test_the_end_of_a_storys_name_is_no_repeat(tmp_path):
    names = ["story_a_1", "story_a_2", "story_b", "story_3"]
    write(tmp_path, ["story_a", "story_b", "story_3"], [f"s1/{name}" for name in names])
    files = Files(words="words/{run}.tsv", recordings="data/{subject}/{run}_{repeat}.npy", tr=2)
    subject = files.describe("").subjects["s1"]
    assert subject.words == [f"words/story_{name}.tsv" for name in "3ab"]
    assert {run: own[0].files for run, own in subject.repeats.items()} == {
        1: ["data/s1/story_a_2.npy"]
    }


def test_a_sounds_start_stays_with_its_story_when_a_subject_lacks_one(tmp_path):
    write(tmp_path, "abc", ["s1/a", "s1/b", "s1/c", "s2/a", "s2/c"])
    files = Files(
        words="words/{run}.tsv", recordings="data/{subject}/{run}.npy", tr=2, audio_start=[1, 2, 3]
    )
    assert [own.audio_starts for own in files.describe("").subjects.values()] == [[1, 2, 3], [1, 3]]


def test_a_sounds_start_stays_with_its_task_when_a_subject_lacks_one(tmp_path):
    write(tmp_path, "abc", [])
    for subject, tasks in {"1": "abc", "2": "ac"}.items():
        (folder := Path(f"bids/sub-{subject}/func")).mkdir(parents=True)
        for task in tasks:
            (folder / f"sub-{subject}_task-{task}_hemi-L_bold.func.gii").touch()
    bids = Bids(folder="bids", task=[*"cba"], words="words/{task}.tsv", tr=2, audio_start=[1, 2, 3])
    starts = [subject.audio_starts for subject in bids.describe("").subjects.values()]
    assert starts == [[1, 2, 3], [1, 3]]


def test_one_sound_cannot_have_two_starts(tmp_path):
    write(tmp_path, "abc", ["s1/a", "s1/b", "s2/b", "s2/c"])
    for name in "abc":
        Path(f"{name}.wav").touch()
    files = {"words": "words/{run}.tsv", "recordings": "data/{subject}/{run}.npy"}
    with pytest.raises(InputError, match=r"b\.wav would start at 2 s, and for the subject s2 at 1"):
        Files(**files, audio="{run}.wav", tr=2, audio_start=[1, 2]).describe("")


@pytest.mark.parametrize("words", [{}, {"words": "all.csv", "run_column": "story"}])
def test_a_response_to_late_sounds_is_found_in_a_subject_who_lacks_one(tmp_path, words):
    write(tmp_path, "123", [])
    tables = (pd.read_csv(f"words/{name}.tsv", sep="\t").assign(story=name) for name in "123")
    pd.concat(tables).to_csv("all.csv", index=False)
    for seed, (name, start) in enumerate({"1": 0, "2": 2, "3": 4}.items()):
        rng = np.random.default_rng(seed)
        loudness = rng.uniform(0.05, 0.3, 120)
        sound = np.repeat(loudness, 2000) * rng.uniform(-1, 1, 240_000)
        soundfile.write(f"{name}.wav", sound, 1000)
        signal = response(loudness, start + 2 * np.arange(120))
        for number in (1,) if name == "2" else (1, 2):
            write_recording(tmp_path / f"data/s{number}/{name}.npy", signal, 0.3, [seed, number])
    models = {"envelope": {"kind": "acoustic", "feature": "envelope"}}
    config = config_of(models, "words/{run}.tsv", "data/{subject}/{run}.npy", controls=[])
    config["dataset"] |= {"audio": "{run}.wav", "audio_start": [0, 2, 4], **words}
    run_tasks(tmp_path, config | {"encoding": {"delays": [2]}}, "results/tables/scores.tsv")
    assert scores(tmp_path) == pytest.approx({"s1": 0.95, "s2": 0.95}, abs=0.04)


def test_the_same_columns_in_another_order_are_the_same_channels():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=["a", "\u00e9", "c"])
    table.to_csv("1.csv", index=False)
    table.iloc[:, [2, 0, 1]].set_axis(["c", "A", "e\u0301"], axis=1).to_csv("2.csv", index=False)
    scans = read_scans([["1.csv"], ["2.csv"]], {}, tr=2)
    np.testing.assert_array_equal(*scans.matrices)


def test_channels_that_are_left_out_are_blamed_on_their_own_run(tmp_path):
    write(tmp_path, "abc", ["s1/a", "s1/b", "s1/c"])
    np.save("data/s1/b.npy", np.load("data/s1/b.npy") * [1, np.nan, 1, 1])
    config = config_of(words="words/{run}.tsv", recordings="data/{subject}/{run}.npy")
    assert "data/s1/b.npy: of 4 channels" in run_tasks(tmp_path, config, "prepare").log


def test_a_fault_in_a_repeat_or_a_hemisphere_is_blamed_on_its_file(tmp_path):
    write(tmp_path, "ab", [])
    rng = np.random.default_rng(0)
    for name in (f"{run}_{repeat}_{side}" for run in "ab" for repeat in "12" for side in "LR"):
        values = 100 + rng.standard_normal((120, 4))
        values[:, 0] *= name != "b_2_R"
        values[:2] *= 3 if name.startswith("a_2") else 1
        write_gifti(f"s1-{name}.func.gii", values)
    config = config_of(
        words="words/{run}.tsv", recordings="{subject}-{run}_{repeat}_{hemi}.func.gii"
    )
    config["dataset"]["trim"] = [0, 0]
    log = run_tasks(tmp_path, config, "prepare").log
    assert "s1-b_2_R.func.gii: of 8 channels, 1 are constant" in log
    assert "s1-a_2_L.func.gii: run 1 starts with far brighter volumes" in log


def test_missing_epochs_and_a_flat_sensor_are_each_blamed_on_their_file(tmp_path):
    write(tmp_path, "abc", [])
    a, b, c = np.random.default_rng(0).standard_normal((3, 360, 4, 2))
    b[:, 1], c[:5] = 0, np.nan
    for name, epochs in zip("abc", (a, b, c), strict=True):
        np.save(f"s1_{name}.npy", epochs)
    config = config_of(words="words/{run}.tsv", recordings="{subject}_{run}.npy")
    config["dataset"] |= {"kind": "eeg", "window": [0, 0.2], "bin": 0.1}
    del config["dataset"]["tr"]
    log = run_tasks(tmp_path, config, "prepare").log
    assert "s1_b.npy: of 8 channels, 2 are constant" in log
    assert "s1_c.npy: 5 of 1080 words have no epoch" in log


def write_tables(folder, *headers, prefix=""):
    """For a subject each. Only the column 1 follows the words."""
    words, onsets = write_story(folder / "words.tsv", 0)
    for seed, header in enumerate(headers):
        table = pd.DataFrame(np.random.default_rng(seed).normal(size=(120, 3)), columns=[*"123"])
        table["1"] += 5 * response(np.array(list(map(len, words))), onsets)
        table[list(header)].add_prefix(prefix).to_csv(folder / f"s{seed}.csv", index=False)
    return config_of(recordings="{subject}.csv")


@pytest.mark.parametrize("channels", [None, ["v3", "v2", "v1"]])
def test_the_order_of_a_subjects_columns_changes_no_result(tmp_path, channels):
    found = []
    for folder, header in ((tmp_path / "same", "123"), (tmp_path / "other", "312")):
        config = write_tables(folder, "123", header, prefix="v") | {"noise_ceiling": True}
        config["dataset"]["channels"] = channels
        run_tasks(folder, config, *(names := [f"results/tables/{n}.tsv" for n in TABLES]))
        found.append([pd.read_csv(folder / name, sep="\t") for name in names])
    for same, other in zip(*found, strict=True):
        keys = [name for name in ("subject", "region") if name in same]
        same, other = (table.set_index(keys).sort_index() for table in (same, other))
        pd.testing.assert_frame_equal(same, other, atol=1e-4)
    r = found[1][0].query("model == 'length'").set_index("region")["r"]
    assert r["v1"].min() > 0.9 > 0.3 > r[["v2", "v3"]].abs().max()


@pytest.mark.parametrize("keys", [{"channels": ["front", "front", "back"]}, {"space": "shared"}])
def test_columns_in_two_orders_are_not_taken_by_position(tmp_path, keys):
    config = write_tables(tmp_path, "123", "312")
    config["dataset"] |= keys
    with pytest.raises(InputError, match="s0 and s1 have their columns in different orders"):
        run_tasks(tmp_path, config, "regions")


@pytest.mark.parametrize("headers", [("123", "312"), ("312", "123")])
def test_runs_with_numbered_columns_go_by_the_numbers(tmp_path, headers):
    write_tables(tmp_path, *headers)
    second = read_scans([["s0.csv"], ["s1.csv"]], {}, tr=2).matrices[1]
    np.testing.assert_allclose(second, pd.read_csv("s1.csv")[list(headers[0])], rtol=1e-6)


def test_columns_that_are_named_for_an_atlass_labels_take_its_order(tmp_path):
    write_tables(tmp_path, "312")
    nib.save(nib.Nifti1Image(np.arange(4, dtype=np.int16).reshape(2, 2, 1), np.eye(4)), "a.nii")
    scans = read_scans([["s0.csv"]], {"labels": ["a.nii"]}, tr=2)
    assert scans.regions == ["1", "2", "3"]
    np.testing.assert_allclose(scans.matrices[0], pd.read_csv("s0.csv")[scans.regions], rtol=1e-6)


def test_the_same_sensors_in_another_order_or_letter_case_are_the_same():
    def common(*names):
        first, second = (Sensors(list(each), np.zeros((2, 2))) for each in (["Fp1", "Cz"], names))
        read = [(np.array([[1, 2]]), first), (np.array([[2, 1]]), second)]
        return with_common_sensors(read, ["a", "b"], None, True)[0][1].tolist()

    assert common("Cz", "Fp1") == common("CZ", "FP1") == [[1, 2]]
    with pytest.raises(InputError, match="b has other sensors than a"):
        common("Cz", "Pz")


def test_one_file_of_samples_is_not_read_for_runs_in_another_order(tmp_path):
    write(tmp_path, "ab", ["s1/a", "s1/b"])
    np.save("mine.npy", np.random.default_rng(0).normal(size=(240, 2)))
    models = {"mine": {"kind": "imported", "source": "mine.npy", "rows": "samples"}}
    config = config_of(models, "words/{run}.tsv", "data/{subject}/{run}.npy")
    run_tasks(tmp_path, config, "sample")
    (story := tmp_path / "words/a.tsv").write_text(story.read_text().replace("\na", "\nz", 1))
    assert run_tasks(tmp_path, config, "sample")["sample"]
    config["dataset"]["run_names"] = ["b", "a"]
    with pytest.raises(InputError, match=r"mine\.npy was first read for runs in another order"):
        run_tasks(tmp_path, config, "sample")


@pytest.mark.parametrize(("typed", "saved"), [("NFC", "NFD"), ("NFD", "NFC")])
def test_names_that_differ_only_in_unicode_form_are_one(tmp_path, typed, saved):
    zoe, story, folder = (normalize(typed, name) for name in ("Zoë", "été", "이야기"))
    write(tmp_path, [story, "b"], [normalize(saved, f"{folder}/{zoe}/{n}") for n in (story, "b")])
    np.save(normalize(saved, f"{folder}_{story}_0.npy"), np.arange(120) % 7)
    np.save(normalize(saved, f"{folder}_b_0.npy"), np.arange(120) % 5)
    model = {"kind": "imported", "source": folder + "_{run}_{layer}.npy", "rows": "samples"}
    config = config_of({"mine": model}, "words/{run}.tsv", f"data/{folder}/{{subject}}/{{run}}.npy")
    config["dataset"] |= {"subjects": [zoe], "run_names": [story, "b"]}
    config["dataset"]["per_subject"] = {zoe: {"trim": [3, 0]}}
    config["encoding"] = {"test_runs": [story]}
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    assert set(pd.read_csv("results/tables/scores.tsv", sep="\t")["subject"]) == {"Zo\u00eb"}
    twin = tmp_path / "data" / normalize(saved, f"{folder}/{zoe}") / f"{story}.npy"
    if not twin.exists():  # as it does on macOS
        np.save(twin, np.zeros((120, 4)))
        with pytest.raises(InputError, match="in two Unicode forms"):
            plan_study(config)


def test_a_tables_rows_are_chosen_in_either_unicode_form(tmp_path):
    (path := tmp_path / "a.csv").write_text("word,onset,run\na,1,\u00e9\nb,2,e\u0301\nc,3,x\n")
    assert read_words(path, WordFormat(run_column="run"), RunOfTable("\u00e9")).words == ["a", "b"]
    assert read_words(path, WordFormat(word_rows={"run": "e\u0301"})).words == ["a", "b"]


def test_a_run_of_a_minute_is_scored_after_the_default_trim(tmp_path):
    words, onsets = write_story(tmp_path / "words.tsv", 0, 29)
    signal = np.repeat(response(np.array(list(map(len, words))), onsets, 29), 2)
    write_recording(tmp_path / "data/s.npy", np.append(signal, 0), 0.1, 0)
    config = config_of()
    config["dataset"]["tr"] = 1
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    assert scores(tmp_path)["s"] > 0.5
    assert "at most a quarter" in " ".join(plan_study(config).dataset.settings.methods_details())
