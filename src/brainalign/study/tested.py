"""A network that is tested by itself, as it is and with one layer at a time made uniform."""

import json
from collections.abc import Mapping
from dataclasses import replace

from brainalign.core.errors import InputError
from brainalign.core.files import Label
from brainalign.models.huggingface import HuggingFace
from brainalign.models.model import Model
from brainalign.models.networks.architecture import Architecture
from brainalign.models.networks.description import known_architecture
from brainalign.study.study import Study
from brainalign.study.variants import Tested, VariantKeys


def tested_models(
    section: str, names: str | list[str] | None, models: Mapping[str, Model]
) -> list[Model]:
    testable = [name for name, model in models.items() if isinstance(model.settings, HuggingFace)]
    choice = f"one of: {', '.join(testable)}" if testable else "a model of Hugging Face"
    untuned = [name for name in testable if not models[name].tuning]
    if names is None and len(untuned) != 1:
        raise InputError(f"{section}.model is missing. Choose {choice}.")
    chosen = [names] if isinstance(names, str) else names or untuned
    for name in chosen:
        if name not in testable:
            fault = (
                f"of kind {models[name].kind}" if name in models else "which is not under models"
            )
            raise InputError(f"{section}.model is {name}, {fault}. Choose {choice}.")
    return [models[name] for name in chosen]


def plan_variants(study: Study, section: str, model: Model, settings: VariantKeys) -> Tested:
    network, description = model.settings, study.description(model)
    assert isinstance(network, HuggingFace)
    assert description
    request = model.request("uniform")
    if settings.uniform_attention != "own":
        key = f"{section}.uniform_attention"
        request = replace(request, key=key, layers=settings.uniform_attention)
    return Tested(
        replace(network.narrowed("learned", 1), pooling="mean", restart_each_run=False),
        network.uniform,
        description,
        study.selection(model, section, request),
        Label(study.cache / section / "store"),
    )


def architecture_of(tested: Tested) -> Architecture:
    """As far as it is known yet."""
    return known_architecture(tested.description) or Architecture("")


def memory_mb(tested: Tested) -> float:
    """With room for a batch's logits."""
    return tested.model.network_mb(architecture_of(tested), 0) + 1000


def seconds(tested: Tested, n_tokens: float) -> float:
    """On one core, for all variants."""
    altered = json.loads(tested.selection.read_text()) if tested.selection.exists() else []
    return architecture_of(tested).n_parameters * n_tokens * (1 + len(altered)) / 2.5e10
