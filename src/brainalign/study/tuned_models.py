"""Each tuned model as its network with adapters, and its controls as further models."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.files import Label
from brainalign.core.spelling import suggestion
from brainalign.models.huggingface import HuggingFace
from brainalign.models.model import Model
from brainalign.models.tuned import Tuned
from brainalign.study.feature_sets import feature_set


def with_adapters(declared: Mapping[str, Model], output: Path) -> dict[str, Model]:
    tunings = {name: m.settings for name, m in declared.items() if isinstance(m.settings, Tuned)}
    models = {}
    for name, model in declared.items():
        models[name] = _tuned(name, tunings[name], declared, output) if name in tunings else model
        for control in controls_of(tunings[name]) if name in tunings else []:
            if any(is_same_tuning(control, other) for other in tunings.values()):
                continue
            if (control_name := f"{name}-{control.target}") in declared:
                raise InputError(
                    f"models.{control_name}: a control of {name} has this name. Rename the model."
                )
            models[control_name] = _tuned(control_name, control, declared, output)
    return models


def adapter_folder(output: Path, name: str) -> Path:
    return output / "adapters" / name


def controls_of(tuning: Tuned) -> list[Tuned]:
    targets = tuning.controls if tuning.target == "recordings" else []
    return [replace(tuning, target=target, controls=[]) for target in targets]


def is_same_tuning(first: Tuned, second: Tuned) -> bool:
    return replace(first, controls=[]) == replace(second, controls=[])


def _tuned(name: str, tuning: Tuned, declared: Mapping[str, Model], output: Path) -> Model:
    section = f"models.{name}"
    origin = tuning.of if isinstance(tuning.of, str) else tuning.of.model
    if origin not in declared:
        raise InputError(
            f"{section}.of: {origin} is not under models. {suggestion(origin, declared)}"
        )
    network = declared[origin].settings
    if not isinstance(network, HuggingFace) or network.adapters:
        raise InputError(
            f"{section}.of: {origin} cannot be tuned. Name a model of the kind "
            "huggingface that has no adapters yet."
        )
    features = feature_set(f"{section}.of", tuning.of, declared)
    if not features.layer or features.attention != "learned":
        raise InputError(f"{section}.of: name a layer from 1, with its learned attention.")
    if not tuning.validation and len(tuning.rank) * len(tuning.learning_rate) > 1:
        raise InputError(
            f"{section}.validation: with 0, nothing is held out to choose a setting by. Raise it, "
            "or give one rank and one learning_rate."
        )
    folder = adapter_folder(output, name)
    settings = replace(
        network,
        layers=[features.layer],
        contexts=[features.context],  # type: ignore[list-item]
        depths=None,
        uniform_attention=[],
        adapters=Label(folder),
        adapter_files=[folder],
    )
    return Model(name, "tuned", settings, origin, tuning)
