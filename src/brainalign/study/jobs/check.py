"""What `brainalign check` shows."""

import json
import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.core.volume import Volume
from brainalign.io.maps import write_map
from brainalign.io.npz import load_arrays
from brainalign.io.stored_inputs import load_layout, load_without_data
from brainalign.io.tsv import read_tsv, write_tsv
from brainalign.study.arguments import Prepared

log = logging.getLogger(__name__)


def draw_coverage(
    *, group: Prepared, words: Path, alignments: Sequence[Path], folder: Path
) -> None:
    """Each subject's words against the samples, with the table and the voxels behind it."""
    import matplotlib

    from brainalign.report.canvas import STYLE, save_figure
    from brainalign.report.coverage import words_against_samples
    from brainalign.report.wording import dataset_title

    texts, dataset = load_arrays(words, without=["cells"])["words"], group.dataset
    folder.mkdir(parents=True, exist_ok=True)
    for n, subject in enumerate(group.subjects):
        brain, aligned = load_without_data(group.recordings[n]), load_arrays(alignments[n])
        layout, is_covered = load_layout(group.layouts[n]), aligned["is_covered"]
        kept = np.searchsorted(layout.timeline.kept_samples, aligned["samples"][is_covered])
        is_covered[is_covered] = brain.has_any_data[kept]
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
        with matplotlib.rc_context(STYLE):
            figure = words_against_samples(table, layout.timeline, title)
            save_figure(figure, folder / f"{subject}.png")
        if isinstance(layout.geometry, Volume):
            write_map(
                brain.is_kept,
                0,
                layout.geometry,
                folder / f"{subject}_mask",
                dataset,
                "voxels analysed",
            )


def say_what_was_read(*, quality: Path | None, plots: str, readings: Path | None = None) -> None:
    for row in read_tsv(quality).itertuples() if quality else []:
        log.info(
            "%s: read %s in runs of %s samples; %d of %d words covered, %d interpolated; "
            "%d channels kept, %d constant, %d with NaN",
            *(row.subject, row.shapes, row.runs.replace("; ", " + ")),
            *(row.n_words - row.n_words_uncovered, row.n_words),
            *(row.n_words_interpolated, row.n_channels, row.n_constant, row.n_nan),
        )
        if "; " in str(row.files):
            log.info("%s: in the order %s", row.subject, row.files)
    for name, reading in json.loads(readings.read_text()).items() if readings else []:
        log.info("%s reads %s", name, reading["reading"])
        if reading["warning"]:
            log.warning("%s", reading["warning"])
    log.info("No fault found.%s", f" See {quality} and the plots in {plots}." if quality else "")
