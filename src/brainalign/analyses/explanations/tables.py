"""The lists of phrases, each with the verdict of its check."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

from brainalign.analyses.explanations.arguments import GROUP
from brainalign.core.feature_set import FEATURES, FeatureSet
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import write_tsv
from brainalign.stats.permutation import p_values, widen_null

KEYS = ["subject", *FEATURES, "target"]
CONFIRMED, UNCONFIRMED, UNCHECKED = "confirmed", "not confirmed", "unchecked"
_ROUNDING = 1e-6
DIRECTIONS = "drives", "suppresses"


def write_tables(
    *,
    subjects: Sequence[str],
    ranked: Sequence[tuple[FeatureSet, Sequence[Path], Path]],
    q: float,
    dataset: str,
    table: Path,
    checks: Path,
) -> None:
    """ranked: for each feature set, the subjects' models and the ranking."""
    lists, checked = [], []
    for features, files, file in ranked:
        models, ranking = list(map(load_arrays, files)), load_arrays(file)
        named = features._replace(layer=ranking["layer"].item())._asdict()
        for at, (subject, target) in enumerate(
            zip(ranking["subjects"], ranking["targets"], strict=True)
        ):
            labels = {
                "subject": GROUP if subject < 0 else subjects[subject],
                **named,
                "target": target,
            }
            # A list of equal scores, as for words that the model lacks, is no ranking.
            is_ranked = np.ptp(ranking["responses"][at]) > _ROUNDING
            members = models if subject < 0 else [models[subject]]
            checked.append(labels | _check(members if is_ranked else [], target))
            ends = zip(DIRECTIONS, ranking["phrases"][at], ranking["responses"][at], strict=True)
            for direction, phrases, responses in ends:
                ranks = {"direction": direction, "rank": np.arange(1, len(phrases) + 1)}
                lists.append(
                    pd.DataFrame(labels | ranks | {"phrase": phrases, "response": responses})
                )
    tests = pd.DataFrame(checked)
    by_subject = tests.dropna(subset="p").groupby("subject")["p"]
    tests["q"] = by_subject.transform(stats.false_discovery_control)
    tests["check"] = np.select(
        [tests["q"] <= q, tests["q"] > q], [CONFIRMED, UNCONFIRMED], UNCHECKED
    )
    write_tsv(tests.assign(dataset=dataset), checks, unrounded=["p", "q"])
    write_tsv(pd.concat(lists).merge(tests[[*KEYS, "check"]]).assign(dataset=dataset), table)


def _check(models: Sequence[Mapping[str, np.ndarray]], target: str) -> dict[str, float]:
    """Of the mean over these subjects, who are shifted alike."""
    curves = [
        model["differences"][:, model["targets"].tolist().index(target)]
        for model in models
        if "differences" in model and target in model["targets"]
    ]
    if not (curves := [curve for curve in curves if np.isfinite(curve[0])]):
        return {"difference": np.nan, "p": np.nan, "n_shifts": 0}
    mean = np.mean(curves, axis=0)
    widen_null(mean, float(models[0]["widening"]) if curves[1:] else 1)
    return {"difference": mean[0], "p": float(p_values(mean)), "n_shifts": len(mean) - 1}
