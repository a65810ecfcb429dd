"""Held-out R² of a model, of its controls and of both, and how it divides."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from brainalign.core.arrays import Array
from brainalign.core.progress import with_progress
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Targets
from brainalign.encoding.metrics import correlation, r_squared
from brainalign.encoding.settings import Search


def nested_scores(
    brain: Recording, designs: Sequence[Design], search: Search, device: str = "cpu"
) -> tuple[np.ndarray, np.ndarray]:
    """R² and r, each as (model, controls and joint x folds x channels).

    designs: one for each fit, with its bands' widths.
    """
    if brain.is_observed is not None:
        return _by_response(brain, designs, search, device)
    targets, scores = Targets(brain, device), []
    for whole in with_progress(designs, "fits"):
        folds = [own.for_present(brain.is_present) for own in whole.by_fold().values()]
        work = partial(_scores_of_part, brain, folds, search, device)
        scores.append(np.concatenate(targets.for_each_part(work, folds[0].train_samples), axis=-1))
    r2, r = brain.on_all_channels(np.concatenate(scores, axis=2, dtype=np.float32))
    return r2, r


def _by_response(
    brain: Recording, designs: Sequence[Design], search: Search, device: str
) -> tuple[np.ndarray, np.ndarray]:
    """A fold in which a response has too few words is NaN."""
    folds = [(at, fold) for at, own in enumerate(designs) for fold in own.by_fold()]
    found = np.full((2, 3, len(folds), len(brain.is_kept)), np.nan, np.float32)
    for channel, response in zip(np.flatnonzero(brain.is_kept), brain.responses(), strict=True):
        for at, design in enumerate(designs):
            if own := design.where_scorable(response):
                rows = [folds.index((at, fold)) for fold in own.by_fold()]
                scores = np.array(nested_scores(response, [own], search, device))
                found[..., channel][..., rows] = scores[..., 0]
    return found[0], found[1]


def _scores_of_part(
    brain: Recording,
    folds: Sequence[Design],
    search: Search,
    device: str,
    targets: Array,
    channels: slice,
) -> np.ndarray:
    """(R² and r, 3, folds, channels), for test folds that share their training samples."""
    from brainalign.encoding.banded import Band, nested_predictions  # The tables need no himalaya.

    first, tests = folds[0], [own.test for own in folds]
    whole, *others = np.asarray(first.widths).tolist()
    parts = np.asarray(first.parts).tolist() if first.has_parts_apart else [whole]
    edges = np.cumsum([*parts, *others])[:-1]
    bands = list(map(Band, np.hsplit(first.train, edges), np.hsplit(np.vstack(tests), edges)))
    predictions = nested_predictions(
        bands[: len(parts)],
        bands[len(parts) :],
        targets,
        search.penalties,
        inner_folds=search.inner_folds,
        device=device,
        moments=first.moments,
        search=search.penalty_search,
    )
    scores, by_fold = [], np.split(predictions, np.cumsum(list(map(len, tests)))[:-1], axis=1)
    for fold, predicted in zip(folds, by_fold, strict=True):
        samples = fold.test_samples[brain.present(fold.test_samples)]
        recorded = zscore(brain.data[samples, channels])
        scores.append([[f(recorded, own) for own in predicted] for f in (r_squared, correlation)])
    return np.moveaxis(np.array(scores), 0, 2)


def variances(r2: np.ndarray, r: np.ndarray) -> dict[str, np.ndarray]:
    """From `nested_scores` to each measure as (folds, channels)."""
    model, controls, joint = r2
    divided = {"unique": joint - controls, "shared": model + controls - joint}
    whole = {"r2_model": model, "r2_controls": controls, "r2_joint": joint}
    return {**divided, **whole, "r_model": r[0], "r_controls": r[1]}
