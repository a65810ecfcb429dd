"""A run or `clean` removes only what a run wrote, and never records a result of other inputs."""

import copy
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from brainalign.cli.clean import clean
from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.study.task import Task, call
from brainalign.workflow.collisions import refuse_occupied_output
from brainalign.workflow.ledger import Ledger, Software
from brainalign.workflow.perform import perform
from brainalign.workflow.plan import plan_study
from plain_study import write_two_subjects
from small_study import only_error, snakemake
from tasks import run_tasks, stale_tasks

WORDS = "results/tables/words.tsv"
RECORDING = Path("results/cache/recordings/s02.npz")
EMBEDDINGS = Path("results/cache/embeddings/length/learned/context-1")


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_two_subjects(tmp_path)


def put(path, text="mine"):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def texts(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_text() for path in files}


def write_files(names, meanwhile, source, folder, digest):
    STAMPS.append(digest(source))
    for name in names:
        put(folder / name, "ours")
    MEANWHILE[meanwhile]()


def swap_and_put_back():
    os.rename("input.txt", "away.txt")
    os.rename("away.txt", "input.txt")


def fail():
    raise InputError("It failed.")


STAMPS = []
MEANWHILE = {
    "nothing": lambda: None,
    "replaced": lambda: put("input.txt", "other"),
    "swapped": swap_and_put_back,
    "failure": fail,
    "killed": lambda: shutil.copytree("results", "as_killed"),
}


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Performs a task that writes the named files into results/plots."""
    monkeypatch.chdir(tmp_path)
    put("input.txt")

    def run(*names, meanwhile="nothing"):
        source = File("input.txt")
        work = call(f"{__name__}:write_files", names=names, meanwhile=meanwhile, source=source)
        task = Task("plots", work, {"folder": Path("results/plots")})
        return perform(task, Software("", {}), Ledger(Path("results")))

    return run


def test_a_task_replaces_its_own_files_and_leaves_the_others(write):
    mine = dict.fromkeys(["notes.txt", ".hidden", "inner/plot.png"], "mine")
    for name in mine:
        put(f"results/plots/{name}")
    assert write("a", "inner/b")
    assert not write("a", "inner/b")
    assert write("c")
    assert texts("results/plots") == mine | {"c": "ours"}
    assert sorted(os.listdir("results")) == ["cache", "plots"]


def test_a_file_in_the_way_or_an_edited_result_is_set_aside(write, caplog):
    caplog.set_level("WARNING", "brainalign")
    put("results/plots/a", "first")
    write("a")
    put("results/plots/a", "second")
    write("a")
    assert texts("results/plots") == {"a": "ours"}
    assert texts("results/set_aside") == {"1/plots/a": "first", "2/plots/a": "second"}
    assert "moved to results/set_aside/2/plots/a" in caplog.text


def test_what_a_failed_task_wrote_goes_and_the_users_files_stay(write):
    put("results/plots/notes.txt")
    with pytest.raises(InputError, match="It failed"):
        write("a", "b", meanwhile="failure")
    assert Path("results/plots/notes.txt").exists()
    write("a")
    assert texts("results/plots") == {"a": "ours", "notes.txt": "mine"}
    assert not Path("results/set_aside").exists()


def test_the_users_files_return_after_a_kill(write):
    put("results/plots/notes.txt")
    write("a", meanwhile="killed")
    shutil.rmtree("results")
    os.rename("as_killed", "results")
    assert write("a")
    assert texts("results/plots") == {"a": "ours", "notes.txt": "mine"}


def fetch(file):
    file.write_text("published")


@pytest.mark.parametrize(("placed", "kept"), [("published", []), ("edited", ["edited"])])
def test_a_download_loses_no_file_that_was_put_in_its_place(tmp_path, placed, kept):
    file = put(tmp_path / "dataset/a", placed)
    task = Task("download", call(f"{__name__}:fetch"), {"file": file}, builds_on_outputs=True)
    perform(task, Software("", {}), Ledger(tmp_path))
    assert texts(tmp_path / "dataset") == {"a": "published"}
    assert list(texts(tmp_path / "set_aside").values()) == kept


@pytest.mark.parametrize("meanwhile", ["replaced", "swapped"])
def test_an_input_that_changes_while_its_task_runs_is_noticed(write, meanwhile):
    os.utime("input.txt")
    changed = os.stat("input.txt").st_ctime_ns
    while put("clock").stat().st_ctime_ns == changed:  # The file system's clock ticks slowly.
        pass
    with pytest.raises(InputError, match=r"input\.txt changed while the rule plots"):
        write("a", meanwhile=meanwhile)
    put("input.txt")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(MEANWHILE, meanwhile, lambda: None)
        assert write("a", meanwhile=meanwhile)
    assert STAMPS[-1] != STAMPS[-2]  # So no part of the first attempt is taken over.


@pytest.mark.parametrize("named", [WORDS, "./results/../results/tables/words.tsv", "link.tsv"])
def test_an_input_in_the_place_of_a_result_is_refused(config, named):
    put(WORDS, Path("words.tsv").read_text())
    os.symlink(WORDS, "link.tsv")
    config["dataset"]["words"] = named
    with pytest.raises(InputError, match=r"(words|link)\.tsv is an input.* the rule words"):
        plan_study(config | {"output": os.path.abspath("results")})


def test_an_input_within_a_folder_of_results_is_refused(config):
    shutil.copytree("data", "results/check/data")
    config["dataset"]["recordings"] = "results/check/data/{subject}.npy"
    with pytest.raises(InputError, match=r"results/check/data/s01\.npy is an input"):
        plan_study(config)


def test_a_first_run_refuses_a_folder_with_files_in_its_way(tmp_path, config):
    put("results/report.html")
    with pytest.raises(InputError, match=r"results/report\.html would be overwritten"):
        refuse_occupied_output(plan_study(config))
    run_tasks(tmp_path, config, WORDS)
    shutil.rmtree("results/cache/records")  # as in a folder of the first release
    refuse_occupied_output(plan_study(config))


def test_snakemake_keeps_the_users_files_in_the_studys_own_folder(tmp_path, config):
    config["output"] = "."
    run_tasks(tmp_path, config, "check")
    notes, log = put("check/my_notes.txt"), put("logs/check_plots.log", "my log")
    Path("check/s01.png").unlink()
    output = snakemake(tmp_path, config, "check")
    assert (notes.read_text(), Path("check/s01.png").exists()) == ("mine", True)
    assert texts("set_aside") == {f"1/{log}": "my log"}
    assert f"moved to {tmp_path}/set_aside/1/{log}" in output
    assert not stale_tasks(tmp_path, config, "check_plots")


def test_snakemake_keeps_an_edited_table_if_its_job_fails(tmp_path, config):
    run_tasks(tmp_path, config, WORDS)
    put(WORDS)
    put("words.tsv", "word\tonset\nthe\tsoon\n")
    assert "words.tsv" in only_error(snakemake(tmp_path, config, WORDS, check=False))
    assert texts("results/set_aside") == {"1/tables/words.tsv": "mine"}
    assert len(load_arrays(Path("results/cache/words.npz"))["words"]) == 360


def test_a_stored_recording_outlives_a_broken_input(tmp_path, config):
    run_tasks(tmp_path, config, "prepare")
    stored = RECORDING.read_bytes()
    np.save("data/s02.npy", np.load("data/s02.npy") * np.nan)
    with pytest.raises(InputError, match="s02"):
        run_tasks(tmp_path, config, "prepare")
    cleaned(config)
    assert RECORDING.read_bytes() == stored
    assert stale_tasks(tmp_path, config, "prepare") == {"prepare": 1}


@pytest.mark.parametrize("has_records", [True, False])
def test_an_embedding_that_was_replaced_by_a_valid_one_is_made_again(
    tmp_path, config, tiny_bert, has_records
):
    config["models"] = {"tiny": {"source": str(tiny_bert), "layers": [1], "contexts": [1]}}
    run_tasks(tmp_path, config, "embed")
    file = Path("results/cache/embeddings/tiny/learned/context-1/layer-1.npz")
    right, notes = load_arrays(file)["vectors"], put(file.with_name("notes.txt"))
    among_spares = put("results/cache/passages/tiny/learned/context-1/mine/notes.txt")
    shutil.copy(file.with_name("layer-2.npz"), file)
    if not has_records:
        shutil.rmtree("results/cache/records")
    run_tasks(tmp_path, config, "embed")
    np.testing.assert_allclose(load_arrays(file)["vectors"], right, atol=1e-6)
    assert notes.exists()
    assert among_spares.exists()


def test_a_stray_array_is_not_left_to_be_read_as_a_layer(tmp_path, config):
    run_tasks(tmp_path, config, "embed")
    save_arrays(EMBEDDINGS / "layer-7.npz", vectors=np.ones((360, 1)))
    (EMBEDDINGS / "layer-0.npz").unlink()
    run_tasks(tmp_path, config, "embed")
    assert [path.name for path in EMBEDDINGS.glob("*.npz")] == ["layer-0.npz"]
    assert len(list(Path("results/set_aside").rglob("layer-7.npz"))) == 1


def cleaned(config, takes_all=False):
    put("study.yaml", yaml.safe_dump(config))
    clean("study.yaml", is_agreed=True, is_dry=False, takes_all=takes_all)


@pytest.mark.parametrize("records", ["whole", "without what was read", "none"])
def test_clean_keeps_the_last_copy_of_a_subject(tmp_path, config, records):
    run_tasks(tmp_path, config, "prepare", "design")
    for path in Path("results/cache/records").glob("*.json") if records != "whole" else []:
        entry = json.loads(path.read_text())
        entry.get("made", {}).pop("read", None)
        path.write_text(json.dumps(entry)) if records != "none" else path.unlink()
    os.remove("data/s02.npy")
    cleaned(config)
    assert RECORDING.exists()
    assert not Path("results/cache/designs").exists()


def test_clean_keeps_the_last_copy_of_imported_samples(tmp_path, config):
    np.save("mine.npy", np.arange(120) % 7)
    config["models"] = {"mine": {"kind": "imported", "source": "mine.npy", "rows": "samples"}}
    run_tasks(tmp_path, config, "sample")
    os.rename("mine.npy", "away.npy")
    cleaned(config)
    assert list(Path("results/cache/sampled").rglob("layer-0.npz"))
    os.rename("away.npy", "mine.npy")
    cleaned(config)
    assert not Path("results/cache/sampled").exists()


def test_clean_frees_a_subject_that_only_the_config_has_dropped(tmp_path, config):
    run_tasks(tmp_path, config, "prepare")
    config["dataset"]["subjects"] = ["s01"]
    cleaned(config)
    assert not RECORDING.parent.exists()


def test_clean_keeps_the_users_copies_and_an_array_that_is_an_input(tmp_path, config):
    run_tasks(tmp_path, config, "embed", "prepare")
    copies = [
        shutil.copy(RECORDING, RECORDING.with_name("backup.npz")),
        shutil.copy(EMBEDDINGS / "layer-0.npz", EMBEDDINGS / "layer-0_old.npz"),
    ]
    reusing = copy.deepcopy(config)
    reusing["models"] = {"old": {"kind": "imported", "source": str(EMBEDDINGS / "layer-0.npz")}}
    cleaned(reusing, takes_all=True)
    assert all(map(Path.exists, [*copies, EMBEDDINGS / "layer-0.npz"]))
    assert not RECORDING.exists()
