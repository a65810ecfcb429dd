"""The choice of the sets of heads, and the tables."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from brainalign.analyses.agreement.compute import agreement_table
from brainalign.analyses.agreement.pairs import Pair
from brainalign.analyses.heads.arguments import CHOSEN, LEARNED, load_heads
from brainalign.analyses.heads.compute import best_heads, change_rows, random_heads
from brainalign.core.errors import InputError
from brainalign.core.spelling import suggestion
from brainalign.io.npz import load_arrays
from brainalign.io.stored_inputs import load_layout
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group
from brainalign.study.by_passage import spread_of
from brainalign.study.cohort import Cohort


class _Means(NamedTuple):
    """One subject's, over the region."""

    layers: list[int]
    gain: np.ndarray  # (1 + heads, layers), from the layers as learned
    r: np.ndarray  # (1 + heads, layers, folds)
    deviations: np.ndarray  # (layers, passages), of the first r
    fold_shares: np.ndarray

    @property
    def first_r(self) -> np.ndarray:
        """(layers, 1 + passages)"""
        return np.column_stack([np.nanmean(self.r[0], axis=1), self.deviations])


def choose_heads(
    *, group: Group, scores: Mapping[str, Path], region: str, size: int, heads: Path
) -> None:
    """scores: of the subjects who have a say. Nothing of their test samples is used."""
    means = list(_region_means(group, scores, region).values())
    chosen = []
    if means:
        gains = np.mean(
            [of_subject.gain[1:] - of_subject.gain[LEARNED] for of_subject in means], axis=0
        )
        chosen = best_heads(gains, means[0].layers, size)
    heads.write_text(json.dumps(chosen) + "\n")


def choose_at_random(*, searched: Path, like: Path, seed: Sequence[int], heads: Path) -> None:
    """As many as `like` has, of those that are `searched` in any subject's scores."""
    stored, size = load_arrays(searched, without=["r", "passage_r"]), len(load_heads(like))
    rng = np.random.default_rng(seed)
    drawn = random_heads(len(stored["gain"]) - 1, stored["layers"].tolist(), size, rng)
    heads.write_text(json.dumps(drawn) + "\n")


def write_tables(
    *,
    group: Group,
    scores: Mapping[str, Path],
    set_scores: Mapping[str, Mapping[str, Path]],
    sets: Mapping[str, Mapping[str, Path]],
    labels: Mapping[str, Any],
    table: Path,
    by_subject: Path,
    means: Path,
) -> None:
    """set_scores, sets: by the set's name, and then by subject. labels: the region and more."""
    searched = _region_means(group, scores, labels["region"])
    labels = {**labels, "dataset": group.dataset}
    chosen = load_heads(next(iter(sets[CHOSEN].values())))
    rows = [
        {"layer": layer, "head": head, "subject": subject}
        | {"r_change": np.nanmean(search.r[head, at] - search.r[LEARNED, at])}
        | {"training_gain": search.gain[head, at] - search.gain[LEARNED, at]}
        | {"r": np.nanmean(search.r[head, at]), "is_chosen": (layer, head) in chosen}
        for subject, search in searched.items()
        for at, layer in enumerate(search.layers)
        for head in range(1, len(search.gain))
    ]
    write_tsv(pd.DataFrame(rows).assign(**labels), table, unrounded=["training_gain"])

    subject_rows, group_rows = [], []
    for name, files in set_scores.items():
        altered, changes = _region_means(group, files, labels["region"]), []
        for subject, of_subject in altered.items():
            changes.append(of_subject.first_r - searched[subject].first_r)
            heads = " ".join(f"{layer}:{head}" for layer, head in load_heads(sets[name][subject]))
            found = {"layer": of_subject.layers, "r_change": changes[-1][:, 0]}
            found["r"] = np.nanmean(of_subject.r[0], 1)
            subject_rows.append(
                pd.DataFrame({"set": name, "subject": subject, **found, "heads": heads})
            )
        if not altered:
            continue
        # The heads have one fit, even without test runs.
        spread = spread_of(
            [of_subject.fold_shares for of_subject in altered.values()], is_cross_validated=False
        )
        summary = change_rows(np.stack(changes, axis=1), of_subject.layers, spread).assign(
            n_subjects=len(altered)
        )
        group_rows.append(pd.DataFrame({"set": name, **summary}))
    write_tsv(pd.concat(subject_rows).assign(**labels), by_subject)
    write_tsv(pd.concat(group_rows).assign(**labels), means, unrounded=["p"])


def write_agreement(
    *, pairs: Path, scores: Mapping[str, Path], items: str, q: float, seed: int, table: Path
) -> None:
    stored = {name: load_arrays(path) for name, path in scores.items()}
    rows = pd.DataFrame(load_arrays(pairs)["pairs"], columns=Pair._fields)
    rows["skipped"] = stored[CHOSEN]["skipped"]
    margins = {name: arrays["margins"] for name, arrays in stored.items()}
    if rows["skipped"].ne("").all():
        raise InputError("heads.model: it can score none of the pairs under agreement.items.")
    summary = agreement_table(rows, margins, q, seed).rename(columns={"variant": "set"})
    write_tsv(summary.assign(items=items), table, unrounded=["p", "q", "p_mcnemar", "q_mcnemar"])


def _region_means(group: Group, scores: Mapping[str, Path], region: str) -> dict[str, _Means]:
    """Of those subjects who have the region."""
    cohort, means = Cohort(group), {}
    if region not in cohort.region_names:
        choice = suggestion(region, cohort.region_names)
        raise InputError(f"heads.region: there is no region {region}. {choice}")
    for subject, path in scores.items():
        number, stored = cohort.subjects.index(subject), load_arrays(path)
        geometry = load_layout(group.layouts[number]).geometry
        row = cohort.region_names.index(region)
        gain, r, deviations = (
            cohort.means(number, geometry.as_scored(stored[measure]))[row]
            for measure in ("gain", "r", "passage_r")
        )
        if np.isfinite(gain).all():
            means[subject] = _Means(
                stored["layers"].tolist(), gain, r, deviations, stored["passage_shares"]
            )
    if not means and len(scores) == len(cohort.subjects):
        raise InputError(f"heads.region: no subject has a scored channel in {region}.")
    return means
