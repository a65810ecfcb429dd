"""What jobs ask of a machine, and what a cluster job does when it reads the Snakefile again."""

import os
import re
import socket
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from brainalign.models.huggingface import HuggingFace
from brainalign.models.networks.architecture import Architecture
from brainalign.models.networks.description import Description, is_fetched, record_fetched
from brainalign.study.sizes import embedding_needs
from brainalign.study.task import Needs, Task, call
from brainalign.workflow import runner
from brainalign.workflow.jobs import Job
from brainalign.workflow.machine import Resources
from brainalign.workflow.plan import plan_study
from plain_study import write_two_subjects
from small_study import ROOT, only_error, snakemake
from tasks import run_tasks, stale_tasks

FIT_JOBS = [f"results/cache/jobs/fit/{own}/tiny/learned/context-3.done" for own in ("01", "02")]
AS_JOB = [FIT_JOBS[0], "--force", "--mode", "remote", "--no-hooks", "--nolock"]


@pytest.fixture
def card(tmp_path, monkeypatch):
    """A driver's tool that lists one GPU."""
    tool = tmp_path / "nvidia-smi"
    tool.write_text("#!/bin/sh\necho 'GPU 0: Mock (UUID: GPU-0)'\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)


def machine(device, place="local", given=()):
    totals = {}
    workflow = SimpleNamespace(
        is_main_process=place != "job",
        non_local_exec=place == "login",
        remote_exec=place == "job",
        resource_settings=SimpleNamespace(resources=given),
        register_resource=totals.__setitem__,
    )
    return Resources(workflow, device), totals


def job_needing(needs):
    return Job("fit", [Task("fit", call("builtins:print"), {}, needs=needs)])


def described(revision, n_parameters=0):
    return Description("a/b", None, revision, Architecture("bert", n_parameters=n_parameters))


@pytest.mark.usefixtures("card")
@pytest.mark.parametrize(
    ("place", "visible", "expected"),
    [
        ("local", "0", [1, None, 1]),
        ("local", "", [None, None, None]),
        ("login", "0", [None, 0, 1]),
        ("job", "0", [None, 0, 1]),
    ],
)
def test_who_asks_for_a_gpu(monkeypatch, place, visible, expected):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    machines = [machine(device, place)[0] for device in ("auto", "cpu", "cuda")]
    assert [own.cards(job_needing(Needs(can_use_gpu=True))) for own in machines] == expected
    assert {own.cards(job_needing(Needs())) for own in machines} == {None}


@pytest.mark.parametrize(
    ("is_cluster", "resources", "device"),
    [
        (False, {}, "auto"),
        (False, {"gpu": 0}, "cpu"),
        (True, {}, "cpu"),
        (True, {"gpu": 1}, "auto"),
        (True, {"gpu_model": "a100"}, "auto"),
        (True, {"gres": "gpu:a100:1"}, "auto"),
        (True, {"gres": "scratch:10G"}, "cpu"),
    ],
)
def test_a_job_uses_a_nodes_card_only_if_it_has_asked_for_one(is_cluster, resources, device):
    params = SimpleNamespace(job={"is_cluster": is_cluster})
    assert runner._device(SimpleNamespace(params=params, resources=resources, config={})) == device


def test_a_gpu_model_alone_asks_slurm_for_one_such_card(tmp_path, monkeypatch):
    """Slurm's commands are mocks, which note their arguments and refuse the job."""
    config = write_two_subjects(tmp_path) | {"device": "auto"}
    run_tasks(tmp_path, config, "design", "prepare")
    (tools := tmp_path / "tools").mkdir()
    for name in ("sbatch", "sacct", "sacctmgr", "scancel", "scontrol", "sinfo", "squeue", "sshare"):
        (tools / name).write_text(f'#!/bin/sh\necho "$@" >> "$0.txt"\n[ {name} != sbatch ]\n')
        (tools / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tools}:{os.environ['PATH']}")
    slurm = ["--profile", ROOT / "profiles/slurm", "--slurm-no-account", "--retries", "0"]
    arguments = ["results/cache/fits/s01/length/learned/context-1", *slurm]
    arguments += ["--slurm-init-seconds-before-status-checks", "1"]
    snakemake(tmp_path, config, *arguments, "--set-resources", "fit:gpu_model=a100", check=False)
    assert re.findall(r"--(?:gpus|gres)\S*", (tools / "sbatch.txt").read_text()) == [
        "--gpus=a100:1"
    ]


@pytest.mark.usefixtures("card")
def test_the_users_total_of_gpu_jobs_stands():
    assert (machine("auto")[1], machine("auto", given={"gpu": 3})[1]) == ({"gpu": 1}, {})


@pytest.mark.parametrize("has_card", [True, False])
def test_fits_take_turns_only_where_there_is_a_gpu(study, request, monkeypatch, has_card):
    if has_card:
        request.getfixturevalue("card")
    else:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    # With --keep-going, each subject has a job of its own.
    output = snakemake(*study, *FIT_JOBS, "--keep-going", "--force", "--touch")
    assert re.findall(r"Execute (\d) jobs", output) == (["1", "1"] if has_card else ["2"])


def test_time_grows_with_the_input_and_the_attempt(study, monkeypatch):
    folder, config = study
    monkeypatch.chdir(folder)
    job = Job("design", [task for task in plan_study(config).tasks if task.rule == "design"])
    minutes = machine("cpu")[0].minutes
    assert minutes(job, 1) == 11
    os.truncate("results/cache/embeddings/tiny/learned/context-3/layer-0.npz", 590_000_000)
    # Two layers and four folds, at 20 MB a second and with a margin of four, need 16 minutes.
    assert [minutes(job, attempt) for attempt in (1, 3)] == [10 + 16, 4 * 26]


def test_time_grows_with_the_model_and_the_context(tmp_path):
    words, description = tmp_path / "words.npz", tmp_path / "description.json"
    np.savez(words, words=np.zeros(5000), vocabulary=np.zeros(900))
    described("a", n_parameters=7e9).save(description)
    needs = [embedding_needs(HuggingFace(source="a/b"), words, description, k) for k in (1, 9)]
    assert [own.measured_seconds() / 60 for own in needs] == pytest.approx([70, 350], rel=0.01)


def test_a_job_refuses_another_study_than_its_runs(study):
    folder, config = study
    (claim := folder / "results/cache/claim").write_text("the digest of another config")
    message = only_error(snakemake(folder, config, *AS_JOB, check=False))
    assert message.startswith("The config or the subjects changed")
    assert message in (folder / "results/logs/run.log").read_text()
    assert claim.read_text() == "the digest of another config"
    assert not stale_tasks(folder, config)


def test_a_lock_is_lifted_only_on_its_host_and_its_queued_jobs_then_refuse(tmp_path):
    def call(code, **variables):
        command = [sys.executable, "-c", f"from brainalign.workflow.lock import *; {code}"]
        environment = os.environ | {"PYTHONPATH": str(ROOT / "src"), **variables}
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True
        ).returncode

    def state_after(start, host):
        running.write_text(f"{host} old")
        assert call(start) == 0
        return ours.exists(), theirs.exists(), call("join_run()", BRAINALIGN_EPOCH="old") == 0

    ours, theirs, running = (
        tmp_path / ".snakemake" / name
        for name in ("locks/0.output.lock", "locks/1.output.lock", "brainalign/running")
    )
    for path, text in ((ours, "results/a\n"), (theirs, "other/results/a\n"), (running, "")):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
    assert state_after("start_run('results')", "elsewhere") == (True, True, True)
    assert state_after("start_run('results', is_unlocking=True)", "elsewhere")[2] is False
    assert state_after("start_run('results')", socket.gethostname()) == (False, True, False)


def test_prefetch_lists_what_the_study_uses(tmp_path, tiny_bert, monkeypatch):
    def fetched(config, rule):
        study = plan_study(config)
        (prefetch,) = (task for task in study.tasks if task.rule == "prefetch")
        tasks = (study.makers[str(path)] for path in prefetch.after)
        return [task.name for task in tasks if task.rule == rule]

    monkeypatch.chdir(tmp_path)
    models = {"own": {"source": str(tiny_bert)}, "hub": {"source": "a/b"}, "elmo": {"kind": "elmo"}}
    of_models = {"models": models, "agreement": {"model": "own", "conditions": ["vp_coord"]}}
    config = of_models | {"dataset": {"kind": "alice", "subjects": ["s18"]}}
    assert fetched(config, "prefetch_environment") == ["analysis", "lstm", "torch"]
    assert fetched(config, "prefetch_model") == ["hub", "elmo"]
    assert {name.partition("/")[0] for name in fetched(config, "download")} == {
        "dataset",
        "marvin_linzen",
    }
    assert fetched(of_models, "prefetch_model") == []


def test_a_model_counts_as_fetched_only_as_it_was_and_while_its_files_last(tmp_path):
    description, weights = tmp_path / "description.json", tmp_path / "weights"
    described("a").save(description)
    weights.touch()
    untrained = HuggingFace(source="a/b", untrained=True)
    assert not is_fetched(description, untrained)
    record_fetched(description, untrained, [weights])
    assert is_fetched(description, untrained)
    assert not is_fetched(description, replace(untrained, untrained=False))
    described("b").save(description)
    assert not is_fetched(description, untrained)
    record_fetched(description, untrained, [weights])
    weights.unlink()
    assert not is_fetched(description, untrained)
