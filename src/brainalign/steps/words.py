"""Read the words, for the later steps and as a table."""

from pathlib import Path

import pandas as pd

from brainalign.report.tsv import write_tsv
from brainalign.storage import save_arrays
from brainalign.words import read_words


def run(*, source: Path, words: Path, table: Path, dataset: str) -> None:
    texts, onsets, columns = read_words(source)
    save_arrays(
        words, words=texts, onsets=onsets, column_names=list(columns), cells=list(columns.values())
    )
    write_tsv(
        pd.DataFrame({"word": texts, "onset": onsets, "dataset": dataset}),
        table,
        unrounded=["onset"],
    )
