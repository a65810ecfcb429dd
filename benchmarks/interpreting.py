"""The memory of ranking 100,000 phrases, and of identification among 95,000 SIMULATED voxels."""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from timing import data_folder
from workflow import snakemake, usage

N_PHRASES, N_VOXELS = 100_000, 95_000
STORIES = ["tetris", "metsmagic", "inamoment", "sweetaspie", "golfclubbing", "wheretheressmoke"]


def main() -> None:
    data, rng = data_folder("lebel"), np.random.default_rng(0)
    files = {"words": f"{data}/words/{{run}}.tsv", "recordings": "{subject}/{run}.npy"}
    network = {"source": "distilbert/distilgpt2", "layers": [1], "contexts": ["full"]}
    config: dict[str, Any] = {
        "dataset": {"kind": "files", **files, "tr": 2, "start_time": 2, "run_names": STORIES},
        "models": {"gpt2": network},
        "encoding": {"test_runs": STORIES[-1:], "inner_folds": 5, "components": 30},
        "identification": True,
        "explanations": {"phrases": "phrases.txt", "channels": [0]},
    }
    with tempfile.TemporaryDirectory() as name:
        (subject := Path(name, "noisy")).mkdir()
        for story in STORIES:  # A real listener's 200 components, among voxels of noise
            real = np.load(data / f"UTS03/{story}.npy")
            noise = rng.standard_normal((len(real), N_VOXELS - real.shape[1]), np.float32)
            np.save(subject / story, np.hstack([real, noise]))
        words = [row.split()[0] for row in (data / "words/tetris.tsv").read_text().splitlines()]
        phrases = (" ".join(rng.choice(words, 5)) for _ in range(N_PHRASES))
        Path(name, "phrases.txt").write_text("\n".join(phrases))
        Path(name, "study.yaml").write_text(yaml.safe_dump(config))
        tables = [f"results/tables/{table}.tsv" for table in ("identification", "explanations")]
        snakemake(Path(name), *tables, "--configfile", "study.yaml")
        jobs = usage(Path(name)).query("rule in ['identification', 'explanation_ranking']")
        print(jobs[["rule", "cpu_seconds", "peak_mb", "mem_mb"]].to_string(index=False))
        print(Path(name, tables[0]).read_text())


if __name__ == "__main__":
    main()
