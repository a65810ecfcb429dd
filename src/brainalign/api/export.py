"""Taking a subject's fitted model out of a study."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, Literal

import numpy as np

from brainalign.api.options import as_config_keys, device_of, numpy_threads, plain
from brainalign.api.prediction import EncodingModel, Part, source_digest
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, SetKeys
from brainalign.core.keys import as_config, only
from brainalign.core.spelling import suggestion
from brainalign.core.split import Split
from brainalign.core.validation import parsed
from brainalign.encoding.components import chosen_design
from brainalign.encoding.design import Design
from brainalign.encoding.encoder import FittedEncoder, Sampling
from brainalign.encoding.fits import Fitter
from brainalign.encoding.placement import Placement
from brainalign.encoding.projection import Projection
from brainalign.encoding.settings import Search
from brainalign.io.npz import folds_of_layer, load_arrays
from brainalign.io.stored_inputs import load_features, load_layout, load_recording
from brainalign.models.joined import Joined
from brainalign.models.model import Model
from brainalign.models.networks.description import Description
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import feature_set
from brainalign.study.selector import load_selector
from brainalign.study.stored_fits import load_components, load_placement
from brainalign.workflow.jobs import require_current
from brainalign.workflow.plan import plan_encoding

_OF_THE_STUDY = ("layers", "contexts", "uniform_attention", "restart_each_run", "components")


def export_model(
    config: str | os.PathLike[str] | Mapping[str, Any],
    *,
    subject: str,
    model: str,
    layer: int | None = None,
    context: int | Literal["full"] | None = None,
    attention: Literal["learned", "uniform"] = "learned",
) -> EncodingModel:
    """Fit one subject and feature set of a study that has been run, and keep the weights.

    With `encoding.test_runs` it is the fit that the study scored. Otherwise it is a fit on all
    samples, which no score has tested.

    config: the study's config, or its file. Its relative paths start from the working directory.
    layer, context: needed where the model is scored at several.
    """
    planner = plan_encoding(as_config_keys(config))
    study = planner.study
    if subject not in planner.subjects:
        raise InputError(
            f"subject: there is no {subject!r}. {suggestion(str(subject), planner.subjects)}"
        )
    named = {"model": model, "layer": layer, "context": context, "attention": attention}
    chosen = feature_set("export", parsed(SetKeys, plain(named)), study.models)
    require_current(
        study, [planner.designs.of(subject, chosen.variant), planner.recording(subject)]
    )
    placement, stories = load_placement(planner.alignment(subject))
    sets = planner.designs.parts(chosen.variant) or [chosen]
    parts, projections, designs = zip(
        *(_part(planner, subject, features, placement, stories) for features in sets), strict=True
    )
    settings, recording = study.models[model].settings, load_recording(planner.recording(subject))
    design = Design.joined(designs, settings.method) if isinstance(settings, Joined) else designs[0]
    device, search = device_of({"device": study.config.device}), only(Search, study.config.encoding)
    found = Fitter(recording, search, device, numpy_threads()).weights(design)
    weights, penalties = map(recording.on_all_channels, (found.values, found.penalties))
    return EncodingModel(
        FittedEncoder(projections, _sampling(planner, placement), weights, penalties),
        f"brainalign, dataset {study.kind}: predicted by {model}",
        list(parts),
        asdict(replace(planner.dataset.word_format, onsets=None, run_column=None)),
        load_layout(planner.layout(subject)).geometry,
    )


def _part(
    planner: EncodingPlan,
    subject: str,
    feature_keys: FeatureSet,
    placement: Placement,
    stories: list[str],
) -> tuple[Part, Projection, Design]:
    designs = planner.designs.of(subject, feature_keys.variant)
    reduction = planner.designs.reduction(feature_keys.variant)
    if planner.models[feature_keys.model].settings.reads() != "words":
        raise InputError(
            f"model: {feature_keys.model} reads no words, so it cannot predict a new text."
        )
    fold = folds_of_layer(designs, feature_keys.layer, "layer")[0]
    features = load_features(planner.embeddings(feature_keys.variant), feature_keys.layer, stories)
    if placement.folding.held_out:
        split, selector = placement.fits[0], None
        reduction = replace(
            reduction, components=load_components(designs, feature_keys.layer, fold) or None
        )
    else:
        split = Split(1, list(range(sum(placement.timeline.kept_runs))), [], placement.moments)
        selector = load_selector(
            planner.designs.selector_inputs(subject, feature_keys.variant), numpy_threads()
        )
    design = chosen_design(features, placement, split, reduction, selector)
    count, model = design.components or None, planner.models[feature_keys.model]
    projection = Projection.of(
        features, placement, split.train, replace(reduction, components=count)
    )
    words = load_arrays(planner.stories.words, without=["cells"])["words"].tolist()
    keys, width = _keys(planner, model, feature_keys), features.vectors.shape[1]
    primer = model.settings.primer(words)
    digest = "" if primer is None else source_digest(keys.get("source"))
    part = Part(feature_keys.model, feature_keys.layer, keys, primer, width, digest)
    return part, projection, design


def _keys(planner: EncodingPlan, model: Model, features: FeatureSet) -> dict[str, Any]:
    """As `embed_words` takes them."""
    given = as_config(model.settings)
    keys = {name: value for name, value in given.items() if name not in _OF_THE_STUDY}
    if os.path.exists(source := keys.get("source", "")):
        keys["source"] = os.path.abspath(source)
    if description := planner.study.description(model):
        keys["revision"] = Description.load(description).revision
    context = {"context": features.context} if "contexts" in given else {}
    return (
        keys
        | context
        | {"kind": model.kind, "attention": features.attention, "layers": [features.layer]}
    )


def _sampling(planner: EncodingPlan, placement: Placement) -> Sampling:
    timeline, encoding = placement.timeline, planner.study.config.encoding
    starts = set(np.atleast_1d(timeline.start_time).tolist())
    return Sampling(
        tr=None if planner.modality.samples_are_words else timeline.tr,
        start_time=starts.pop() if len(starts) == 1 else None,
        trim=list(timeline.trim),
        delays=placement.delays,
        boundary=encoding.boundary,
        resampling=encoding.resampling,
        high_pass=timeline.high_pass if encoding.standardise else None,
    )
