"""Each tuned model beside its untuned layer and its controls: on the brain, and on language."""

from dataclasses import dataclass, replace
from pathlib import Path

from brainalign.analyses.agreement import plan as agreement
from brainalign.analyses.agreement.settings import Agreement, Items
from brainalign.analyses.agreement.settings import Keys as AgreementKeys
from brainalign.analyses.suites import plan as suites
from brainalign.analyses.tuning.arguments import Compared, Tests
from brainalign.core.errors import InputError
from brainalign.core.files import Label
from brainalign.core.keys import Name, key
from brainalign.models.model import Model
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import largest_mb
from brainalign.study.study import Study
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tested import memory_mb, plan_variants, tested_models
from brainalign.study.tuned_models import adapter_folder, controls_of, is_same_tuning
from brainalign.study.tuning import tuned_subjects, untuned_network
from brainalign.study.variants import Tested, VariantKeys

_PACKAGE = "brainalign.analyses.tuning"
_USUAL_TESTS = ("perplexity", "agreement", "suites")


@dataclass(frozen=True, kw_only=True)
class Tuning:
    perplexity: bool = key(True, "`false` leaves out the perplexity on the test runs' words.")
    pairs: dict[Name, Items] = key(
        {},
        "Further sets of minimal pairs, each under a name and with the keys of `agreement.items`.",
        more="An example is `{blimp: {kind: blimp}}`. They are sampled and "
        "scored as `agreement` says.",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    tuning: Tuning = key(
        {},
        "The tests of language that tuned networks get, beside `agreement` and `suites`.",
        more="See [Tuning](tuning.md).",
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    if not (tuned := [model for model in study.models.values() if model.tuning]):
        return
    compared = [_compared(planner, model, tuned) for model in tuned]
    variants = [features.variant for c in compared for features in (c.features, c.untuned)]
    scores = planner.of_subjects(planner.scores, variants)
    work = call(
        f"{_PACKAGE}.gains:write_gains", group=planner.group, compared=compared, scores=scores
    )
    tables = {
        "table": study.table("tuning"),
        "means": study.table("tuning_group"),
    }
    needs = Needs(lambda _: 500 + 3 * largest_mb(*scores[variants[0]]))
    study.add(
        Task(
            "tuning_tables", work, tables | {"searches": study.table("tuning_search")}, needs=needs
        )
    )
    language = _plan_language(planner, tuned)
    voxels = study.config.figures.voxels
    work = call(f"{_PACKAGE}.present:draw", table=tables["table"], language=language, voxels=voxels)
    figure = study.figure("tuning", work)
    how = {"compared": compared, "language": language, "figure": figure}
    study.report_parts.append(call(f"{_PACKAGE}.present:present", **tables, **how))


def _compared(planner: EncodingPlan, model: Model, tuned: list[Model]) -> Compared:
    assert model.tuning
    features = model.variants[0].at(int(model.settings.layers[0]))
    controls = {
        str(control.target): other.name
        for control in controls_of(replace(model.tuning, controls=["shifted", "text"]))
        for other in tuned
        if other.tuning and is_same_tuning(control, other.tuning)
    }
    untuned, subjects = features._replace(model=model.origin), tuned_subjects(planner, model)
    adapters = adapter_folder(planner.study.output, model.name)
    return Compared(features, untuned, controls, subjects, model.tuning, adapters)


def _plan_language(planner: EncodingPlan, tuned: list[Model]) -> Path | None:
    study = planner.study
    settings, origins = study.settings(Keys).tuning, {model.name: model.origin for model in tuned}
    networks = [study.models[name] for name in dict.fromkeys([*origins.values(), *origins])]
    tests = Tests({}, {}, None)
    for model in tuned if settings.perplexity else []:
        read = untuned_network(planner, model)
        for name in (model.origin, model.name):
            tested = _tested(study, study.models[name], "agreement")
            work = call(
                f"{_PACKAGE}.perplexity:measure_perplexity",
                tested=tested,
                read=replace(read, alignments=[planner.alignment(planner.subjects[0])], layer=0),
            )
            tests.perplexity[name] = _add(study, f"perplexity/{name}", work, _needs(tested))
    of_pairs = study.settings(AgreementKeys).agreement
    for name in settings.pairs.keys() & _USUAL_TESTS:
        raise InputError(f"tuning.pairs.{name}: another test has that name. Rename it.")
    sets = {"agreement": of_pairs.items} if of_pairs else {}
    for name, items in (sets | settings.pairs).items():
        of_set = replace(of_pairs or Agreement(items=items), items=items)
        if name in settings.pairs:
            of_set = replace(of_set, conditions="all")
        pairs = agreement.plan_pairs(study, of_set, name if name in settings.pairs else None)
        tests.pairs[name] = pairs, {}
        for model in networks:
            tested = _tested(study, model, "agreement")
            scoring = agreement.scoring(tested, pairs, of_set.masked_scoring)
            tests.pairs[name][1][model.name] = _add(study, f"{name}/{model.name}", *scoring)
    if of_suites := study.settings(suites.Keys).suites:
        items_file = suites.plan_items(study, of_suites)
        causal = {model.origin for model in tested_models("suites", of_suites.model, study.models)}
        scores = {
            model.name: _add(
                study,
                f"suites/{model.name}",
                *suites.scoring(_tested(study, model, "suites"), items_file),
            )
            for model in networks
            if model.origin in causal
        }
        tests = tests._replace(suites=(items_file, scores) if scores else None)
    if not any(tests):
        return None
    work = call(
        f"{_PACKAGE}.language:write_changes",
        tests=tests,
        origins=origins,
        q=study.config.significance.q,
        dataset=study.kind,
    )
    writes = {"table": study.table("tuning_language")}
    return study.add(Task("tuning_language", work, writes, needs=Needs(1500)))


def _tested(study: Study, model: Model, section: str) -> Tested:
    """It shares that section's store, so the untuned network is scored once."""
    tested = plan_variants(study, "tuning", model, VariantKeys(uniform_attention=[]))
    return replace(tested, store=Label(study.cache / section / "store"))


def _needs(tested: Tested) -> Needs:
    return Needs(lambda _: memory_mb(tested), 20, can_use_gpu=True)


def _add(study: Study, name: str, work: Call, needs: Needs) -> Path:
    writes = {"scores": study.cache / f"tuning_tests/{name}.npz"}
    return study.add(Task("tuning_tests", work, writes, name, name, "torch", needs))
