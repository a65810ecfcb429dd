"""The benchmark's two tables and its page, from the scorecards of its studies."""

import datetime
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from brainalign import __version__
from brainalign.core.regions import EVERY_CHANNEL
from brainalign.datasets.registry import DATASET_KINDS
from brainalign.io.disk import write_whole
from brainalign.io.tsv import read_tsv, write_tsv

_FIRST = ["model", "dataset", "layer", "r", "low", "high", "baseline", "untrained", "ceiling"]


def write_results(
    protocol: Mapping[str, Any], folders: Mapping[str, Path], failed: Collection[str], output: Path
) -> None:
    """folders: of each set's study. Those that `failed` may hold the tables of an earlier run."""
    sets, scores, differences = [], [], []
    for name, folder in folders.items():
        kind, of_set = DATASET_KINDS.kind(name), protocol["sets"][name]
        sets.append({"name": name, "credit": kind.public and kind.public.credit, **of_set})
        if name in failed:
            continue
        tables = [read_tsv(folder / f"tables/scorecard{s}.tsv") for s in ("", "_differences")]
        if len(set((apart := tables[0][tables[0]["region"] != EVERY_CHANNEL])["region"])) > 1:
            sets[-1]["by_region"] = [
                _records(rows) for _, rows in apart.groupby("model", sort=False)
            ]
        rows, pairs = (table[table["region"] == EVERY_CHANNEL] for table in tables)
        if "published_ceiling" in of_set:
            rows = rows.assign(ceiling=of_set["published_ceiling"])
        scores.append(rows.drop(columns=["region", "region_source", "step"]))
        differences.append(pairs.drop(columns="region"))
        sets[-1] |= {"rows": _records(rows), "pairs": _records(pairs), "scale": _scale(rows)}
    # If all have failed, an earlier table must not pass for this command's.
    scores = scores or [pd.DataFrame(columns=[*_FIRST, "seen", "revision"])]
    (output / "tables").mkdir(exist_ok=True)
    table, version = pd.concat(scores), {"protocol": protocol["version"]}
    table = table[[*_FIRST, *table.columns.drop(_FIRST)]].assign(**version)
    write_tsv(table, output / "tables/benchmark.tsv")
    pairs = pd.concat(differences or [pd.DataFrame()]).assign(**version)
    write_tsv(pairs, output / "tables/benchmark_differences.tsv", unrounded=["p"])
    template = Path(__file__).with_name("benchmark.html").read_text(encoding="utf-8")
    page = jinja2.Environment(autoescape=True, trim_blocks=True).from_string(template)
    facts = {"release": __version__, "date": datetime.date.today().isoformat(), **version}
    networks = _records(table.drop_duplicates(["model", "revision"]))
    write_whole(output / "benchmark.html", page.render(sets=sets, networks=networks, **facts))
    print(table[[*_FIRST, "seen"]].to_string(index=False, na_rep="", float_format="{:.3f}".format))
    print(f"Wrote {output / 'benchmark.html'} and {output / 'tables/benchmark.tsv'}.")


def _records(rows: pd.DataFrame) -> list[dict[str, Any]]:
    return list(rows.astype(object).where(rows.notna(), None).to_dict("records"))


def _scale(rows: pd.DataFrame) -> tuple[float, float]:
    """The ends of the axis on which a set's scores are drawn."""
    drawn = rows[["r", "low", "high", "baseline", "untrained", "ceiling"]]
    low, high = min(0, drawn.min(axis=None)), max(0.01, drawn.max(axis=None))
    return low - 0.03 * (high - low), high + 0.03 * (high - low)
