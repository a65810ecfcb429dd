"""A simulated study in a user's own files, small enough to run in seconds."""

import os
import re
import shutil
import subprocess
import sys
import threading
from collections import Counter
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

ROOT = Path(__file__).parents[1]
USER_PATH = os.environ.get("BRAINALIGN_USER_PATH", os.environ["PATH"])
HAS_CONDA = any(shutil.which(tool, path=USER_PATH) for tool in ("micromamba", "mamba", "conda"))
VOCABULARY = ["the", "a", "river", "bell", "rope", "wheel", "boat", "walk", "turn", "ring", "cold"]
SCORES = "results/tables/scores.tsv"  # a target that spares a test the figures
DESCRIPTION = "results/cache/models/tiny/description.json"
TR, RUNS = 1.5, [90, 110]
# A flipped x axis and unequal voxel sizes, so that a map in the wrong order would show.
AFFINE = np.array([[-3.0, 0, 0, 30], [0, 4, 0, -20], [0, 0, 3, 6], [0, 0, 0, 1]])
INSIDE = np.ones((8, 4, 3), bool)
INSIDE[0, 0] = INSIDE[5, 2, 1] = False
PLANTED = np.argwhere(INSIDE)[:, 0] < 3
CONSTANT_CHANNEL, NAN_CHANNEL = 50, 70


def write_study(folder, model):
    """Write the files and return the config. Planted voxels follow words two samples late."""
    rng = np.random.default_rng(0)
    (folder / "data").mkdir(parents=True)
    onsets = np.sort(rng.uniform(0, sum(RUNS) * TR, 700)).round(2)
    kinds = rng.integers(len(VOCABULARY), size=len(onsets))
    words = pd.DataFrame({"word": np.array(VOCABULARY)[kinds], "onset": onsets})
    words.to_csv(folder / "story.tsv", sep="\t", index=False)
    nib.Nifti1Image(INSIDE.astype(np.uint8), AFFINE).to_filename(folder / "mask.nii.gz")
    for subject in ("01", "02"):
        tuning = rng.standard_normal((len(VOCABULARY), len(PLANTED))) * PLANTED
        signal = np.zeros((sum(RUNS), len(PLANTED)))
        np.add.at(signal, (onsets // TR).astype(int), tuning[kinds] - tuning.mean(0))
        recording = 100 + np.roll(signal, 2, axis=0) + rng.standard_normal(signal.shape)
        if subject == "02":
            recording[:, CONSTANT_CHANNEL] = 0.1
            recording[17, NAN_CHANNEL] = np.nan
        np.save(folder / "data" / f"{subject}.npy", recording)
    return {
        "dataset": {
            "kind": "files",
            "words": "story.tsv",
            "recordings": "data/{subject}.npy",
            "tr": TR,
            "runs": RUNS,
            "mask": "mask.nii.gz",
            "high_pass": None,
            "trim": [0, 0],
        },
        "models": {"tiny": {"source": str(model), "layers": [0, 2], "contexts": [3]}},
        # The plain method, which tests can compute for themselves. test_defaults.py has the rest.
        "encoding": {"components": 6, "standardise": False, "delays": [1, 2, 3, 4]},
        "controls": [],
        "scoring": {"set_size": 10, "trials": 200, "radius": 4},
    }


def snakemake_command(root=ROOT):
    command = [sys.executable, "-m", "snakemake", "--snakefile", root / "Snakefile", "--cores", "2"]
    return [*command, "--workflow-profile", ROOT / "profiles" / "no-conda"]


def snakemake(folder, config, *arguments, check=True, under=(), root=ROOT):
    """Run the workflow in the tests' own environment, as the arguments of the command `under`."""
    command = [*under, *snakemake_command(root)]
    return _execute(command, folder, config, arguments, check, os.environ)


def run_script(folder, config, *arguments, check=True):
    """Run the workflow as a user does: through ./run, in the rules' own environments."""
    user = {**os.environ, "PATH": USER_PATH}
    return _execute([ROOT / "run"], folder, config, arguments, check, user)


def config_arguments(folder, config):
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    return ["--configfile", "study.yaml"]


def _execute(command, folder, config, arguments, check, environment):
    if config is not None:
        arguments = [*arguments, *config_arguments(folder, config)]
    result = subprocess.run(
        [*command, *arguments],
        cwd=folder,
        env=environment,
        text=True,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    assert (result.returncode == 0) == check, result.stdout
    return result.stdout


def planned_jobs(folder, config, *arguments, root=ROOT):
    """How many jobs of each rule a run would start."""
    output = snakemake(folder, config, *arguments, "--dry-run", root=root)
    return Counter(re.findall(r"^ *(?:local)?rule (\w+):$", output, re.MULTILINE))


def only_error(output):
    assert "Traceback" not in output
    (message,) = re.findall("^error: (.*)$", output, re.MULTILINE)
    return message


def read_table(output, name):
    return pd.read_csv(output / "tables" / f"{name}.tsv", sep="\t", dtype={"subject": str})


def tables(output):
    """The text of every table that the target SCORES writes."""
    names = ("words", "quality", "regions", "scores", "group", "penalties")
    return {name: (output / "tables" / f"{name}.tsv").read_text() for name in names}


def require(condition, reason):
    if not condition:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def can_unshare():
    return shutil.which("unshare") and subprocess.call(["unshare", "--mount", "true"]) == 0


@contextmanager
def serving(what):
    """The URL of a server on this machine, for a folder or a request handler."""
    handler = partial(SimpleHTTPRequestHandler, directory=what) if isinstance(what, Path) else what
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def lebel_config(folder):
    """The example, for a copy of its data in this folder."""
    config = yaml.safe_load((ROOT / "examples/lebel.yaml").read_text())
    return config | {"output": "results", "dataset": config["dataset"] | {"folder": str(folder)}}


def with_papers_settings(config):
    """Of a `files` data set at a TR of 2 s, as the changelog gives them."""
    return config | {
        "dataset": config["dataset"] | {"high_pass": None, "trim": [0, 0]},
        "encoding": {"components": 10, "standardise": False} | config["encoding"],
        "controls": [],
    }
