"""The paper's Table 1, as Markdown that also reads well as plain text."""

import re
from collections.abc import Sequence
from typing import Any

import pandas as pd

_MARKS = {"gain": " ▲", "loss": " ▼", "": ""}
_MARKUP = re.compile(r"[\\`*\[\]<>|&~$!:@]|(?<![^\W_])_|_(?![^\W_])")


def agreement_page(table: pd.DataFrame, q: float) -> str:
    first, variants = table.iloc[0], table.groupby("variant", sort=False)
    names = [str(name) for name, _ in variants]
    lines = [["Condition", "n", "Skipped", *names]]
    for condition, rows in table.groupby("condition", sort=False):
        counts = [f"{rows[column].iloc[0]:,}" for column in ("n", "n_skipped")]
        lines.append([_as_text(condition), *counts, *map(_cell, rows.itertuples())])
    lines.append(["Mean", "", "", *(f"{rows['accuracy'].mean():.3f}" for _, rows in variants)])
    lines.append(["Ties", "", "", *(f"{rows['n_ties'].sum():,}" for _, rows in variants)])
    parts = [f"# Agreement of {_as_text(first['model'])}", f"Items: {first['items']}."]
    if len(names) == 1:
        return "\n\n".join([*parts, _grid(lines)]) + "\n"
    for verdict, label in (("gain", "Gains"), ("loss", "Losses")):
        counts = [str((rows["verdict"] == verdict).sum()) for _, rows in variants]
        lines.append([label, "", "", "", *counts[1:]])
    legend = (
        f"▲ gain and ▼ loss against base: paired t-test, Benjamini-Hochberg q ≤ {q:g}.\n"
        "That test counts the pairs as independent, which pairs from templates are not.\n"
        "Bold: the 95% interval of the change also excludes zero. It resamples "
        f"{' or '.join(table['resampled'].dropna().unique())}.\n"
        f"Altered layers have uniform attention with {table['alteration'].iloc[1]}."
    )
    return "\n\n".join([*parts, _grid(lines), legend]) + "\n"


def _cell(row: Any) -> str:
    if not row.n:
        return ""
    text = f"{row.accuracy:.3f}{_MARKS[row.verdict]}"
    return f"**{text}**" if row.verdict and (row.change_low > 0 or row.change_high < 0) else text


def _grid(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    header, *body = (
        [cell.ljust(width) for cell, width in zip(line, widths, strict=True)] for line in lines
    )
    rule = ["-" * width for width in widths]
    return "\n".join(f"| {' | '.join(line)} |" for line in (header, rule, *body))


def _as_text(name: object) -> str:
    return _MARKUP.sub(r"\\\g<0>", " ".join(str(name).split()))
