"""Draw the word embedding against context on the brain, and write the table behind it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.report.comparison import CLASSES, choose, classes, criterion
from brainalign.report.cortex import word_against_context
from brainalign.report.shown import ShownBrain
from brainalign.report.style import dataset_title, save_figure
from brainalign.report.tsv import read_tsv, write_tsv


def run(
    *,
    group: Path,
    layouts: Sequence[Path],
    regions: Path,
    images: Sequence[Path],
    table: Path,
    subjects: Sequence[str],
    scores_pattern: str,
    layer: Any,
    context: Any,
    subject: str | None,
    threshold: float | None,
    q: float,
    dataset: str,
) -> None:
    brain = ShownBrain(subjects, layouts, regions, subject)
    volume, drawn, parts = brain.layout.volume, {}, []
    for choice in choose(read_tsv(group), layer, context):
        if not choice.has_embedding:
            continue
        word, contextual = (brain.accuracy(scores_pattern, choice, own) for own in choice.layers)
        codes = drawn[choice.heading] = classes(word, contextual, threshold, q)
        columns = {
            "model": choice.model,
            "layer": choice.layer,
            "context": choice.context,
            "channel": np.arange(len(codes)),
        }
        places = dict(zip("xyz", volume.positions.T, strict=True)) if volume else {}
        scores = {
            "word_accuracy": word,
            "context_accuracy": contextual,
            "explained_by": np.array(CLASSES)[codes],
        }
        parts.append(
            pd.DataFrame({**columns, **places, **scores, "shown": brain.label, "dataset": dataset})
        )
    explained = criterion(threshold, q, any(codes.any() for codes in drawn.values()))
    title = f"{dataset_title(dataset)}: {brain.label}; {explained}"
    save_figure(word_against_context(drawn, brain.layout, brain.space, title), *images)
    write_tsv(pd.concat(parts), table)
