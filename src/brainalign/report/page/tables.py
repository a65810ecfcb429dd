"""The tables of the page, as text."""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

_QUALITY = {
    "subject": "Subject",
    "n_samples": "Samples",
    "n_runs": "Runs",
    "n_folds": "Folds scored",
    "n_channels": "Channels scored",
    "n_constant": "Left out: constant",
    "n_nan": "Left out: NaN",
    "n_words": "Words",
    "n_words_uncovered": "Not covered",
    "n_words_interpolated": "Interpolated",
}

Table = list[list[str]]  # The first row is the header.


def quality_table(quality: pd.DataFrame) -> Table:
    return [list(_QUALITY.values()), *quality[list(_QUALITY)].astype(str).to_numpy().tolist()]


def penalty_table(penalties: pd.DataFrame) -> Table:
    shares = penalties.groupby("model", sort=False)[["at_lowest", "at_highest"]].agg(
        ["mean", "max"]
    )
    rows = [[str(model), *(f"{x:.1%}" for x in own)] for model, own in shares.iterrows()]
    return [["Model", "At the lowest: mean", "most", "At the highest: mean", "most"], *rows]


def empty_regions(regions: pd.DataFrame) -> list[str]:
    empty = regions[regions["n_scored"] == 0].groupby("region", sort=False)["subject"]
    return [f"{region} ({', '.join(subjects)})" for region, subjects in empty]


def software_table(records: Iterable[tuple[str, str]]) -> Table:
    """From each job's stage and provenance. A stage that ran in several ways has a row for each."""
    rows = []
    for stage, text in dict.fromkeys(records):
        record = json.loads(text)
        versions = ", ".join(f"{name} {version}" for name, version in record["versions"].items())
        rows.append([stage, record["device"], versions])
    return [["Stage", "Device", "Versions"], *rows]


def revision_table(descriptions: Iterable[Path]) -> Table:
    rows = [["Model", "Source", "Revision"]]
    for path in descriptions:
        facts = json.loads(path.read_text())
        rows.append([path.parent.name, facts["source"], facts["revision"] or "a local folder"])
    return rows


def seeds(config: Mapping[str, Any]) -> Iterator[str]:
    sections = {key: config.get(key, {}) for key in ("dataset", "agreement")}
    if "dataset" in config:
        sections["scoring"] = config["scoring"]
    sections |= {f"models.{n}": own for n, own in config["models"].items() if own.get("untrained")}
    return (f"{name}.seed {own['seed']}" for name, own in sections.items() if "seed" in own)
