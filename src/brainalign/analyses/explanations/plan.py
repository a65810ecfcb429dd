"""Each subject's model of its regions with its check, and one ranking for each feature set."""

from dataclasses import dataclass
from pathlib import Path

from brainalign.analyses.explanations.arguments import Corpus, Targets
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, NamedSet
from brainalign.core.keys import Count, Distinct, Filled, Natural, Some, key
from brainalign.core.spelling import suggestion
from brainalign.core.validation import true_as_defaults
from brainalign.io.patterns import existing_file
from brainalign.models.remote import HubModel
from brainalign.models.text import FULL
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import named_or_usual
from brainalign.study.sizes import design_mb, embedding_needs, fit_mb, megabytes
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.explanations"


@dataclass(frozen=True, kw_only=True)
class Explanations:
    for_: Some[NamedSet] | None = key(
        None, "A list of the feature sets to explain by. `null` is each model's middle layer."
    )
    phrases: Filled | None = key(
        None, "A text file with one phrase a line.", unset="the study's own text"
    )
    words: Count = key(
        5, "The length of the study's own phrases, which the check uses too. A trial stays whole."
    )
    regions: Distinct[str] | None = key(
        None, "A list of the regions to explain.", unset="the first 12, unless `channels` is set"
    )
    channels: Distinct[Natural] | None = key(
        None, "A list of single channels to explain, by their numbers from 0."
    )
    subjects: Distinct[str] | None = key(None, "A list of the subjects to explain.", unset="all")
    top: Count = key(20, "The number of phrases to list in each direction.")


@dataclass(frozen=True, kw_only=True)
class Keys:
    explanations: Explanations | None = key(
        None,
        "Rank phrases by the response that they are predicted to cause. `true` takes the defaults.",
        more="See [Explain](interpreting.md#explain).",
        short_form=true_as_defaults,
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    if not (settings := study.settings(Keys).explanations):
        return
    if planner.modality.is_by_location or planner.modality.has_kernels:
        raise InputError(
            "explanations needs one response to a phrase, and in MEG, EEG and iEEG that changes "
            "its sign with time. Remove it, or give the means of a time window as responses."
        )
    for name in (name for name in settings.subjects or [] if name not in planner.subjects):
        hint = suggestion(name, planner.subjects)
        raise InputError(f"explanations.subjects: there is no subject {name}. {hint}")
    subjects, ranked = settings.subjects or planner.subjects, []
    for features in _sets(planner, settings):
        models = [_plan_model(planner, subject, features, settings) for subject in subjects]
        ranked.append((features, models, _plan_ranking(planner, features, models, settings)))
    work = call(
        f"{_PACKAGE}.tables:write_tables",
        subjects=subjects,
        ranked=ranked,
        q=study.config.significance.q,
        dataset=study.kind,
    )
    table, checks = study.table("explanations"), study.table("explanation_checks")
    study.add(
        Task("explanation_tables", work, {"table": table, "checks": checks}, needs=Needs(500))
    )
    figure = study.figure("explanations", call(f"{_PACKAGE}.present:draw", table=table))
    how = {"figure": figure, "has_corpus": bool(settings.phrases)}
    study.report_parts.append(
        call(f"{_PACKAGE}.present:present", table=table, checks=checks, **how)
    )


def _sets(planner: EncodingPlan, settings: Explanations) -> list[FeatureSet]:
    models = planner.study.models
    sets = named_or_usual("explanations.for", settings.for_, models)
    kinds, faults = {name: model.settings for name, model in models.items()}, {}
    for name, kind in kinds.items():
        embeds_new_text = kind.primer([]) is not None and not kind.read_columns()
        if not (kind.has_vectors and kind.reads() == "words"):
            faults[name] = "has no vectors of its own for the study's words"
        elif settings.phrases and not embeds_new_text:
            faults[name] = "cannot embed new phrases, since it needs the study's own files"
        elif not settings.for_ and models[name].kind == "properties":
            faults[name] = "says nothing of a phrase's meaning, so it must be named"
    usable = [features for features in sets if features.model not in faults]
    if not usable or (settings.for_ and usable != sets):
        name = next(features.model for features in sets if features not in usable)
        raise InputError(f"explanations.for: {name} {faults[name]}. Name a network, for example.")
    return usable


def _plan_model(
    planner: EncodingPlan, subject: str, features: FeatureSet, settings: Explanations
) -> Path:
    inputs = planner.encoder_inputs(subject, features)
    (part,), name = inputs.parts, f"{subject}/{features.variant}/{features.layer}"
    work = call(
        f"{_PACKAGE}.fitting:fit_targets",
        inputs=inputs,
        subject=subject,
        targets=Targets(planner.group.regions, settings.regions, settings.channels or []),
        words=planner.stories.words,
        circle=planner.circle(subject),
        length=1 if planner.modality.has_trials else settings.words,
    )

    def memory(threads: int) -> float:
        building = design_mb([part.features], inputs.alignment, part.reduction.components)
        return building + 2 * fit_mb(inputs.recording, part.designs, inputs.search, threads)

    needs = Needs(memory, 1 + planner.fit_seconds(subject, features.variant), can_use_gpu=True)
    writes = {"model": planner.study.cache / f"explanations/models/{name}.npz"}
    return planner.study.add(Task("explanation_model", work, writes, name, subject, "torch", needs))


def _plan_ranking(
    planner: EncodingPlan, features: FeatureSet, models: list[Path], settings: Explanations
) -> Path:
    study, model = planner.study, planner.study.models[features.model]
    words, embeddings = planner.stories.words, planner.embeddings(features.variant)
    corpus, environment = None, "analysis"
    needs = Needs(lambda _: 300 + 6 * megabytes(embeddings), 5)
    if settings.phrases:
        file = existing_file("phrases", settings.phrases, section="explanations")
        network = model.settings.narrowed(features.attention, features.context)
        corpus = Corpus(file, network, study.description(model), features.context)
        environment = network.needed_environment()
        n_read = 1 if features.context == FULL or not isinstance(network, HubModel) else 5
        seconds = 30 + 1500 * n_read * megabytes(file)
        embedding = embedding_needs(network, words, corpus.description, features.context)
        needs = Needs(embedding.memory_mb, seconds, can_use_gpu=network.can_use_gpu)
    work = call(
        f"{_PACKAGE}.ranking:rank_phrases",
        models=models,
        words=words,
        run_starts=planner.stories.restarts(model.settings),
        embeddings=embeddings,
        corpus=corpus,
        length=1 if planner.modality.has_trials else settings.words,
        top=settings.top,
    )
    name = f"{features.variant}/{features.layer}"
    writes = {"ranking": study.cache / f"explanations/rankings/{name}.npz"}
    return study.add(
        Task("explanation_ranking", work, writes, name, model.name, environment, needs)
    )
