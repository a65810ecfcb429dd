"""The report of a large study: 30 models and 100 subjects, all SIMULATED.

Give a folder as the argument to keep the study, and look at its report.
"""

import sys
import tempfile
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import yaml
from nilearn.datasets import load_mni152_gm_mask

from jobs import ROOT, snakemake

N_MODELS, N_SUBJECTS, N_LAYERS, N_SAMPLES, WIDTH = 30, 100, 2, 180, 4


def write_study(folder: Path) -> None:
    """One word in each sample. Later models and layers hold more of the planted features."""
    rng = np.random.default_rng(0)
    words = pd.DataFrame({"word": [f"w{n}" for n in range(N_SAMPLES)]})
    words.assign(onset=2 * words.index).to_csv(folder / "words.tsv", sep="\t", index=False)
    planted, models = rng.standard_normal((N_SAMPLES, WIDTH)), {}
    for model, layer in np.ndindex(N_MODELS, N_LAYERS):
        share = (model + 1) * (layer + 1) / N_MODELS
        vectors = share * planted + rng.standard_normal(planted.shape)
        np.save(folder / f"model{model}_{layer}.npy", vectors)
        models[f"model{model}"] = {"kind": "imported", "source": f"model{model}_{{layer}}.npy"}
    mask = load_mni152_gm_mask(resolution=16, threshold=0.3, n_iter=1)
    inside = np.asarray(mask.dataobj, np.uint8)
    nib.Nifti1Image(inside, mask.affine).to_filename(folder / "mask.nii")
    signal = np.roll(planted, 2, axis=0) @ rng.standard_normal((WIDTH, inside.sum()))
    signal[:, inside.sum() // 3 :] = 0
    (folder / "data").mkdir()
    for subject in range(N_SUBJECTS):
        np.save(folder / f"data/simulated-{subject}.npy", signal + rng.normal(0, 3, signal.shape))
    config = {
        "dataset": {"kind": "files", "words": "words.tsv", "recordings": "data/{subject}.npy"}
        | {"tr": 2, "mask": "mask.nii", "space": "MNI"},
        "models": models,
        "encoding": {"folds": 3, "delays": [2], "inner_folds": 3, "keep_fits": False},
        "scoring": {"trials": 50},
        "significance": {"time_shift": [{"model": f"model{N_MODELS - 1}", "layer": 1}]},
        "noise_ceiling": True,
    }
    (folder / "config.yaml").write_text(yaml.safe_dump(config, sort_keys=False))


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        (folder := Path(next(iter(sys.argv[1:]), temporary))).mkdir(exist_ok=True)
        write_study(folder)
        seconds, _, n_jobs = snakemake(ROOT, folder)
        size = (folder / "results/report.html").stat().st_size / 1e6
        print(f"{N_MODELS} models and {N_SUBJECTS} subjects: {n_jobs} jobs in {seconds:.0f} s")
        print(f"  report.html has {size:.1f} MB")


if __name__ == "__main__":
    main()
