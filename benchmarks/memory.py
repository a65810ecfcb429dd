"""Each job's peak memory against what it declares, in SIMULATED studies that are large in memory.

It fails if a job takes more than it declares, since a cluster would have killed that job.
Arguments choose among the studies, as in `python benchmarks/memory.py epochs`.
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import mne
import nibabel as nib
import numpy as np
import pandas as pd
import soundfile
import transformers
import yaml

from workflow import snakemake, usage

Config = dict[str, Any]

RNG = np.random.default_rng(0)
VOCABULARY = ["".join(RNG.choice(list("abcdefgh"), 2 + n % 8)) for n in range(300)]
LENGTH = {"kind": "properties", "properties": ["length"]}
# Fewer of these cost less time, and hardly less memory.
BRIEF = {"folds": 2, "inner_folds": 3, "components": 10}
FEW_SHIFTS = {"shifts": 20}


def write_words(path: Path, n_words: int, seconds: float) -> None:
    onsets = np.linspace(2, seconds - 2, n_words) + RNG.uniform(0, 0.1, n_words)
    words = pd.DataFrame({"word": RNG.choice(VOCABULARY, n_words), "onset": onsets})
    words.to_csv(path, sep="\t", index=False)


def write_eeg(path: Path, seconds: int, rate: int, precision: str) -> None:
    montage = mne.channels.make_standard_montage("biosemi128")
    info = mne.create_info(montage.ch_names, rate, "eeg").set_montage(montage)
    values = RNG.integers(-1000, 1000, (128, seconds * rate), np.int16)
    mne.io.RawArray(values, info).save(path, fmt=precision)


def save_network(folder: Path, width: int) -> None:
    """BERT's 12 layers of 12 heads, with random weights."""
    tokens = dict.fromkeys(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *VOCABULARY])
    tokenizer = transformers.BertTokenizer(vocab={own: n for n, own in enumerate(tokens)})
    size = {"hidden_size": width, "intermediate_size": width, "vocab_size": len(tokens)}
    transformers.BertForMaskedLM(transformers.BertConfig(**size)).save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def fmri(folder: Path) -> Config:
    """2 subjects of 1,200 volumes and 103,823 voxels, with the analyses of a whole brain"""
    side, affine = 47, np.diag([2.0, 2, 2, 1])
    write_words(folder / "words.tsv", 5000, 2400)
    np.save(folder / "vectors.npy", RNG.standard_normal((5000, 768), np.float32))
    nib.Nifti1Image(np.ones(3 * [side], np.uint8), affine).to_filename(folder / "mask.nii")
    for subject in ("01", "02"):
        image = nib.Nifti1Image(RNG.integers(900, 1100, (*3 * [side], 1200), np.int16), affine)
        image.header.set_zooms((2, 2, 2, 2))
        image.to_filename(folder / f"sub-{subject}.nii")
    files = {"words": "words.tsv", "recordings": "sub-{subject}.nii", "mask": "mask.nii"}
    return {
        "dataset": {"kind": "files", "tr": 2, **files},
        "models": {"model": {"kind": "imported", "source": "vectors.npy"}, "length": LENGTH},
        "encoding": BRIEF,
        "significance": FEW_SHIFTS,
        "controls": {"features": ["rate"], "for": ["model"]},
        "shared": {"both": ["model", "length"]},
        "noise_ceiling": True,
        "rsa": {"models": ["model"]},
    }


def epochs(folder: Path) -> Config:
    """EEG of 128 channels, in windows of 4 s around 5,000 words"""
    write_words(folder / "words.tsv", 5000, 1800)
    write_eeg(folder / "01_raw.fif", 1800, 100, "single")
    files = {"words": "words.tsv", "recordings": "{subject}_raw.fif"}
    return {
        "dataset": {"kind": "eeg", "window": [-2, 2], **files},
        "models": {"length": LENGTH},
        "encoding": BRIEF,
        "significance": FEW_SHIFTS,
        "controls": {"features": ["position"], "for": ["length"]},
    }


def continuous(folder: Path) -> Config:
    """An hour of continuous EEG of 128 channels at 256 Hz, with its sound"""
    write_words(folder / "words.tsv", 10_000, 3600)
    write_eeg(folder / "01_raw.fif", 3600, 256, "short")
    soundfile.write(folder / "story.wav", RNG.integers(-999, 999, 3600 * 8000, np.int16), 8000)
    files = {"words": "words.tsv", "recordings": "{subject}_raw.fif", "audio": "story.wav"}
    return {
        "dataset": {"kind": "eeg", "continuous": True, **files},
        "models": {"envelope": {"kind": "acoustic"}},
        "encoding": BRIEF,
        "significance": FEW_SHIFTS,
    }


def heads(folder: Path) -> Config:
    """The search among 144 heads in 40,000 words of 20 stories, whose vectors take 4.8 GB"""
    save_network(folder / "network", 192)
    for story in range(20):
        write_words(folder / f"{story}.tsv", 2000, 600)
        np.save(folder / f"01_{story}.npy", RNG.standard_normal((300, 200), np.float32))
    files = {"words": "{run}.tsv", "recordings": "{subject}_{run}.npy"}
    return {
        "dataset": {"kind": "files", "tr": 2, **files},
        "models": {"model": {"source": "network", "contexts": [1]}},
        "encoding": {"test_runs": ["0", "1"], "inner_folds": 3, "components": 10},
        "significance": FEW_SHIFTS,
        "learning_curve": {"runs": [2]},
        "heads": {"random_sets": 0},
    }


STUDIES = {own.__name__: own for own in (fmri, epochs, continuous, heads)}


def main() -> None:
    mne.set_log_level("error")
    too_large = []
    for name in sys.argv[1:] or STUDIES:
        with tempfile.TemporaryDirectory() as path:
            config = STUDIES[name](folder := Path(path)) | {"device": "cpu"}
            (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
            snakemake(folder, "--configfile", "study.yaml", "--resources", "mem_mb=10000")
            jobs = usage(folder).eval("share = peak_mb / mem_mb")
        fullest = jobs.sort_values("share", ascending=False).drop_duplicates("rule")
        print(
            f"Simulated: {STUDIES[name].__doc__}. {len(jobs)} jobs, and each rule's fullest:\n"
            + fullest[["rule", "peak_mb", "mem_mb", "share", "cpu_seconds"]].to_string(
                index=False, float_format="%.2f"
            ),
            flush=True,
        )
        too_large += [f"{rule} in {name}" for rule in fullest.query("share > 1")["rule"]]
    if too_large:
        sys.exit(f"These took more memory than they declare: {', '.join(too_large)}.")


if __name__ == "__main__":
    main()
