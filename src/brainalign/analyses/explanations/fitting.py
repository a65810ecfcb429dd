"""One subject's model of each region's mean, and its check on the test runs."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy import sparse

from brainalign.analyses.explanations.arguments import Targets
from brainalign.analyses.explanations.compute import (
    beyond_length,
    cut_into_phrases,
    of_phrases,
    shifted_differences,
)
from brainalign.analyses.time_shift.compute import for_pauses
from brainalign.core.blocks import split
from brainalign.core.devices import resolve_device
from brainalign.core.errors import InputError
from brainalign.core.feature_set import usual_layer
from brainalign.core.features import Features
from brainalign.core.recording import Recording
from brainalign.core.regions import EVERY_CHANNEL
from brainalign.core.spelling import suggestion
from brainalign.core.timeline import run_ranges
from brainalign.encoding.alignment import delayed_features
from brainalign.encoding.circle import Circle
from brainalign.encoding.encoder import FittedEncoder
from brainalign.encoding.placement import Placement
from brainalign.encoding.separation import words_in_reach
from brainalign.io.npz import layers_and_folds, load_arrays, save_arrays
from brainalign.io.stored_inputs import load_features, load_recording, load_regions
from brainalign.study.arguments import EncoderInputs
from brainalign.study.encoders import fit_encoder
from brainalign.study.stored_fits import encoder_arrays, load_circle, load_placement

_MOST_REGIONS = 12
_ROWS_PER_READ = 500


def fit_targets(
    *,
    inputs: EncoderInputs,
    subject: str,
    targets: Targets,
    words: Path,
    circle: Path | None,
    length: int,
    model: Path,
    device: str,
    threads: int,
) -> None:
    """length: of a phrase, in words."""
    (part,), brain = inputs.parts, load_recording(inputs.recording)
    if part.layer is None:
        part = part._replace(layer=usual_layer(layers_and_folds(part.designs)[0]))
    whole = fit_encoder(replace(inputs, parts=[part]), resolve_device(device), threads)
    members = _members(targets, subject, np.isfinite(whole.penalties))
    weights = np.column_stack([whole.weights[:, at].mean(axis=1) for at in members.values()])
    encoder = replace(whole, weights=weights, penalties=np.full(len(members), np.nan))
    (placement, stories), differences, widening = load_placement(inputs.alignment), None, 1.0
    if placement.folding.held_out:
        aligned = load_arrays(inputs.alignment)
        entries = load_arrays(words, without=["cells"])["words"][aligned["rows"]].tolist()
        texts = run_ranges(placement.timeline.texts or aligned["n_words"])
        features = load_features(part.features, part.layer, stories)
        recorded = _means(brain, list(members.values()), np.array(placement.fits[0].test))
        shifts = load_circle(circle, inputs.alignment, is_refitted=False)
        widening = shifts.widening
        n_words = np.array([len(entry.split()) or 1 for entry in entries])
        phrases = cut_into_phrases(texts, length)
        differences = _checked(encoder, features, phrases, n_words, placement, recorded, shifts)
    arrays, sampling = encoder_arrays(encoder)
    save_arrays(
        model,
        **arrays,
        sampling=json.dumps(sampling),
        layer=part.layer,
        targets=list(members),
        n_regions=len(members) - sum(f"channel {at}" in members for at in targets.channels),
        differences=differences,
        widening=widening,
    )


def _members(targets: Targets, subject: str, is_fitted: np.ndarray) -> dict[str, np.ndarray]:
    """The fitted channels of each target that has any."""
    masks, every = load_regions(targets.folder, subject).masks, np.arange(len(is_fitted))
    named = [name for name in masks if name != EVERY_CHANNEL][:_MOST_REGIONS] or [EVERY_CHANNEL]
    members = {}
    for name in targets.regions or ([] if targets.channels else named):
        if name not in masks:
            hint = suggestion(name, masks)
            raise InputError(f"explanations.regions: {subject} has no region {name}. {hint}")
        members[name] = every[masks[name]]
    if (highest := max(targets.channels, default=0)) >= len(every):
        raise InputError(
            f"explanations.channels: {subject} has no channel {highest}. Choose from 0 to "
            f"{every[-1]}."
        )
    members |= {f"channel {at}": every[[at]] for at in targets.channels}
    fitted = {name: at[is_fitted[at]] for name, at in members.items() if is_fitted[at].any()}
    if not fitted:
        raise InputError(
            f"explanations: none of those channels varies in {subject}. Choose others."
        )
    return fitted


def _means(brain: Recording, members: list[np.ndarray], tested: np.ndarray) -> np.ndarray:
    """(kept samples, targets): NaN for all but the test samples at which a target has data."""
    means, columns = np.full((len(brain.runs), len(members)), np.nan), brain.is_kept.cumsum() - 1
    for rows in (tested[block] for block in split(len(tested), _ROWS_PER_READ)):
        data = brain.data[rows]
        for at, channels in enumerate(members):
            counts = brain.observed(rows, columns[channels]).sum(axis=1)  # Missing ones are zeros.
            means[rows, at] = data[:, columns[channels]].sum(axis=1) / np.where(
                counts, counts, np.nan
            )
    return means


def _checked(
    encoder: FittedEncoder,
    features: Features,
    phrases: list[range],
    n_words: np.ndarray,
    placement: Placement,
    recorded: np.ndarray,
    circle: Circle,
) -> np.ndarray:
    """(shifts, targets). The number of words is first regressed out of the recordings.

    n_words: (words,), which is more than 1 for a trial.
    """
    reach = words_in_reach(placement.samples, placement.timeline, placement.delays)
    is_tested = reach[circle.places >= 0].sum(axis=0) > 0
    phrases = [phrase for phrase in phrases if is_tested[phrase].all()]
    if not phrases:
        return np.full((circle.size, recorded.shape[1]), np.nan)
    sizes, words = list(map(len, phrases)), np.concatenate(phrases)
    owners = np.repeat(np.arange(len(phrases)), sizes)
    members = sparse.csr_array((np.ones(len(words)), (owners, words)), (len(phrases), len(n_words)))
    scores = encoder.predict_phrases([of_phrases(features, phrases)], sizes)
    scores, follows = beyond_length(scores, members @ n_words), sparse.csr_array(members @ reach.T)
    how = placement.samples, placement.timeline, placement.delays
    rate = delayed_features(np.c_[n_words].astype(float), *how, is_summed=True)
    # A sample without words lies off the line that the others lie on.
    rate = np.column_stack([np.ones(len(rate)), rate, rate > 0])
    differences = []
    for of_target, series in zip(scores.T, recorded.T.copy(), strict=True):
        rows = ~np.isnan(series)
        series[rows] -= rate[rows] @ np.linalg.lstsq(rate[rows], series[rows], 1e-9)[0]
        differences.append(shifted_differences(of_target, follows, series, circle))
    return for_pauses(np.column_stack(differences), circle)
