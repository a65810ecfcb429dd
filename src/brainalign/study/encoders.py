"""One subject's fit as a `FittedEncoder`, from what a study has stored."""

from dataclasses import replace

import numpy as np

from brainalign.core.split import Split
from brainalign.encoding.alignment import training_words
from brainalign.encoding.components import chosen_design
from brainalign.encoding.design import Design
from brainalign.encoding.encoder import FittedEncoder, Sampling, Scaling
from brainalign.encoding.fits import Fitter
from brainalign.encoding.placement import Placement
from brainalign.encoding.projection import Projection
from brainalign.encoding.removal import remove_from
from brainalign.io.npz import folds_of_layer
from brainalign.io.stored_inputs import load_features, load_recording
from brainalign.study.arguments import EncoderInputs
from brainalign.study.selector import load_selector
from brainalign.study.stored_fits import load_components, load_placement


def fit_encoder(inputs: EncoderInputs, device: str, threads: int) -> FittedEncoder:
    """With test runs it is the fit that the study scores, and otherwise one on all samples."""
    placement, stories = load_placement(inputs.alignment)
    every = Split(1, list(range(sum(placement.timeline.kept_runs))), [], placement.moments)
    split = placement.fits[0] if placement.folding.held_out else every
    sampling, projections, scalings, designs = _sampling(inputs, placement, split), [], [], []
    for part in inputs.parts:
        fold = folds_of_layer(part.designs, part.layer, "layer")[0]
        features, reduction = load_features(part.features, part.layer, stories), part.reduction
        if split is not every:
            count = load_components(part.designs, part.layer, fold)
            reduction = replace(reduction, components=count or None)
        selector = load_selector(part.selector_inputs, threads) if split is every else None
        designs.append(chosen_design(features, placement, split, reduction, selector))
        resampling = sampling.resampling_of(features)
        reduction = replace(
            reduction, components=designs[-1].components or None, resampling=resampling
        )
        projections.append(Projection.of(features, placement.of_rows(features), split, reduction))
        scalings.append(Scaling.of(projections[-1], features, placement, split.train, sampling))
    design, slopes = Design.joined(designs, inputs.method) if inputs.method else designs[0], None
    if inputs.is_residual:
        design, slopes = remove_from(designs[0], designs[1].beside(*designs[2:]))
    recording = load_recording(inputs.recording)
    found = Fitter(recording, inputs.search, device, threads).weights(design)
    values = found.values if slopes is None else np.vstack([found.values, -slopes @ found.values])
    weights, penalties = map(recording.on_all_channels, (values, found.penalties))
    return FittedEncoder(projections, sampling, weights, penalties, scalings)


def _sampling(inputs: EncoderInputs, placement: Placement, split: Split) -> Sampling:
    timeline, reduction = placement.timeline, inputs.parts[0].reduction
    starts = set(np.atleast_1d(timeline.start_time).tolist())
    word_samples = placement.samples[training_words(placement.samples, timeline, split.train)]
    return Sampling(
        tr=None if inputs.samples_are_words else timeline.tr,
        start_time=starts.pop() if len(starts) == 1 else None,
        trim=list(timeline.trim),
        delays=placement.delays,
        boundary=inputs.boundary,
        resampling=reduction.resampling,
        high_pass=timeline.high_pass if reduction.standardise else None,
        words_per_sample=len(word_samples) / max(1, len(np.unique(word_samples))),
    )
