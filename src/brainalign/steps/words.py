"""Read the distinct texts, one after the other, for the later steps and as a table."""

from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path
from typing import Any

import pandas as pd

from brainalign.report.tsv import write_tsv
from brainalign.storage import save_arrays
from brainalign.words import read_words
from brainalign.words.entries import WordFormat


def run(
    *, sources: Sequence[Path], words: Path, table: Path, word_format: dict[str, Any], dataset: str
) -> None:
    texts = [read_words(source, WordFormat(**word_format)) for source in sources]
    rows = pd.DataFrame(
        (word, onset, dataset, int(is_interpolated), source.name)
        for source, text in zip(sources, texts, strict=True)
        for word, onset, is_interpolated in zip(
            text.words, text.onsets, text.is_interpolated, strict=True
        )
    ).set_axis(["word", "onset", "dataset", "interpolated", "file"], axis=1)
    names = list(dict.fromkeys(name for text in texts for name in text.columns))
    save_arrays(
        words,
        words=rows["word"].tolist(),
        onsets=rows["onset"].tolist(),
        text_edges=list(accumulate((len(text.words) for text in texts), initial=0)),
        column_names=names,
        cells=[
            [cell for text in texts for cell in text.columns.get(name, [""] * len(text.words))]
            for name in names
        ],
    )
    write_tsv(rows, table, unrounded=["onset"])
