"""Taking a subject's fitted model out of a study."""

import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any, Literal

from brainalign.api.fit import find_fit
from brainalign.api.options import device_of, numpy_threads
from brainalign.api.prediction import EncodingModel, Part, files_digest
from brainalign.core.feature_set import FeatureSet
from brainalign.core.keys import as_config
from brainalign.io.formats.npy import stored_shape
from brainalign.io.npz import layer_file, load_arrays
from brainalign.io.stored_inputs import load_layout
from brainalign.models.networks.description import Description
from brainalign.study.encoders import fit_encoder
from brainalign.study.encoding_plan import EncodingPlan

_OF_THE_STUDY = (
    "layers",
    "depths",
    "contexts",
    "uniform_attention",
    "restart_each_run",
    "components",
)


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
    planner, chosen = find_fit(config, subject, model, layer, context, attention)
    study, inputs = planner.study, planner.encoder_inputs(subject, chosen)
    encoder = fit_encoder(inputs, device_of({"device": study.config.device}), numpy_threads())
    words = load_arrays(planner.stories.words, without=["cells"])["words"].tolist()
    parts = []
    for features, part in zip(planner.designs.sources(chosen), inputs.parts, strict=True):
        settings, keys = planner.models[features.model].settings, _keys(planner, features)
        primer = settings.primer(words) if settings.reads() == "words" else None
        stored = layer_file(part.features, part.layer)
        is_by_sample = str(load_arrays(stored, without=["vectors"]).get("rows")) == "samples"
        width, digest = (
            stored_shape(stored, "vectors")[1],
            "" if primer is None else files_digest(keys),
        )
        parts.append(Part(features.model, part.layer, keys, primer, width, digest, is_by_sample))
    return EncodingModel(
        encoder,
        f"brainalign, dataset {study.kind}: predicted by {model}",
        parts,
        asdict(replace(planner.dataset.word_format, onsets=None, run_column=None)),
        load_layout(planner.layout(subject)).geometry,
    )


def _keys(planner: EncodingPlan, features: FeatureSet) -> dict[str, Any]:
    """As `embed_words` takes them."""
    given = as_config((model := planner.models[features.model]).settings)
    keys = {name: value for name, value in given.items() if name not in _OF_THE_STUDY}
    for name in ("source", "adapters"):
        if os.path.exists(keys.get(name) or ""):
            keys[name] = os.path.abspath(keys[name])
    if description := planner.study.description(model):
        keys["revision"] = Description.load(description).revision
    context = {"context": features.context} if "contexts" in given else {}
    named = {"kind": planner.models[model.origin].kind, "attention": features.attention}
    return keys | context | named | {"layers": [features.layer]}
