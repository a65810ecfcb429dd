"""Which controls each model gets, their designs, the banded fits, and the tables."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from brainalign.analyses.controls.settings import PREVIOUS_WORDS, Keys
from brainalign.analyses.time_shift.plan import named_sets
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, ModelVariant, NamedSet
from brainalign.core.files import Label
from brainalign.core.keys import only
from brainalign.core.spelling import suggestion
from brainalign.encoding.settings import Search
from brainalign.models.acoustic import Acoustic
from brainalign.models.model import Model
from brainalign.models.properties import Properties
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import feature_set, layers_by_variant, usual_set
from brainalign.study.sizes import controls_mb, design_mb, fit_seconds, largest_mb
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.controls"
_PROPERTIES = ("rate", "length", "frequency", "position", "sentence_position", "punctuation")
_ACOUSTIC = ("envelope", "log_mel")
_OF_THE_MODEL = ("embedding", "untrained", PREVIOUS_WORDS)
_USUAL = (*_PROPERTIES, *_ACOUSTIC, *_OF_THE_MODEL)
# A model may bear one of these names, and is then the control that the name stands for.
_YIELDING = ("frequency", *_ACOUSTIC, PREVIOUS_WORDS)
_PLAIN_KINDS = ("properties", "acoustic")  # They get controls only where they are named.


def plan(planner: EncodingPlan) -> None:
    study, settings = planner.study, planner.study.settings(Keys).controls
    if is_default := settings.features is None:
        names = simplest_rival(planner)
        sets = _sets_with_rival(planner, names, settings.for_)
    else:
        names = _control_names(planner, settings.features or [])
        sets = _controlled_sets(planner, names, settings.for_)
    if not (layers := layers_by_variant(sets)):
        return

    def controlled(subject: str, variant: ModelVariant) -> Path:
        banded = _designs(planner, subject, variant, layers[variant], names, is_default)
        return _fit(planner, subject, variant, banded, names)

    work = call(
        f"{_PACKAGE}.tables:gather_variances",
        group=planner.group,
        controlled=planner.of_subjects(controlled, layers),
        is_cross_validated=planner.is_cross_validated,
    )
    means, folder = study.table("controls_group"), study.output / "channels/controls"
    writes = {"table": study.table("controls"), "means": means, "folder": folder}
    first = [controlled(subject, next(iter(layers))) for subject in planner.subjects]
    needs = Needs(lambda _: 1000 + 3 * sum(map(largest_mb, first)))
    study.add(Task("control_tables", work, writes, needs=needs))
    figure_keys = study.config.figures
    work = call(
        f"{_PACKAGE}.present:draw",
        means=means,
        voxels=figure_keys.voxels,
        regions=figure_keys.regions,
    )
    figure = study.figure("controls", work)
    study.report_parts.append(
        call(
            f"{_PACKAGE}.present:present",
            means=means,
            figure=figure,
            names=settings.features or names,
            is_asked=not is_default or bool(settings.for_),
        )
    )


def _designs(
    planner: EncodingPlan,
    subject: str,
    variant: ModelVariant,
    layers: list[int],
    names: Sequence[str],
    is_default: bool,
) -> Path:
    timeline, alignment = planner.stories.timelines[subject], planner.alignment(subject)
    if planner.study.makes(banded := planner.study.cache / f"control_designs/{timeline}/{variant}"):
        return banded
    reduction, scored = (
        planner.designs.reduction(variant),
        planner.models[variant.model].scored_layers,
    )
    has_choice = scored is None or len(scored) > len(layers)
    picks_best = is_default and has_choice and not planner.study.settings(Keys).controls.for_
    if is_default:  # A model may bear any of its names.
        sets = {name: FeatureSet(plain_model(planner, name), "learned", 0, 1) for name in names}
    else:
        sets = _bands(planner, names, variant)
    bands = {
        name: (planner.features(subject, features.variant), features.layer)
        for name, features in sets.items()
    }
    counts: dict[str, int | Path | None] = {}
    for name in (name for name in sets if name in planner.study.models and not is_default):
        count = planner.designs.reduction(sets[name].variant).components
        counts[name] = planner.designs.of(subject, sets[name].variant) if count == "auto" else count
    work = call(
        f"{_PACKAGE}.design:add_controls",
        designs=(designs := planner.designs.of(subject, variant)),
        bands=bands,
        counts=counts,
        alignment=alignment,
        layers=layers,
        reduction=reduction,
        of_previous=[name for name in sets if name == PREVIOUS_WORDS and name not in counts],
        may_be_constant=is_default,
        scores=[planner.scores(subject, variant) for subject in planner.subjects]
        if picks_best
        else [],
    )
    folders, name = [folder for folder, _ in bands.values()], f"{timeline}/{variant}"
    needs = Needs(
        lambda _: design_mb(folders, alignment, reduction.components) + 3 * largest_mb(designs), 2
    )
    writes = {"banded": banded}
    return planner.study.add(Task("control_design", work, writes, name, timeline, needs=needs))


def _fit(
    planner: EncodingPlan, subject: str, variant: ModelVariant, banded: Path, names: Sequence[str]
) -> Path:
    recording, name = planner.recording(subject), f"{subject}/{variant}"
    search = only(Search, planner.study.config.encoding)
    work = call(
        f"{_PACKAGE}.jobs:fit_with_controls",
        recording=recording,
        banded=banded,
        passages=planner.passages(subject),
        search=search,
        decompositions=Label((shared := planner.designs.decompositions(subject, variant)) or ""),
    )
    designs = planner.designs.of(subject, variant)
    n_searches = 5 + 4 * len(names) * (len(names) > 1)
    needs = Needs(
        lambda threads: controls_mb(recording, designs, banded, len(names), search, threads),
        4 * n_searches * planner.fit_seconds(subject, variant),
        lambda: 5 * n_searches * fit_seconds(recording, banded),
        can_use_gpu=True,
    )
    writes = {"controlled": planner.study.cache / f"controls/{name}"}
    after = [shared] if shared else []
    return planner.study.add(Task("controls", work, writes, name, subject, "torch", needs, after))


def simplest_rival(planner: EncodingPlan) -> list[str]:
    if not planner.dataset.has_words:
        return ["envelope"] * bool(planner.dataset.subjects[planner.subjects[0]].audio)
    if planner.modality.has_trials:
        return ["length"]
    return ["length", "frequency"] if planner.modality.samples_are_words else ["rate"]


def _sets_with_rival(
    planner: EncodingPlan, names: Sequence[str], named: Sequence[NamedSet] | None
) -> list[FeatureSet]:
    """Unless they are named, those of every model that is more than the rival itself."""
    study = planner.study
    if named and names:
        return [feature_set("controls.for", keys, study.models) for keys in named]

    def is_rival(model: Model) -> bool:
        if isinstance(kind := model.settings, Properties):
            return not kind.columns and set(kind.properties) <= set(names)
        return isinstance(kind, Acoustic) and kind.feature in names

    sets = [*named_sets(study), *study.displayed_sets()] if names else []
    return [features for features in sets if not is_rival(study.models[features.model])]


def _control_names(planner: EncodingPlan, given: Sequence[str]) -> list[str]:
    for name in planner.study.models.keys() & given & {*_USUAL} - {*_YIELDING}:
        raise InputError(f"controls: {name} is a usual control and a model. Rename the model.")
    if not planner.modality.samples_are_words:
        if PREVIOUS_WORDS in set(given) - planner.study.models.keys():
            raise InputError(f"controls: {PREVIOUS_WORDS} needs a sample for each word. Remove it.")
        return list(given)
    if list(given) == ["rate"]:
        raise InputError("controls: rate does not vary where each sample is a word. Choose others.")
    return [name for name in given if name != "rate"]  # Every sample is one word.


def _controlled_sets(
    planner: EncodingPlan, names: Sequence[str], named: Sequence[NamedSet] | None
) -> list[FeatureSet]:
    models = planner.study.models

    def has_controls(features: FeatureSet) -> bool:
        return any(
            (name, features.layer) != ("embedding", 0)
            for name in _bands(planner, names, features.variant)
        )

    if named and not names:
        raise InputError("controls.features is missing. Add it, as in [rate, length].")
    if named:
        sets = [feature_set("controls.for", keys, models) for keys in named]
        for named_set in sets:
            if not has_controls(named_set):
                raise InputError(
                    f"controls.for: none of the controls applies to layer {named_set.layer} of "
                    f"{named_set.model}. Add one such as rate."
                )
        return sets
    usual = [usual_set(model) for model in models.values() if model.kind not in _PLAIN_KINDS]
    sets = [
        features
        for features in named_sets(planner.study) or usual
        if features.model not in names and has_controls(features)
    ]
    if names and not sets:
        raise InputError("controls: they apply to no model. Name one under controls.for.")
    return sets


def _bands(
    planner: EncodingPlan, names: Sequence[str], variant: ModelVariant
) -> dict[str, FeatureSet]:
    """The controls that this model can have. One without a layer takes the model's.

    They are embedded under names that no user's model can have, and are never scored alone.
    """
    model, bands = planner.models[variant.model], {}
    for name in names:
        if name in planner.study.models or name not in _USUAL:
            if name != model.name:
                bands[name] = _named_control(name, planner.study.models)
        elif name not in _OF_THE_MODEL:
            bands[name] = FeatureSet(plain_model(planner, name), "learned", 0, 1)
        elif name == PREVIOUS_WORDS and model.settings.has_vectors:
            bands[name] = variant.at(None)
        elif name == "embedding" and model.has_word_embedding:
            bands[name] = FeatureSet(model.name, "learned", 0, variant.context)
        elif name == "untrained" and (twin := model.untrained()):
            planner.models[twin.name] = twin
            bands[name] = FeatureSet(twin.name, "learned", None, variant.context)
    return bands


def plain_model(planner: EncodingPlan, *names: str) -> str:
    """The name of a model of these word properties, or of one feature of the sound."""
    given: dict[str, Any] = {"kind": "acoustic", "feature": names[0]}
    if names[0] in _PROPERTIES:
        given = {"kind": "properties", "properties": list(names)}
    if "frequency" in names:
        given["language"] = planner.study.settings(Keys).controls.language
    model_name = "-".join(["_property", *names])
    if model_name not in planner.models:
        planner.models[model_name] = planner.study.model(model_name, given)
    return model_name


def _named_control(name: str, models: Mapping[str, Model]) -> FeatureSet:
    if name not in models:
        known = [*_USUAL, *models]
        raise InputError(f"controls: {name} is no control or model. {suggestion(name, known)}")
    if not models[name].settings.has_vectors:
        raise InputError(
            f"controls: {name} is a {models[name].kind} model. List its parts instead."
        )
    if len(models[name].scored_layers or []) != 1 or len(models[name].contexts) != 1:
        raise InputError(
            f"controls: as a control, {name} must have one layer and one context. "
            f"Set them under models.{name}."
        )
    return feature_set("controls", name, models)
