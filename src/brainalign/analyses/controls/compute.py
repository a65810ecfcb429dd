"""Held-out R² of a model, of its controls and of both, and how it divides."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from brainalign.core.arrays import Array
from brainalign.core.progress import with_progress
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.encoding.costs import is_bordered
from brainalign.encoding.decomposition import Decomposition, decompose, inner_blocks
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Targets
from brainalign.encoding.metrics import correlation, r_squared
from brainalign.encoding.passages import PassageSums
from brainalign.encoding.settings import Search

if TYPE_CHECKING:  # The tables need no himalaya.
    from brainalign.encoding.banded import Band


class NestedScores(NamedTuple):
    r2: np.ndarray  # (model, controls and joint x folds x channels), as is r
    r: np.ndarray
    unique: PassageSums


def nested_scores(
    brain: Recording,
    designs: Sequence[Design],
    passages: np.ndarray,
    search: Search,
    device: str = "cpu",
    threads: int = 1,
    shared: Callable[[int], Decomposition | None] = lambda _: None,
) -> NestedScores:
    """designs: one for each fit, with its bands' widths. passages: as in `Placement`.

    shared: from a design's index to the decomposition of the model's band, if that is at hand.
    A fold in which a response has too few words is NaN.
    """
    rows = [(at, fold) for at, design in enumerate(designs) for fold in design.by_fold()]
    scores = np.full((2, 3, len(rows), len(brain.is_kept)), np.nan, np.float32)
    unique = PassageSums(len(rows), len(brain.is_kept))
    for response, channels in brain.parts():
        targets = Targets(response, device)
        for at, design in enumerate(with_progress(designs, "fits")):
            if not (folds := design.folds_for(response, drops_short=brain.is_by_response)):
                continue
            tests = list(folds.values())
            bands = _bands(tests, search, threads, partial(shared, at))
            work = partial(_scores_of_part, response, tests, *bands, search, device, threads)
            parts = targets.for_each_part(work, tests[0].train_samples)
            for (number, fold), *found in zip(folds.items(), *parts, strict=True):
                row, samples = (
                    rows.index((at, number)),
                    fold.test_samples[response.present(fold.test_samples)],
                )
                scores[:, :, row, channels] = np.concatenate([part for part, _ in found], axis=-1)
                unique.add(
                    row, np.hstack([gains for _, gains in found]), passages[samples], channels
                )
    return NestedScores(scores[0], scores[1], unique)


def _bands(
    folds: Sequence[Design],
    search: Search,
    threads: int,
    shared: Callable[[], Decomposition | None],
) -> tuple[list["Band"], list["Band"]]:
    """The model's and the controls', for test folds that share their training samples."""
    from brainalign.encoding.banded import Band

    first, tests = folds[0], np.vstack([fold.test for fold in folds])
    whole, *others = np.asarray(first.widths).tolist()
    parts = np.asarray(first.parts).tolist() if first.has_parts_apart else [whole]
    edges = np.cumsum([*parts, *others])[:-1]
    bands = list(map(Band, np.hsplit(first.train, edges), np.hsplit(tests, edges)))
    inner = inner_blocks(len(first.train), search.inner_folds, first.moments)
    may_share = len(parts) == 1 and search.penalty_search != "himalaya"
    if may_share and is_bordered(len(inner), [whole, *others], inner.max() + 1):
        found = shared() or decompose(bands[0].train, inner, threads)
        bands[0] = bands[0]._replace(decomposition=found)
    return bands[: len(parts)], bands[len(parts) :]


def _scores_of_part(
    brain: Recording,
    folds: Sequence[Design],
    model: list["Band"],
    rivals: list["Band"],
    search: Search,
    device: str,
    threads: int,
    targets: Array,
    channels: slice,
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each of the test folds that share their training samples: (R² and r, 3, channels), and
    each sample's term of the unique R²."""
    from brainalign.encoding.banded import nested_predictions

    first, tests = folds[0], [fold.test for fold in folds]
    predictions = nested_predictions(
        model,
        rivals,
        targets,
        search.penalties,
        inner_folds=search.inner_folds,
        device=device,
        moments=first.moments,
        search=search.penalty_search,
        threads=threads,
    )
    found, by_fold = [], np.split(predictions, np.cumsum(list(map(len, tests)))[:-1], axis=1)
    for fold, predicted in zip(folds, by_fold, strict=True):
        samples = fold.test_samples[brain.present(fold.test_samples)]
        recorded, (_, controls, joint) = zscore(brain.data[samples, channels]), predicted
        scores = [
            [f(recorded, prediction) for prediction in predicted] for f in (r_squared, correlation)
        ]
        gains = (joint - controls) * (2 * recorded - joint - controls) * recorded.any(axis=0)
        found.append((np.array(scores), gains))
    return found


def variances(r2: np.ndarray, r: np.ndarray) -> dict[str, np.ndarray]:
    """From `nested_scores` to each measure as (folds, channels)."""
    model, controls, joint = r2
    divided = {"unique": joint - controls, "shared": model + controls - joint}
    whole = {"r2_model": model, "r2_controls": controls, "r2_joint": joint}
    return {**divided, **whole, "r_model": r[0], "r_controls": r[1]}
