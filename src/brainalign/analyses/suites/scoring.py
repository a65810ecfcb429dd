"""Every suite's regions under each variant of one network."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from brainalign.analyses.suites.file import Suite, load_suites
from brainalign.core.errors import naming
from brainalign.io.provenance import provenance
from brainalign.io.storage import save_arrays
from brainalign.study.variants import Arrays, Tested, Variants


def score_suites(
    *,
    suites: Path,
    tested: Tested,
    scores: Path,
    device: str,
    threads: int,
    digest: Callable[[Any], str],
) -> None:
    variants = Variants(tested, device, threads, digest)
    from brainalign.analyses.suites.regions import region_surprisals
    from brainalign.models.networks.alteration import altering
    from brainalign.models.networks.likelihood import load_language_model

    @cache
    def network() -> Any:
        with naming("suites.model"):
            found = load_language_model(variants.checkpoint, variants.device)
            found.require_causal("A region's surprisal")
        return found

    def score(suite: Suite, altered: list[int]) -> Iterator[Arrays]:
        for layer in altered:
            with altering(network(), layer, tested.uniform), naming(f"The suite {suite.name}"):
                found = region_surprisals(network(), suite.sentences)
            yield found

    results = [
        variants.results(suite.name, suite.sentences, partial(score, suite))
        for suite in load_suites(suites)
    ]
    save_arrays(
        scores,
        altered=variants.altered,
        bits=np.hstack([[variant["bits"] for variant in of_suite] for of_suite in results]),
        n_tokens=np.hstack([of_suite[0]["n_tokens"] for of_suite in results]),
        provenance=provenance(variants.device),
    )
