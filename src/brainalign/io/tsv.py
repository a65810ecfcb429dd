"""Tables that pandas, R and spreadsheets all read as they were meant."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

# A spreadsheet would run such a cell. Punctuation alone, as in the word "--", is harmless.
_FORMULA = re.compile(r"=.|[-+@].*[^\W\d]|[-+@]\d+[-+*/^]", re.DOTALL)
_NAMES = [
    "subject",
    "model",
    "region",
    "condition",
    "pair",
    "location",
    "runs",
    "contrast",
    "model_b",
    "suite",
    "task",
    *("family", "source", "of", "without", "target", "phrase"),
]


def write_tsv(table: pd.DataFrame, path: Path, unrounded: Sequence[str] = ()) -> None:
    cells = table.round(dict.fromkeys({*table.columns} - {*unrounded}, 6) if unrounded else 6)
    for column in [name for name, kind in cells.dtypes.items() if kind.kind not in "iuf"]:
        distinct = cells[column].dropna().unique()
        if any(_as_text(cell) is not cell for cell in distinct):
            cells[column] = cells[column].map(_as_text)
    cells.to_csv(path, sep="\t", index=False, lineterminator="\n")


def read_tsv(path: Path, more_names: Sequence[str] = ()) -> pd.DataFrame:
    """Names such as `007` and `NA` stay text. No cell keeps its guard against formulas."""
    names = [*_NAMES, *more_names]
    # A context may be `full`, and pandas would decide on its type chunk by chunk.
    types = dict.fromkeys([*names, "context", "context_b"], str)
    table = pd.read_csv(path, sep="\t", dtype=types, keep_default_na=False, na_values=[""])
    for column in table.select_dtypes(exclude=["number", "bool"]):
        cells = table[column].dropna().unique()
        if plain := {cell: cell[1:] for cell in cells if _is_guarded(cell)}:
            table[column] = table[column].replace(plain)
    return table


def _as_text(cell: Any) -> Any:
    """Text that looks guarded gets an apostrophe too, so that it is read back as it was."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell.lstrip("'")) else cell


def _is_guarded(cell: Any) -> bool:
    return isinstance(cell, str) and cell.startswith("'") and _as_text(cell[1:]) == cell
