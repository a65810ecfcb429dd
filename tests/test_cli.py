"""The command's own work. tests/workflow/test_command.py lets it start Snakemake."""

import io
import os
import re
import shutil
import sys
from itertools import count, islice
from types import SimpleNamespace

import numpy as np
import pytest
import snakemake.cli
import yaml
from humanfriendly import format_size

from brainalign import open_results
from brainalign.cli.bar import Bar
from brainalign.cli.forecast import Forecast, Work
from brainalign.cli.init import examples
from brainalign.cli.main import main
from brainalign.core import progress
from brainalign.workflow.output_lock import lock_output
from brainalign.workflow.plan import plan_study
from small_study import ROOT, SCORES, tables, write_study
from tasks import captured_log, run_tasks


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs it in an empty folder without conda, and returns what Snakemake would be told."""
    monkeypatch.chdir(tmp_path)
    for name, folder in {"PATH": "bin", "BRAINALIGN_ENVS": "envs", "XDG_CONFIG_HOME": ""}.items():
        monkeypatch.setenv(name, str(tmp_path / folder))
    for name in [
        "CONDA_CHANNEL_PRIORITY",
        "PYTHONNOUSERSITE",
        "CONDA_OVERRIDE_CUDA",
        "CUDA_VISIBLE_DEVICES",
    ]:
        monkeypatch.setenv(name, "")  # so that they are restored
        monkeypatch.delenv(name)
    started = []
    monkeypatch.setattr(snakemake.cli, "main", started.append)

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["brainalign", *arguments])
        main()
        return snakemake.cli.get_argument_parser().parse_args(started.pop()) if started else None

    return run


@pytest.mark.parametrize("name", examples())
def test_init_writes_each_example_with_its_comments(command, tmp_path, name):
    command("init", "--example", name)
    text = (tmp_path / "config.yaml").read_text()
    assert text == examples()[name].read_text()
    assert text.startswith("# ")


def test_init_overwrites_nothing(command, tmp_path):
    (tmp_path / "config.yaml").write_text("mine")
    with pytest.raises(SystemExit, match=r"error: config\.yaml exists"):
        command("init")
    assert (tmp_path / "config.yaml").read_text() == "mine"


@pytest.mark.parametrize(
    "arguments",
    [
        "check study.yaml --cores 3",
        "check --cores 3 study.yaml",
        "check --configfile study.yaml -c3",
        "run study.yaml -c 3 -- check",
        "check -c 3 --resources gpu=1 study.yaml",
    ],
)
def test_the_config_can_stand_anywhere_and_the_users_arguments_win(command, arguments):
    command("init", "study.yaml")
    given = command(*arguments.split())
    assert (given.targets, given.cores) == (["check"], 3)
    assert [path.name for path in given.configfile] == ["study.yaml"]
    assert given.workflow_profile == str(ROOT / "profiles/no-conda")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --bogus", "^error: unrecognized arguments: --bogus"),
        ("run --resources gpu", "^error: .*`snakemake --help`"),
        ("run a.yaml --configfile b.yaml", "Name the config once"),
    ],
)
def test_a_faulty_argument_gets_one_line(command, arguments, message):
    with pytest.raises(SystemExit, match=message):
        command(*arguments.split())


def test_a_profile_is_the_bundled_one_unless_the_user_has_one_of_that_name(command, tmp_path):
    given = command("run", "--profile", "slurm", "--profile=gpu")
    assert given.profile == [str(ROOT / "profiles" / name) for name in ("slurm", "gpu")]
    assert given.cores is None
    (tmp_path / "snakemake/gpu").mkdir(parents=True)
    (tmp_path / "snakemake/gpu/config.yaml").touch()
    assert command("run", "--profile", "gpu").profile == ["gpu"]


@pytest.mark.parametrize("times", [0, 1, 2])
def test_only_a_second_verbose_asks_for_snakemakes_debugging_output(command, times):
    assert command("run", *["--verbose"] * times).verbose == (times == 2)


def add_tool(folder, name, script):
    (folder / "bin").mkdir(exist_ok=True)
    (folder / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / "bin" / name).chmod(0o755)


def add_system_tools(folder):
    for name in ("cksum", "cut", "mkdir", "rm", "cp", "touch", "tail"):
        (folder / "bin" / name).symlink_to(shutil.which(name, path=os.defpath))


@pytest.mark.parametrize(("version", "is_replaced"), [("26.7.3", False), ("23.1.0", True)])
def test_conda_is_used_where_it_is_at_hand(command, tmp_path, capfd, version, is_replaced):
    add_tool(tmp_path, "conda", f'[ $1 = env ] && mkdir "$4"; echo conda {version}')
    add_system_tools(tmp_path)
    given = command("run")
    assert given.workflow_profile == str(ROOT / "profiles/default")
    assert given.conda_prefix == str(tmp_path / "envs/rules")
    own = re.match(rf"{tmp_path}/envs/snakemake-\d+/condabin:", os.environ["PATH"])
    assert bool(own) == is_replaced
    assert len(capfd.readouterr().err.splitlines()) == 1 + is_replaced
    assert command("run", "--no-conda").workflow_profile == str(ROOT / "profiles/no-conda")


def test_an_environment_that_cannot_be_built_says_why_and_is_tried_again(command, tmp_path, capfd):
    add_tool(tmp_path, "micromamba", 'mkdir "$3"; echo nothing provides python; exit 1')
    add_system_tools(tmp_path)
    for _ in range(2):
        with pytest.raises(SystemExit, match=r"^error: "):
            command("run")
        assert "nothing provides python\nerror: " in capfd.readouterr().err


@pytest.mark.parametrize("name", ["my envs", "it's", "(old)", "a[1]", "a$b"])
def test_a_store_that_would_need_quotes_is_refused(command, tmp_path, monkeypatch, capfd, name):
    add_tool(tmp_path, "conda", "echo conda 26.7.3")
    monkeypatch.setenv("BRAINALIGN_ENVS", name)
    with pytest.raises(SystemExit, match=r"^error: "):
        command("run")
    assert f"cannot run from {tmp_path / name}. Set BRAINALIGN_ENVS" in capfd.readouterr().err


@pytest.mark.parametrize(
    ("given", "place"), [("", ".cache/brainalign"), ("~/études", "études"), ("a-1.b", "a-1.b")]
)
def test_the_store_is_an_absolute_path(command, tmp_path, monkeypatch, given, place):
    add_tool(tmp_path, "conda", "echo conda 26.7.3")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("BRAINALIGN_ENVS", given)
    assert command("run").conda_prefix == str(tmp_path / place / "rules")


def test_a_machine_that_gains_a_gpu_gets_new_environments(command, tmp_path):
    add_tool(tmp_path, "conda", "echo conda 26.7.3")
    assert command("run").conda_prefix == str(tmp_path / "envs/rules")
    add_tool(tmp_path, "nvidia-smi", "echo GPU 0: a card")
    assert command("run").conda_prefix == str(tmp_path / "envs/rules-cuda")


def test_a_login_node_keeps_to_the_cuda_build_that_it_once_asked_for(command, tmp_path):
    add_tool(tmp_path, "conda", "echo conda 26.7.3")
    os.environ["CONDA_OVERRIDE_CUDA"] = "12.9"
    assert command("run", "prefetch").conda_prefix == str(tmp_path / "envs/rules-cuda")
    del os.environ["CONDA_OVERRIDE_CUDA"]
    assert command("run").conda_prefix == str(tmp_path / "envs/rules-cuda")
    assert os.environ["CONDA_OVERRIDE_CUDA"] == "12.9"
    os.environ["CONDA_OVERRIDE_CUDA"] = ""
    assert command("run").conda_prefix == str(tmp_path / "envs/rules")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "there is no config file study.yaml"),
        (b"", "study.yaml holds no keys"),
        (b"models:\n\tbert: {}\n", "study.yaml, line 2: this is not valid YAML"),
        (b"dataset:\n  kind: files\n  recordings: {subject}.npy\n", "line 3: .* with a brace"),
        ("models: {}".encode("utf-16"), "study.yaml is not plain text in UTF-8"),
    ],
)
def test_a_config_that_cannot_be_read_is_named(command, tmp_path, content, message):
    if content is not None:
        (tmp_path / "study.yaml").write_bytes(content)
    with pytest.raises(SystemExit, match=message):
        command("check", "study.yaml")


def test_the_time_left_follows_each_rules_real_speed_and_the_jobs_side_by_side():
    """Two at a time: fits take 30 s and not 10, and figures take their 5 s."""
    jobs = [Work("figure", 5)] * 2 + [Work("fit", 10)] * 6 + [Work("figure", 5)] * 4
    forecast = Forecast(dict(enumerate(jobs)), now=0)
    assert forecast.seconds_left(1) is None
    for pair, start, end in (((0, 1), 0, 5), ((2, 3), 5, 35), ((4, 5), 35, None)):
        for number in pair:
            forecast.start(number, start)
        for number in pair if end else ():
            forecast.finish(number, end)
    assert (forecast.stage, forecast.share_done) == ("fit", pytest.approx(30 / 90))
    assert forecast.seconds_left(45) == pytest.approx(20 + 30 + 2 * 5)


def test_a_long_job_tells_its_own_time_left(tmp_path, monkeypatch):
    monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=count(0, 100).__next__))
    with captured_log() as log:
        list(islice(progress.with_progress(range(10), "batches"), 2))
    (tmp_path / "log").write_text(log.getvalue().replace("info", "INFO"))
    forecast = Forecast({0: Work("words", 1), 1: Work("embed", 1, tmp_path / "log")}, now=0)
    forecast.start(0, 0)
    forecast.finish(0, 1)
    forecast.start(1, 1)
    assert forecast.seconds_left(101) == 900


def test_a_file_gets_a_few_plain_lines_however_many_jobs_there_are():
    bar = Bar(file := io.StringIO())
    for second in range(3000):
        bar.show(second / 3000, "fit", 3000 - second, second)
    assert len(lines := file.getvalue().splitlines()) == 10
    assert lines[5] == " 50%  fit, about 25 min left"


@pytest.fixture
def computed(tmp_path):
    """A study up to its tables, with what an earlier config and the user have left in its cache."""
    config = write_study(tmp_path, None)
    for name in ("earlier", "length"):
        config["models"] = {name: {"kind": "properties", "properties": ["length"]}}
        run_tasks(tmp_path, config, SCORES)
    (tmp_path / "config.yaml").write_text(yaml.safe_dump(config))
    cache = tmp_path / "results/cache"
    np.savez(cache / "designs/mine.npz", values=[1])
    (cache / "designs/notes.txt").write_text("mine")
    shutil.copytree(cache / "recordings", cache / "backup")
    (cache / "designs/linked").symlink_to(cache / "backup")
    return config


def files(folder):
    found = (path for path in folder.rglob("*") if path.is_file() and path.name != "claim")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


def test_clean_frees_what_it_announces_and_a_run_restores_it(command, computed, tmp_path, capsys):
    before, tables_before = files(results := tmp_path / "results"), tables(results)
    command("clean", "--dry-run")
    with pytest.raises(SystemExit, match=r"error: nothing was removed.*--yes"):
        command("clean")
    assert files(results) == before

    command("clean", "--yes")
    after = files(results)
    assert after.items() <= before.items()
    gone = before.keys() - after.keys()
    assert all(name.startswith("cache/") for name in gone)
    kept = {name.split("/")[1] for name in after if name.startswith("cache/")}
    assert kept == {"backup", "designs", "models", "records", "scores", "warnings"}
    assert set(os.listdir(results / "cache/designs")) == {"mine.npz", "notes.txt", "linked"}
    size = format_size(sum(len(before[name]) for name in gone))
    assert capsys.readouterr().out.count(f"{size} of stored arrays can be freed") == 3
    scores = open_results(results).scores(subject="01", model="length", layer=0, context=1)
    assert np.isfinite(scores.r).all()

    assert run_tasks(tmp_path, computed, SCORES)["design"] == 1
    assert tables(results) == tables_before
    command("clean", "--yes", "--all")
    assert not (results / "cache/scores").exists()


def test_clean_asks_on_a_terminal_and_keeps_the_last_copy_of_lost_data(
    command, computed, tmp_path, monkeypatch, capsys
):
    shutil.rmtree(tmp_path / "data")
    cache = tmp_path / "results/cache"
    for answer in ("", "y"):
        monkeypatch.setattr(sys, "stdin", typed := io.StringIO(f"{answer}\n"))
        typed.isatty = lambda: True
        command("clean")
        assert (cache / "alignments").exists() == (not answer)
    assert "Not all can be computed again" in capsys.readouterr().err
    assert (cache / "recordings/01.npz").exists()
    command("clean", "--yes", "--all")
    assert not (cache / "recordings").exists()


def test_clean_is_refused_while_a_run_holds_the_output(command, computed, tmp_path):
    before = files(tmp_path / "results")
    lock_output(plan_study(computed))
    with pytest.raises(SystemExit, match="error: a run is writing to results"):
        command("clean", "--yes")
    assert files(tmp_path / "results") == before


def test_clean_before_any_run_creates_nothing(command, tmp_path, capsys):
    command("clean")
    assert "nothing to free" in capsys.readouterr().out
    assert not list(tmp_path.iterdir())
