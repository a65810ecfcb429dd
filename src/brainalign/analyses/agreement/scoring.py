"""Scoring the sentence pairs. The variants share one job, since they share their lower layers."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.analyses.agreement.pairs import Pair, rows_by_condition
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.io.provenance import provenance
from brainalign.study.variants import Arrays, Tested, Variants


def score_pairs(
    *,
    pairs: Path,
    tested: Tested,
    masked_scoring: str,
    scores: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    variants = Variants(tested, device, threads, digest)
    from brainalign.analyses.agreement.scorer import load_scorer

    scorer = cache(
        partial(load_scorer, variants.checkpoint, variants.device, tested.uniform, masked_scoring)
    )

    def score(group: Sequence[Pair], altered: list[int]) -> Iterator[Arrays]:
        found = scorer()(group, altered)
        return (found._replace(values=of_variant)._asdict() for of_variant in found.values)

    every_pair = [Pair(*row) for row in load_arrays(pairs)["pairs"].tolist()]
    values = np.empty((len(variants.altered), len(every_pair), 2), np.float32)
    skipped, scored_by = np.empty((2, len(every_pair)), object)
    for condition, rows in rows_by_condition(every_pair).items():
        group = [every_pair[row] for row in rows]
        items = [masked_scoring, [(pair.good, pair.bad) for pair in group]]
        results = variants.results(f"{condition}: {len(group)} pairs", items, partial(score, group))
        values[:, rows] = [result["values"] for result in results]
        skipped[rows], scored_by[rows] = results[0]["skipped"], results[0]["scored_by"]
    save_arrays(
        scores,
        altered=variants.altered,
        values=values,
        skipped=skipped.astype(str),
        scored_by=np.where(skipped == "", scored_by, "").astype(str),
        provenance=provenance(variants.device),
    )
