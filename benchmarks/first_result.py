"""The processor time of two whole studies through Snakemake, beside that of an earlier commit."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import yaml

from timing import THREADS, data_folder

ROOT = Path(__file__).parents[1]
EARLIER = os.environ.get("BRAINALIGN_EARLIER", "665940a")


def pieman(_: Path) -> dict[str, Any]:
    """68 listeners in 268 parcels, and two feature sets."""
    data = data_folder("pieman")
    dataset = {
        "kind": "files",
        "words": f"{data}/align.csv",
        "recordings": f"{data}/parcels/{{subject}}.npy",
        "labels": f"{data}/shen_2mm_268_parcellation.nii.gz",
        "space": "MNI",
        "tr": 1.5,
        "start_time": 0,
        "trim": [20, 15],
    }
    network = {"source": "distilbert/distilgpt2", "layers": [4], "contexts": [10]}
    models = {"rate": {"kind": "properties", "properties": ["rate"]}, "gpt2": network}
    return {"dataset": dataset, "models": models}


def demonstration(checkout: Path) -> dict[str, Any]:
    """SIMULATED. Each commit runs its own."""
    return dict(yaml.safe_load((checkout / "config.yaml").read_text()))


def processor_seconds(checkout: Path, config: dict[str, Any], folder: Path) -> float:
    folder.mkdir()
    (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = [sys.executable, "-m", "snakemake", "--snakefile", checkout / "Snakefile"]
    command += ["--cores", str(THREADS), "--configfile", "study.yaml"]
    command += ["--workflow-profile", checkout / "profiles/no-conda"]
    variables = os.environ | {"PYTHONPATH": str(checkout / "src")}
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    run = subprocess.run(command, cwd=folder, env=variables, capture_output=True, text=True)
    if run.returncode:
        sys.exit(run.stderr[-3000:])
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        (earlier := Path(name, "earlier")).mkdir()
        archive = subprocess.check_output(["git", "archive", EARLIER], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=earlier, check=True)
        for study in (pieman, demonstration):
            then, now = (
                processor_seconds(checkout, study(checkout), Path(name, f"{study.__name__}-{n}"))
                for n, checkout in enumerate([earlier, ROOT])
            )
            print(
                f"{study.__name__}: {now:.0f} s of processor time, {now / then:.0%} of the "
                f"{then:.0f} s at {EARLIER}",
                flush=True,
            )


if __name__ == "__main__":
    main()
