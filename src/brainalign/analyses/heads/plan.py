"""Each head alone, the sets that are chosen or drawn, and each set's tests."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from brainalign.analyses.agreement.plan import items_label, plan_pairs, scoring_needs
from brainalign.analyses.agreement.settings import Keys as AgreementKeys
from brainalign.analyses.heads.arguments import BY_OTHERS, CHOSEN, RANDOM, Reading, Searched
from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant, usual_context
from brainalign.core.files import Label
from brainalign.core.keys import Count, Natural, key, only
from brainalign.encoding.settings import Search
from brainalign.io.formats.npy import stored_shape
from brainalign.models.huggingface import HuggingFace
from brainalign.models.layers import LayerRequest, Uniform
from brainalign.models.text import FULL
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import (
    embedding_needs,
    fit_mb,
    fit_seconds,
    held_mb,
    layer_design_mb,
    megabytes,
)
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tested import architecture_of, memory_mb, tested_models
from brainalign.study.variants import BASE_VARIANT, Tested

_PACKAGE = "brainalign.analyses.heads"
_EACH = "each"  # in place of a set's name, every head alone
_ROWS_PER_BATCH = 2 * 2048  # its tokens, which are copied once when the threads' parts are joined
_USUAL_HEADS = 12  # in a layer, for guesses at the work


@dataclass(frozen=True, kw_only=True)
class Heads:
    model: str | None = key(
        None,
        "The name, under `models`, of the network whose heads are searched.",
        more="Its `layers` are searched and scored, with its `uniform_values`.",
        unset="the only one of kind `huggingface`",
    )
    context: Literal["full"] | Count | None = key(
        None,
        "The number of words in each window, or `full`.",
        unset="the model's context nearest to 10 words",
    )
    size: Count = key(
        12, "The most heads to choose.", more="A head that brings no gain is never chosen."
    )
    region: str = key("all", "The region whose mean fit chooses the heads and tests them.")
    random_sets: Natural = key(
        10,
        "The number of random sets of heads to compare with.",
        more="Each costs one pass through the network, and a fit for each subject and layer.",
    )
    seed: Natural = key(0, "Seeds the random sets.")


@dataclass(frozen=True, kw_only=True)
class Keys:
    heads: Heads | None = key(
        None,
        "A search for the attention heads that predict the brain better when they are uniform.",
        more="`heads: {}` takes every default. See [Searching for heads](heads.md).",
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    if not (settings := study.settings(Keys).heads):
        return
    search, everyone = _Search(planner, settings), planner.subjects
    scores = search.scores(_EACH, None, everyone)
    chosen = search.chosen(CHOSEN, scores)
    files = {CHOSEN: chosen}
    for number in range(1, settings.random_sets + 1):
        files[f"{RANDOM}{number}"] = search.drawn(number, scores[everyone[0]], chosen)
    sets = {name: dict.fromkeys(everyone, file) for name, file in files.items()}
    set_scores = {name: search.scores(name, file, everyone) for name, file in files.items()}
    halves = everyone[::2], everyone[1::2]
    for number, (choosers, others) in enumerate([halves, halves[::-1]] * all(halves), start=1):
        file = search.chosen(
            name := f"half_{number}", {chooser: scores[chooser] for chooser in choosers}
        )
        sets.setdefault(BY_OTHERS, {}).update(dict.fromkeys(others, file))
        set_scores.setdefault(BY_OTHERS, {}).update(search.scores(name, file, others))

    labels = {"model": search.model.name, "context": search.context, "region": settings.region}
    work = call(
        f"{_PACKAGE}.jobs:write_tables",
        group=planner.group,
        scores=scores,
        set_scores=set_scores,
        sets=sets,
        labels=labels | {"values": search.searched.values},
    )
    names = {"table": "heads", "by_subject": "head_sets", "means": "head_sets_group"}
    tables = {key: study.table(name) for key, name in names.items()}
    study.add(Task("head_tables", work, tables, needs=_reading_needs(scores)))

    work = call(f"{_PACKAGE}.altered:save_network", searched=search.searched, heads=chosen)
    needs = Needs(lambda _: 2 * memory_mb(search.tested), seconds=10)
    writes = {"folder": study.output / "altered_network"}
    study.add(Task("head_network", work, writes, environment="torch", needs=needs))

    maps = call(f"{_PACKAGE}.figures:draw_heads", table=tables["table"])
    curves = call(f"{_PACKAGE}.figures:draw_sets", means=tables["means"])
    study.report_parts.append(
        call(
            f"{_PACKAGE}.present:present",
            table=tables["table"],
            means=tables["means"],
            agreement=search.agreement(files),
            figures=[study.figure("heads", maps), study.figure("head_sets", curves)],
            has_test_runs=bool(study.config.encoding.test_runs),
            seed=settings.seed,
        )
    )


class _Search:
    def __init__(self, planner: EncodingPlan, settings: Heads) -> None:
        self._planner, self._study, self._settings = planner, planner.study, settings
        (self.model,) = tested_models("heads", settings.model, planner.study.models)
        name, network = self.model.name, self.model.settings
        description = planner.study.description(self.model)
        assert isinstance(network, HuggingFace)
        assert description
        usual = usual_context(self.model.contexts)
        self.context: int | str = settings.context or usual
        if self.context == FULL and network.pooling == "window":
            raise InputError(f"heads.context: full does not suit the pooling of {name}.")
        layers = network.layers if network.layers == "all" else [n for n in network.layers if n]
        if not layers:
            raise InputError(f"heads: layer 0 has no heads. Add others to models.{name}.layers.")
        uniform = Uniform(network.uniform_values)
        request = LayerRequest(name, f"heads, at models.{name}.layers", layers, None, uniform)
        self._selection = planner.study.selection(self.model, "heads", request)
        unaltered = network.narrowed("learned", self.context)
        self.searched = Searched(Label(name), unaltered, uniform.values, description)
        self.tested = Tested(unaltered, uniform, description, self._selection, "")
        self._folder = planner.study.cache / "heads"

    def chosen(self, name: str, scores: Mapping[str, Path]) -> Path:
        work = call(
            f"{_PACKAGE}.jobs:choose_heads",
            group=self._planner.group,
            scores=scores,
            region=self._settings.region,
            size=self._settings.size,
        )
        return self._set(name, work, _reading_needs(scores))

    def drawn(self, number: int, searched: Path, like: Path) -> Path:
        seed = [self._settings.seed, number]
        work = call(f"{_PACKAGE}.jobs:choose_at_random", searched=searched, like=like, seed=seed)
        return self._set(f"{RANDOM}{number}", work, Needs(lambda _: megabytes(searched)))

    def scores(self, name: str, heads: Path | None, subjects: Sequence[str]) -> dict[str, Path]:
        timelines = self._planner.stories.timelines
        designs = self._designs(name, heads, {timelines[subject]: subject for subject in subjects})
        return {
            subject: self._fits(name, subject, designs[timelines[subject]]) for subject in subjects
        }

    def agreement(self, sets: Mapping[str, Path]) -> Path | None:
        if not (settings := self._study.settings(AgreementKeys).agreement):
            return None
        pairs, scoring, scores = plan_pairs(self._study, settings), settings.masked_scoring, {}
        for name, heads in {BASE_VARIANT: None, **sets}.items():
            work = call(
                f"{_PACKAGE}.altered:score_agreement",
                searched=self.searched,
                heads=heads,
                pairs=pairs,
                masked_scoring=scoring,
            )
            needs = scoring_needs(self.tested, pairs, scoring)
            writes = {"scores": self._folder / f"agreement/{name}.npz"}
            task = Task("head_agreement", work, writes, name, name, "torch", needs)
            scores[name] = self._study.add(task)
        work = call(
            f"{_PACKAGE}.jobs:write_agreement",
            pairs=pairs,
            scores=scores,
            items=items_label(settings),
            q=settings.q,
            seed=settings.seed,
        )
        writes = {"table": self._study.table("head_sets_agreement")}
        return self._study.add(Task("head_agreement_table", work, writes, needs=Needs(1500)))

    def _set(self, name: str, work: Call, needs: Needs) -> Path:
        writes = {"heads": self._folder / f"sets/{name}.json"}
        return self._study.add(Task("head_sets", work, writes, name, "sets", needs=needs))

    def _designs(
        self, name: str, heads: Path | None, members: Mapping[str, str]
    ) -> dict[str, Path]:
        """members: a subject of each timeline."""
        planner, model = self._planner, self.searched.model
        variant, words = (
            ModelVariant(self.model.name, "learned", self.context),
            planner.stories.words,
        )
        reading = Reading(
            words,
            self.context,
            planner.stories.restarts(model),
            self._selection,
            planner.designs.reduction(variant),
            [
                (planner.alignment(n), planner.designs.selector_inputs(n, variant))
                for n in members.values()
            ],
        )
        work = call(
            f"{_PACKAGE}.designs:build_designs",
            searched=self.searched,
            reading=reading,
            heads=heads,
        )
        folders = {member: self._folder / f"designs/{name}/{member}" for member in members}

        def memory(_: int) -> float:
            """The vectors lie on the disk, but for a batch's of all variants, or one layer's."""
            facts, n_words = architecture_of(self.tested), stored_shape(words, "words")[0]
            n_variants = 1 if heads else 1 + (facts.n_heads or 0)
            width, components = (
                facts.n_outputs // ((facts.depth or 0) + 1),
                reading.reduction.components,
            )
            designing = max(
                layer_design_mb(n_words, width, alignment, components)
                + max(
                    map(held_mb, selector_inputs.recordings if selector_inputs else []), default=0
                )
                for alignment, selector_inputs in reading.timelines
            )
            return model.network_mb(facts, _ROWS_PER_BATCH * n_variants) + designing

        needs = embedding_needs(model, words, self.searched.description, self.context)
        needs = replace(needs, memory_mb=memory)
        if (one_pass := needs.measured_seconds) is not None:
            needs = replace(needs, measured_seconds=lambda: (2 if heads else 10) * one_pass())
        writes = {"designs": list(folders.values())}
        self._study.add(
            Task("head_designs", work, writes, name, name, "torch", needs, stage=int(name != _EACH))
        )
        return folders

    def _fits(self, name: str, subject: str, designs: Path) -> Path:
        planner, recording = self._planner, self._planner.recording(subject)
        search = only(Search, self._study.config.encoding)
        work = call(
            f"{_PACKAGE}.fits:fit_designs",
            recording=recording,
            designs=designs,
            passages=planner.passages(subject),
            search=search,
        )
        variant = ModelVariant(self.model.name, "learned", self.context)
        n_variants = 1 + _USUAL_HEADS * (name == _EACH)
        needs = Needs(
            lambda threads: (
                fit_mb(recording, designs / "0", search, threads)
                + n_variants * megabytes(recording) / 10
            ),
            n_variants * planner.n_fits(variant) * planner.fit_seconds(subject, variant),
            lambda: n_variants * fit_seconds(recording, designs / "0"),
            can_use_gpu=True,
        )
        writes = {"scores": self._folder / f"scores/{name}/{subject}.npz"}
        label, stage = f"{name}/{subject}", int(name != _EACH)
        task = Task("head_fits", work, writes, label, subject, "torch", needs, stage=stage)
        return self._study.add(task)


def _reading_needs(scores: Mapping[str, Path]) -> Needs:
    return Needs(lambda _: 300 + 3 * max(map(megabytes, scores.values())))
