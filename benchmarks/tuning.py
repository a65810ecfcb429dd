"""One tuning of distilgpt2: its time on LeBel's stories, and its memory for 95,000 voxels."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from timing import data_folder
from workflow import ROOT, snakemake, usage

N_VOXELS = 95_000


def tuning(config: dict[str, Any], folder: Path) -> str:
    (folder / "study.yaml").write_text(yaml.safe_dump(config))
    snakemake(folder, "results/adapters/tuned", "--configfile", "study.yaml")
    job = usage(folder).set_index("rule").loc["tune"]
    return (
        f"{job['seconds']:.0f} s on {job['threads']} threads, {job['cpu_seconds']:.0f} s of "
        f"processor time, {job['peak_mb'] / 1000:.1f} GB of {job['mem_mb'] / 1000:.1f} declared"
    )


def main() -> None:
    data, text = data_folder("lebel"), (ROOT / "examples/tuning.yaml").read_text()
    example = yaml.safe_load(text)
    example["dataset"]["folder"] = str(data)
    config = {section: example[section] for section in ("dataset", "models", "encoding")}
    config["models"]["tuned"] |= {"controls": [], "validation": 0}
    with tempfile.TemporaryDirectory() as name:
        print(f"40 stories, 2 epochs: {tuning(config, Path(name))}", flush=True)

    stories = config["dataset"]["run_names"][:10] + config["encoding"]["test_runs"]
    files = {"words": f"{data}/words/{{run}}.tsv", "recordings": "{subject}/{run}.npy"}
    config["dataset"] = {"kind": "files", **files, "tr": 2, "start_time": 2, "run_names": stories}
    config["models"]["tuned"]["epochs"] = 1
    with tempfile.TemporaryDirectory() as name:
        (folder := Path(name, "UTS02")).mkdir()
        for seed, story in enumerate(stories):
            shape = len(np.load(data / f"UTS02/{story}.npy")), N_VOXELS
            np.save(folder / story, np.random.default_rng(seed).standard_normal(shape, np.float32))
        print(f"10 stories, 1 epoch, {N_VOXELS} SIMULATED voxels: {tuning(config, Path(name))}")


if __name__ == "__main__":
    main()
