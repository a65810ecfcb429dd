"""The small study with a model from a hub: prefetched, then on a real Slurm without a network."""

import copy
import json
import os
import re
import shutil
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pandas as pd
import pytest

import mock_hub
from mock_hub import NAME, hub_serving
from small_study import (
    DESCRIPTION,
    ROOT,
    SCORES,
    can_unshare,
    only_error,
    planned_jobs,
    read_table,
    require,
    snakemake,
    write_study,
)
from tasks import stale_tasks

EMBEDDINGS = "results/cache/embeddings/tiny/learned/context-3"
FIT = "results/cache/fits/01/tiny/learned/context-3"
# A test's Slurm keeps no accounts, and can be asked often.
SLURM = [
    *("--profile", ROOT / "profiles" / "slurm", "--slurm-no-account"),
    *("--slurm-status-command", "squeue", "--slurm-init-seconds-before-status-checks", "3"),
    *("--seconds-between-status-checks", "3"),
]


@pytest.fixture(scope="module")
def prefetched(tmp_path_factory, tiny_bert):
    folder = tmp_path_factory.mktemp("prefetched") / "study"
    config = write_study(folder, NAME)
    with hub_serving(tiny_bert, folder.parent / "hub") as requests:
        snakemake(folder, config, "prefetch")
        yield SimpleNamespace(folder=folder, config=config, requests=requests)


@pytest.fixture(scope="module")
def on_slurm(prefetched, finished, tmp_path_factory):
    """Two runs, each on a Slurm of its own. They mostly wait, so they do it side by side."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    is_installed = all(shutil.which(tool, path=path) for tool in ("slurmd", "munged", "ip"))
    require(is_installed and can_unshare(), "needs Slurm, and root; see docs/development.md")

    def run(parent, source, config, *arguments, check):
        folder = shutil.copytree(source, parent / "study")
        under = [ROOT / "tests" / "one_node_slurm", parent / "slurm"]
        output = snakemake(folder, config, *arguments, *SLURM, under=under, check=check)
        lines = (parent / "slurm/jobs.txt").read_text().splitlines()
        return folder, output, [dict(re.findall(r"(\w+)=(\S*)", line)) for line in lines]

    first, second = (tmp_path_factory.mktemp("slurm") for _ in range(2))
    cuda = [finished[1] | {"device": "cuda"}, FIT, "--force", "--retries", "1"]
    with ThreadPoolExecutor() as pool:
        return SimpleNamespace(
            whole=pool.submit(run, first, prefetched.folder, prefetched.config, SCORES, check=True),
            cuda=pool.submit(run, second, finished[0], *cuda, check=False),
        )


def test_after_prefetch_embedding_asks_the_hub_nothing(prefetched, tmp_path):
    assert any(path.endswith("model.safetensors") for path in prefetched.requests)
    assert not (prefetched.folder / EMBEDDINGS).exists()
    prefetched.requests.clear()
    snakemake(shutil.copytree(prefetched.folder, tmp_path / "copy"), prefetched.config, EMBEDDINGS)
    assert prefetched.requests == []


def test_a_second_prefetch_looks_again(prefetched):
    assert planned_jobs(prefetched.folder, prefetched.config, "prefetch")["prefetch_model"] == 1


def test_a_model_stays_at_its_commit_until_the_latest_is_asked_for(
    prefetched, tmp_path, monkeypatch
):
    folder = shutil.copytree(prefetched.folder, tmp_path / "copy")
    monkeypatch.setattr(mock_hub, "COMMIT", "b" * 40)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
    for arguments, commit in ((["--force"], "a"), (["--forcerun", "describe_model"], "b")):
        snakemake(folder, prefetched.config, DESCRIPTION, *arguments)
        assert json.loads((folder / DESCRIPTION).read_text())["revision"] == commit * 40


@pytest.mark.slow
def test_slurm_gives_the_local_results_without_a_network(on_slurm, prefetched, finished):
    folder, output, jobs = on_slurm.whole.result()
    for name in ("scores", "group", "penalties", "quality"):
        here, there = (read_table(each / "results", name) for each in (finished[0], folder))
        pd.testing.assert_frame_equal(there, here, atol=1e-5, rtol=0)
    assert output.count("warning: data/02.npy") == 1

    assert {job["JobState"] for job in jobs} == {"COMPLETED"}
    assert not [job for job in jobs if "gpu" in job.get("TresPerJob", "")]
    submitted = Counter(job["Comment"].split("_")[1] for job in jobs)
    assert (submitted["fit"], submitted["embed"], submitted["words"]) == (2, 1, 0)
    assert not planned_jobs(folder, prefetched.config, SCORES)


@pytest.mark.slow
def test_another_revision_of_a_hub_model_redoes_all_that_depends_on_it(on_slurm, prefetched):
    config = copy.deepcopy(prefetched.config)
    config["models"]["tiny"]["revision"] = "v2"
    stale = stale_tasks(on_slurm.whole.result()[0], config, SCORES)
    rules = ("prepare", "describe_model", "embed", "design", "fit", "score", "tables")
    assert [stale[rule] for rule in rules] == [0, 1, 1, 1, 2, 2, 1]


@pytest.mark.slow
def test_cuda_asks_slurm_for_a_gpu_and_a_retry_for_twice_as_much(on_slurm):
    """The job fails, since it is shown no real GPU."""
    _, output, (first, second) = on_slurm.cuda.result()
    assert only_error(output).startswith("device: cuda was asked for")
    assert first["TresPerJob"] == second["TresPerJob"]
    assert re.fullmatch("gres.gpu.1", first["TresPerJob"])
    assert int(second["MinMemoryNode"][:-1]) == 2 * int(first["MinMemoryNode"][:-1])
    assert (first["TimeLimit"], second["TimeLimit"]) == ("00:11:00", "00:22:00")
