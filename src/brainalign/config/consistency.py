"""Checks of settings against the data, which no schema can make."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from brainalign.errors import InputError
from brainalign.spelling import suggestion
from brainalign.timeline import Timeline, make_folds, run_labels


def check_folds(timeline: Timeline, config: Mapping[str, Any], recording: str) -> None:
    encoding, scoring = config["encoding"], config["scoring"]
    runs, set_size = run_labels(timeline.kept_runs), scoring["set_size"]
    if max(encoding["delays"]) >= max(timeline.runs):
        raise InputError(
            f"encoding.delays: {max(encoding['delays'])} is beyond the longest run of {recording}, "
            f"which has {max(timeline.runs)} samples. Give the delays in samples."
        )
    for number, fold in enumerate(make_folds(len(runs), encoding["folds"], encoding["gap"]), 1):
        pieces = [len(fold.test)]
        if scoring["sampler"] == "contiguous":
            pieces = list(Counter(runs[sample] for sample in fold.test).values())
        if sum(length // set_size for length in pieces) < 2:
            spread = f" in {len(pieces)} runs, which sets cannot span" if len(pieces) > 1 else ""
            raise InputError(
                f"scoring.set_size: a trial needs two separate sets of {set_size} samples, but "
                f"fold {number} of {recording} has only {len(fold.test)} samples{spread}. "
                "Lower scoring.set_size or encoding.folds."
            )
        if len(fold.train) < 2 * encoding["inner_folds"]:
            raise InputError(
                f"encoding.inner_folds: fold {number} of {recording} leaves {len(fold.train)} "
                f"training samples, too few for {encoding['inner_folds']} inner folds. "
                "Lower encoding.gap or encoding.inner_folds."
            )


def resolve_conditions(conditions: str | Sequence[str], known: Sequence[str]) -> list[str]:
    """The conditions that `agreement.conditions` stands for."""
    known = list(dict.fromkeys(known))
    if isinstance(conditions, str):
        return known
    for condition in conditions:
        if condition not in known:
            raise InputError(
                f"agreement.conditions: the items have no condition {condition}. "
                + suggestion(condition, known)
            )
    return list(conditions)
