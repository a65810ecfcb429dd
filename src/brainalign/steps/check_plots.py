"""Draw each subject's words against the samples, and write the table and the voxels behind it."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from brainalign.prepare.layout import Layout
from brainalign.prepare.recording import kept_channels
from brainalign.report.coverage import words_against_samples
from brainalign.report.maps import write_map
from brainalign.report.style import dataset_title, save_figure
from brainalign.report.tsv import write_tsv
from brainalign.storage import load_arrays


def run(
    *,
    words: Path,
    recordings: Sequence[Path],
    layouts: Sequence[Path],
    alignments: Sequence[Path],
    folder: Path,
    subjects: Sequence[str],
    dataset: str,
) -> None:
    texts = load_arrays(words, without=["cells"])["words"]
    folder.mkdir(parents=True, exist_ok=True)
    for subject, *paths in zip(subjects, recordings, layouts, alignments, strict=True):
        brain, aligned = load_arrays(paths[0], without=["data"]), load_arrays(paths[2])
        layout, is_covered = Layout.load(paths[1]), aligned["is_covered"]
        is_covered[is_covered] = brain.get("is_present", True)
        table = pd.DataFrame(
            {
                "word": texts[aligned["rows"]],
                "onset": aligned["onsets"],
                "interpolated": aligned["is_interpolated"].astype(int),
                "sample": aligned["samples"],
                "covered": is_covered.astype(int),
                "dataset": dataset,
            }
        )
        write_tsv(table, folder / f"{subject}.tsv")
        title = f"{dataset_title(dataset, 'Words against samples')}: {subject}"
        save_figure(words_against_samples(table, layout.timeline, title), folder / f"{subject}.png")
        if layout.voxels is not None:
            is_kept = kept_channels(paths[0])
            write_map(is_kept, 0, layout, folder / f"{subject}_mask", dataset, "voxels analysed")
