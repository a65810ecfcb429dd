"""Which files make a subject's runs, and which of them a message names."""

import numpy as np
import pandas as pd
import pytest

from brainalign.datasets.files import Files
from brainalign.io.recordings.scans import read_scans
from plain_study import config_of, write_recording, write_story
from tasks import run_tasks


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
