"""Each model's held-out r with its interval, and the paired differences between models."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from brainalign.analyses.ceiling.jobs import find_ceilings
from brainalign.analyses.scorecard.arguments import Entry, Rival
from brainalign.core.scaling import mean_of_scored
from brainalign.io.npz import stored_folds
from brainalign.io.tsv import write_tsv
from brainalign.models.networks.description import Description
from brainalign.stats.intervals import as_correlation, estimate
from brainalign.study.arguments import Group
from brainalign.study.by_passage import difference_columns, r_by_region, stored_spread
from brainalign.study.cohort import Channels, Cohort
from brainalign.study.jobs.embed import story_hashes
from brainalign.study.stored_fits import load_choice

_DIFFERENCES = ["model", "model_b", "region", "difference", "low", "high", "p", "dataset"]


def write_scorecard(
    *,
    group: Group,
    entries: Sequence[Entry],
    rival: Rival | None,
    words: Path,
    alignments: Sequence[Path],
    has_repeats: bool,
    is_cross_validated: bool,
    table: Path,
    differences: Path,
) -> None:
    """alignments: each subject's, if the noise ceiling is wanted."""
    cohort, rows = Cohort(group), []
    spread = stored_spread(entries[0].scores, 0, is_cross_validated)
    r = {entry.model: r_by_region(cohort, entry.scores, 0) for entry in entries}
    ceiling = np.full(len(cohort.region_names), np.nan)
    if alignments:
        found = find_ceilings(group, Channels(cohort, group), alignments, has_repeats, table)[0]
        ceiling = mean_of_scored(np.array([cohort.means(*each) for each in enumerate(found)]))
    for entry in entries:
        mean, low, high, _ = as_correlation(estimate(r[entry.model], spread))
        columns: dict[str, Any] = {**_choice(entry), "r": mean, "low": low, "high": high}
        if not entry.family:
            rivals = {"baseline": rival.scores if rival else [], "untrained": entry.twin}
            for name, scores in rivals.items():
                other = r_by_region(cohort, scores, 0) if scores else r[entry.model] * np.nan
                columns[name] = estimate(other, spread).mean
                columns |= difference_columns(f"over_{name}", r[entry.model] - other, spread)
            columns |= {"ceiling": ceiling, "baseline_features": rival and rival.name}
        columns |= _network(entry, words) | {
            "n_subjects": np.isfinite(r[entry.model][..., 0]).sum(1)
        }
        named = {"family": entry.family} if entry.family else {}
        rows.append(
            pd.DataFrame(named | {"model": entry.model} | dict(cohort.rows(None, **columns)))
        )
    write_tsv(pd.concat(rows), table)
    pairs = []
    for first, second in combinations(r, 2):
        lead = estimate(r[first] - r[second], spread)
        of_pair = cohort.rows(None, None, **dict(zip(_DIFFERENCES[3:7], lead, strict=True)))
        pairs.append(of_pair.assign(model=first, model_b=second)[_DIFFERENCES])
    write_tsv(
        pd.concat(pairs or [pd.DataFrame(columns=_DIFFERENCES)]), differences, unrounded=["p"]
    )


def _choice(entry: Entry) -> dict[str, Any]:
    """The commonest over subjects and folds."""
    choices = Counter(
        load_choice(folder, fold) for folder in entry.designs for _, fold in stored_folds(folder)
    )
    (((layer, context), count),) = choices.most_common(1)
    return {"layer": layer, "context": context, "share_chosen": count / choices.total()}


def _network(entry: Entry, words: Path) -> dict[str, Any]:
    """`seen` is empty for adapters that do not say what they were tuned on."""
    found: dict[str, Any] = dict.fromkeys(["n_parameters", "step", "source", "revision"])
    if entry.description:
        network = Description.load(entry.description)
        step = re.search(r"(?:step|checkpoint)[-_]?(\d+)(k?)", network.requested or network.source)
        found |= {"source": network.source, "revision": network.revision}
        # For some families the count is an estimate.
        found["n_parameters"] = int(float(f"{network.architecture.n_parameters:.2g}"))
        found["step"] = int(step[1]) * (1000 if step[2] else 1) if step else None
    if entry.tuning_record is None:
        return found | {"seen": False}
    record = Path(entry.tuning_record)
    tuned_on = json.loads(record.read_bytes()).get("stories") if record.exists() else None
    return found | {"seen": tuned_on and not set(tuned_on).isdisjoint(story_hashes(words))}
