"""A change recomputes what depends on it and nothing else, and no result is stale."""

import copy
import os
import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from brainalign.workflow import code, ledger, reachable
from brainalign.workflow.plan import plan_study
from plain_study import scores, write_two_subjects
from small_study import ROOT, SCORES, only_error, snakemake
from tasks import run_tasks, stale_tasks

STAGES = ["embed", "design", "fit", "score", "significance"]
FIT = "results/cache/fits/s02/length/learned/context-1/layer-0_fold-2.npz"


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    folder = tmp_path_factory.mktemp("plain") / "study"
    config = write_two_subjects(folder)
    # Snakemake embeds the default control in one job with the model, so both must be done.
    run_tasks(folder, config, SCORES, "control_tables")
    assert "controls" not in config
    return folder, config, scores(folder)


@pytest.fixture
def plain(done, tmp_path):
    return shutil.copytree(done[0], tmp_path / "study"), copy.deepcopy(done[1])


def stages(folder, config):
    computed = run_tasks(folder, config, SCORES)
    return [computed[name] for name in STAGES]


def array_times(folder):
    return {path: path.stat().st_mtime_ns for path in folder.glob("results/cache/**/*.npz")}


@pytest.mark.parametrize(
    ("section", "change", "expected"),
    [
        ("significance", {"q": 0.1}, [0, 0, 0, 0, 2]),
        ("scoring", {"radius": 8}, [0, 0, 0, 2, 0]),  # The time-shift test needs no searchlight.
        ("encoding", {"components": 5}, [0, 1, 2, 2, 2]),
        ("dataset", {"start_time": 3}, [0, 1, 2, 2, 2]),
        ("dataset", {"high_pass": 0.01}, [0, 1, 2, 2, 2]),  # Features may be filtered alike.
        ("tiny", {"layers": "all"}, [0, 1, 2, 2, 2]),
        ("tiny", {"contexts": [3, 4]}, [1, 1, 2, 2, 2]),
        ("tiny", {"uniform_attention": [2]}, [1, 1, 2, 2, 2]),
        ("tiny", {"uniform_heads": [1], "window_tokens": 16}, [0, 0, 0, 0, 0]),
        ("models", {"rate": {"kind": "properties", "properties": ["rate"]}}, [1, 1, 2, 2, 2]),
    ],
)
def test_a_setting_recomputes_its_stage_and_those_after(study, section, change, expected):
    folder, config = study
    (config["models"] if section == "tiny" else config).setdefault(section, {}).update(change)
    assert stages(folder, config) == expected


@pytest.mark.parametrize(("components", "n_designs"), [(10, 0), ("auto", 1)])
def test_a_new_subject_computes_only_its_own(plain, components, n_designs):
    """All subjects choose the components of `auto`, and the same choice keeps the others' fits."""
    folder, config = plain
    config["encoding"] = {"components": components}
    run_tasks(folder, config, SCORES)
    np.save(folder / "data/s03.npy", np.load(folder / "data/s01.npy")[:, :3])
    assert stages(folder, config) == [0, n_designs, 1, 1, 1]


def test_edited_words_redo_all_but_the_recordings(plain):
    folder, config = plain
    story, before = folder / "words.tsv", (folder / "words.tsv").stat()
    lines = story.read_text().splitlines(keepends=True)
    lines[100] = "x" + lines[100]  # past the trimmed start
    story.write_text("".join(lines))
    os.utime(story, ns=(before.st_atime_ns, before.st_mtime_ns - 10**9))
    computed = run_tasks(folder, config, SCORES)
    assert [computed[name] for name in ("prepare", *STAGES[:4], "tables")] == [0, 1, 1, 2, 2, 1]


def test_swapped_files_of_one_size_and_time_swap_their_scores(plain, done):
    folder, config = plain
    first, second = folder / "data/s01.npy", folder / "data/s02.npy"
    for path in (first, second):
        os.utime(path, (0, 0))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ledger, "_TICK_NS", 0)  # so that their hashes are remembered
        assert not stale_tasks(folder, config, SCORES)
    contents = first.read_bytes(), second.read_bytes()
    for path, content in zip((second, first), contents, strict=True):
        path.write_bytes(content)
        os.utime(path, (0, 0))
    run_tasks(folder, config, SCORES)
    assert done[2]["s01"] > 0.8 > 0.5 > done[2]["s02"]
    assert scores(folder) == {"s01": done[2]["s02"], "s02": done[2]["s01"]}


def test_a_file_is_read_once_after_a_touch_and_then_remembered(plain, monkeypatch):
    folder, config = plain
    monkeypatch.setattr(ledger, "_TICK_NS", 0)
    assert not stale_tasks(folder, config, SCORES)
    read, hash_file = [], ledger._hash_file
    monkeypatch.setattr(ledger, "_hash_file", lambda path: read.append(path) or hash_file(path))
    (folder / "data/s01.npy").touch()
    assert [stale_tasks(folder, config, SCORES) for _ in range(2)] == [{}, {}]
    assert read == ["data/s01.npy"]


def test_a_study_with_absolute_paths_can_move(tmp_path, tiny_bert):
    def config_in(folder):
        config = write_two_subjects(tmp_path / "unused") | {"output": str(folder / "results")}
        config["dataset"] |= {
            "words": f"{folder}/words.tsv",
            "recordings": f"{folder}/data/{{subject}}.npy",
        }
        config["models"]["tiny"] = {"source": f"{folder}/model", "layers": [1], "contexts": [1]}
        return config

    write_two_subjects(tmp_path / "a")
    shutil.copytree(tiny_bert, tmp_path / "a/model")
    run_tasks(tmp_path, config_in(tmp_path / "a"), "tables")
    (tmp_path / "a").rename(tmp_path / "b")
    before = array_times(tmp_path / "b")
    run_tasks(tmp_path, config_in(tmp_path / "b"), "tables")
    assert array_times(tmp_path / "b") == before


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: (folder / FIT).unlink(),
        lambda folder: os.truncate(folder / FIT, (folder / FIT).stat().st_size // 2),
        lambda folder: shutil.rmtree(folder / "results/cache/scores/s02"),
        lambda folder: shutil.rmtree(folder / "results/cache/records"),
        lambda folder: os.truncate(folder / "results/cache/words.npz", 9),
        lambda folder: (folder / SCORES).write_text("subject\n"),
        lambda folder: [os.truncate(p, 5) for p in folder.glob("results/cache/records/*")],
    ],
    ids=["lost fit", "cut fit", "lost scores", "lost records", "cut words", "table", "cut records"],
)
def test_a_damaged_cache_never_shrinks_a_table(plain, done, damage):
    folder, config = plain
    damage(folder)
    config["scoring"]["trials"] = 30
    run_tasks(folder, config, SCORES)
    assert scores(folder) == done[2]
    assert pd.read_csv(folder / "results/tables/group.tsv", sep="\t")["n_subjects"].item() == 2


def test_a_file_of_the_users_among_the_results_is_left_alone(plain):
    folder, config = plain
    (note := (folder / FIT).with_name("note.txt")).write_text("mine")
    run_tasks(folder, config, SCORES)
    assert note.exists()


def test_two_configs_that_share_an_output_each_get_their_own(plain, done, tmp_path):
    folder, config = plain
    other = shutil.copytree(folder, tmp_path / "other", ignore=shutil.ignore_patterns("results"))
    late = config | {"output": "../study/results", "encoding": {"delays": [7, 8], "gap": 9}}
    run_tasks(other, late, "tables")
    assert abs(scores(folder)["s01"]) < 0.2
    run_tasks(folder, config, SCORES)
    assert scores(folder) == done[2]


def test_a_run_that_stopped_short_leaves_nothing_of_another_config(plain, done):
    folder, config = plain
    other = config | {"encoding": {"folds": 5}}
    run_tasks(folder, other, SCORES)
    run_tasks(folder, config, "design")
    run_tasks(folder, config, SCORES)
    assert scores(folder) == done[2]
    assert len(list((folder / FIT).parent.glob("*.npz"))) == 4


def test_without_kept_fits_the_scores_are_the_same_and_follow_their_settings(plain, done):
    folder, config = plain
    config["encoding"] = {"keep_fits": False}
    run_tasks(folder, config, SCORES)
    assert scores(folder) == done[2]
    assert not list(folder.glob("results/cache/fits/**/*.npz"))
    assert not stale_tasks(folder, config, SCORES)
    config["encoding"]["inner_folds"] = 6
    assert stages(folder, config)[:4] == [0, 1, 0, 2]  # Inner folds also choose the components.


def test_without_kept_fits_the_pooled_scores_are_the_same(tmp_path):
    config = write_two_subjects(tmp_path)
    for seed in (1, 2):
        np.save(tmp_path / f"data/s0{seed}.npy", np.random.default_rng(seed).random((360, 3, 1)))
    del config["dataset"]["tr"]
    config["dataset"] |= {"kind": "meg", "window": [0, 0.1], "bin": 0.1}
    tables = []
    for keeps in (True, False):
        run_tasks(tmp_path, config | {"encoding": {"keep_fits": keeps}}, "sensor_table")
        tables.append((tmp_path / "results/tables/sensors.tsv").read_text())
    assert tables[0] == tables[1]
    assert "pooled" in tables[0]


def test_a_models_changed_weights_embed_again_and_a_touch_does_not(study, tiny_bert):
    folder, config = study
    config["models"]["tiny"]["source"] = str(shutil.copytree(tiny_bert, folder / "model"))
    (weights := folder / "model/model.safetensors").touch()
    assert "words are new" not in run_tasks(folder, config, "embed").log
    weights.write_bytes(weights.read_bytes()[:-4] + bytes(4))
    assert "700 of 700 words are new" in run_tasks(folder, config, "embed").log


def test_the_index_lists_the_present_configs_files_and_the_others_stay(plain):
    folder, config = plain
    more = config | {"rsa": {}}

    def listed(own):
        run_tasks(folder, own)
        return set(pd.read_csv(folder / "results/index.tsv", sep="\t")["file"])

    earlier, present = listed(more), listed(config)
    found = {path.relative_to(folder / "results") for path in folder.glob("results/[!cl]*/**/*.*")}
    assert {"report.html", "tables/scores.tsv", "figures/regions.png"} <= present < earlier
    assert all("rsa" in name for name in earlier - present)
    assert set(map(str, found)) <= earlier
    assert all((folder / "results" / name).exists() for name in earlier)


def test_only_code_that_a_task_runs_counts_and_no_prose_does(plain, tmp_path, monkeypatch):
    source = shutil.copytree(ROOT / "src/brainalign", tmp_path / "brainalign")
    monkeypatch.setattr(reachable, "package_place", lambda _: str(source / "__init__.py"))
    monkeypatch.chdir(plain[0])
    tasks = {task.rule: task for task in plan_study(plain[1]).tasks}

    def digests(file="errors.py", old="", new=""):
        (path,) = source.rglob(file)
        assert old in path.read_text()
        path.write_text(path.read_text().replace(old, new, 1))
        code._digest.cache_clear()
        reachable.forget_sources()
        return np.array([code.software_of(tasks[rule], None).code for rule in ("embed", "fit")])

    try:
        before = digests()
        for prose in [
            ("shortcut.py", "\n_NEAR", "\n# A comment\n_NEAR"),
            ("shortcut.py", '"""The penalty search', '"""Searching'),
            ("shortcut.py", "For long designs", "For tall designs"),
            ("properties.py", "A list of word properties", "Some word properties"),
            ("properties.py", 'methods = "word properties"', 'methods = "traits"'),
            ("embed.py", "start at different words", "begin at other words"),
            ("shortcut.py", "batch_size: int", "batch_size: float"),
            ("npz.py", "\ndef load_arrays", "\ndef unused():\n    pass\ndef load_arrays"),
            ("encoding/settings.py", "trials: Count = key(1000", "trials: Count = key(500"),
            ("kind.py", "size.n_words * 0.05", "size.n_words * 0.06"),
        ]:
            assert (digests(*prose) == before).all(), prose
        after = digests("shortcut.py", "1e-7", "1e-8")
        assert (after == before).tolist() == [True, False]
        assert (digests("properties.py", "len(word)", "len(word) + 1") == after).tolist() == [
            False,
            True,
        ]
    finally:
        monkeypatch.undo()
        code._digest.cache_clear()
        reachable.forget_sources()


def test_planning_parses_no_words_file(plain):
    folder, config = plain
    for subject in ("s01", "s02"):
        (folder / f"{subject}.tsv").write_bytes(b"\xff no table")
    config["dataset"]["words"] = "{subject}.tsv"
    assert (
        stale_tasks(folder, config, SCORES)["align"] == 2 + 1
    )  # Their timelines are then matched.


def rules_run(output):
    return set(re.findall(r"^ *(?:local)?rule (\w+):$", output, re.MULTILINE))


def test_snakemake_does_nothing_after_a_move_a_touch_or_on_another_machine(plain, tmp_path):
    folder, config = plain
    (moved := tmp_path / "elsewhere").mkdir()
    subprocess.run(f"tar -c -C {folder} . | tar -x -m -C {moved}", shell=True, check=True)
    for path in [*moved.glob("data/*"), moved / "words.tsv", moved / "results/cache/words.npz"]:
        path.touch()
    before = array_times(moved)
    assert "Nothing to be done" in snakemake(moved, config, SCORES)
    for arguments in (
        ["--config", "device=cuda", "-c", "7"],
        ["--profile", ROOT / "profiles/slurm"],
    ):
        assert "Nothing to be done" in snakemake(moved, config, SCORES, "--dry-run", *arguments)
    assert array_times(moved) == before


def test_snakemake_follows_the_ledger_without_records_of_its_own_and_says_why(plain):
    folder, config = plain
    config["encoding"] = {"delays": [7, 8]}
    (folder / "results/index.tsv").write_text("file\n")
    output = snakemake(folder, config, SCORES)
    assert "alignments/120-samples.npz, the settings have changed" in output
    assert not rules_run(output) & {"prepare", "embed", "words"}
    assert abs(scores(folder)["s01"]) < 0.2
    assert not (folder / "results/index.tsv").exists()  # The figures are still the old ones.
    assert "Nothing to be done" in snakemake(folder, config, SCORES, "--dry-run")


def test_a_forced_rule_computes_again_and_a_cache_path_is_a_target(plain):
    folder, config = plain
    before = array_times(folder)
    output = snakemake(folder, config, FIT, "--forcerun", "fit")
    renewed = {path.parts[-6] for path, time in array_times(folder).items() if before[path] != time}
    assert (renewed, rules_run(output)) == ({"fits"}, {"fit", "stored_file"})
    before = (folder / FIT).stat().st_mtime_ns
    snakemake(folder, config, FIT, "--force")
    assert (folder / FIT).stat().st_mtime_ns > before
    shutil.rmtree((folder / FIT).parent)
    snakemake(folder, config, os.path.dirname(FIT))
    assert (folder / FIT).exists()
    message = only_error(snakemake(folder, config, FIT.replace("s02", "s09"), check=False))
    assert message.startswith("the config does not ask for results/cache/fits/s09")


@pytest.mark.parametrize("output", ["words.tsv/results", "/proc/results"])
def test_an_output_that_cannot_be_written_is_named(plain, output):
    folder, config = plain
    message = only_error(snakemake(folder, config | {"output": output}, check=False))
    assert message.startswith(output)
    assert "cannot be used" in message
