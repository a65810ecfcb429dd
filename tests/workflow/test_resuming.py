"""After a kill, a full disk or a broken file, the same command ends as a clean run does."""

import os
import shutil
import signal
import subprocess
import time

import numpy as np
import pytest
import torch

from brainalign.core.errors import InputError
from small_study import (
    SCORES,
    can_unshare,
    config_arguments,
    only_error,
    planned_jobs,
    require,
    snakemake,
    snakemake_command,
    tables,
)
from tasks import run_tasks, stale_tasks

FITS = "results/cache/fits/01/tiny/learned/context-3"
# Runs its arguments on a copy of the current folder, on a disk with $1 kB to spare.
SMALL_DISK = """
spare=$1 study=$PWD; shift
mkdir ../disk && mount -t tmpfs -o size=32m tmpfs ../disk && cp -a . ../disk/study || exit
cd ../disk/study
head -c $(($(df -k --output=avail . | tail -1) - spare))K /dev/zero >../ballast
"$@"; status=$?
rm -r "$study" && cp -a . "$study"
exit $status
"""


@pytest.fixture
def unfitted(study):
    for stage in ("fits", "scores", "significance"):
        shutil.rmtree(study[0] / "results/cache" / stage)
    (study[0] / SCORES).unlink()
    return study


def test_a_killed_run_resumes_but_a_living_one_keeps_its_lock(unfitted, finished):
    folder, config = unfitted
    command = [*snakemake_command(), SCORES, *config_arguments(folder, config)]
    run = subprocess.Popen(command, cwd=folder, start_new_session=True, stderr=subprocess.DEVNULL)
    try:
        while not any((folder / FITS).glob("*.npz")):
            assert run.poll() is None
            time.sleep(0.002)
        os.killpg(run.pid, signal.SIGSTOP)
        refusal = only_error(snakemake(folder, config, SCORES, check=False))
        assert "another run is writing to results" in refusal
    finally:
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
    next((folder / FITS).glob("*.npz")).write_bytes(b"PK")  # as if killed within a write
    shutil.rmtree(folder / ".snakemake/incomplete")  # as a cluster job that outlives its run does
    (folder / ".snakemake/incomplete").mkdir()

    output = snakemake(folder, config, SCORES)
    assert "its lock is lifted" in output
    assert "rule embed:" not in output
    assert tables(folder / "results") == tables(finished[0] / "results")


@pytest.mark.full_size
def test_a_full_disk_is_one_error_and_the_run_resumes(unfitted, finished):
    require(can_unshare(), "needs root, to mount a small disk")
    folder, config = unfitted
    for spare, reaches_a_job in [("0", False), ("120", True)]:
        under = ["unshare", "--mount", "bash", "-c", SMALL_DISK, "bash", spare]
        output = snakemake(folder, config, SCORES, under=under, check=False)
        assert only_error(output).startswith("The disk is full (No space left on device).")
        assert ("rule fit:" in output) == reaches_a_job
        (folder.parent / "disk").rmdir()
    assert "rule embed:" not in snakemake(folder, config, SCORES)
    assert tables(folder / "results") == tables(finished[0] / "results")
    assert not planned_jobs(folder, config, SCORES)


def test_a_job_that_failed_under_new_settings_leaves_no_old_result_current(study, monkeypatch):
    folder, config = study
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    config["encoding"]["penalties"] = [1e9]
    with pytest.raises(InputError, match="cuda was asked for"):
        run_tasks(folder, config | {"device": "cuda"}, FITS)
    stale = stale_tasks(folder, config, SCORES)
    assert (stale["fit"], stale["score"]) == (2, 2)


def test_one_subjects_broken_file_costs_the_others_nothing(study, finished):
    folder, config = study
    for stage in ("fits", "scores", "significance"):
        shutil.rmtree(folder / "results/cache" / stage / "01")
    (folder / SCORES).unlink()
    recording = folder / "data/02.npy"
    whole = recording.read_bytes()
    np.save(recording, np.full_like(np.load(recording), np.nan))
    output = snakemake(folder, config, SCORES, "--keep-going", check=False)
    assert "data/02.npy" in only_error(output)
    assert not (folder / SCORES).exists()

    recording.write_bytes(whole)
    assert run_tasks(folder, config, SCORES) == {"prepare": 1, "time_shift_tables": 1, "tables": 1}
    assert tables(folder / "results") == tables(finished[0] / "results")
