"""The tasks that make designs. Subjects with the same timing and words share them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, Protocol

from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.core.files import Label
from brainalign.core.keys import only
from brainalign.encoding.costs import FitSize, decomposition_mb
from brainalign.encoding.settings import Penalties, Reduction, Search
from brainalign.models.joined import Joined
from brainalign.models.model import Model
from brainalign.models.residual import Residual
from brainalign.study.arguments import SelectorInputs
from brainalign.study.feature_sets import parts_of
from brainalign.study.sizes import design_mb, fit_mb, fit_size, held_mb, largest_mb, megabytes
from brainalign.study.stories import Stories
from brainalign.study.study import JOBS, Study
from brainalign.study.task import Call, Needs, Task, call

_FEWEST_WIDE_COMPONENTS = 200  # from which a decomposition takes longer than a job's start
_ON_GPU = ("auto", "cuda")  # the search and the device that leave the work to himalaya


class _Sources(Protocol):
    """What designs are made from."""

    @property
    def models(self) -> Mapping[str, Model]: ...
    def recording(self, subject: str) -> Path: ...
    def alignment(self, subject: str) -> Path: ...
    def selection(self, variant: ModelVariant) -> Path: ...
    def features(self, subject: str, variant: ModelVariant) -> Path: ...
    def n_fits(self, variant: ModelVariant) -> int: ...


class _Join(NamedTuple):
    parts: Sequence[FeatureSet]
    key: str  # where the config names them
    method: str | None


class _Removal(NamedTuple):
    parts: Sequence[FeatureSet]  # the whole, and then those to take out of it
    key: str
    seed: Sequence[int] = ()  # of random features that take their place


class _Excerpt(NamedTuple):
    of: ModelVariant
    layers: Sequence[int]
    n_training_runs: int


class Designs:
    def __init__(self, study: Study, stories: Stories, sources: _Sources) -> None:
        self._study, self._stories, self._sources = study, stories, sources
        self._encoding = study.config.encoding
        self._joins: dict[ModelVariant, _Join] = {}
        self._removals: dict[ModelVariant, _Removal] = {}
        self._choices: dict[ModelVariant, Sequence[ModelVariant]] = {}
        self._excerpts: dict[ModelVariant, _Excerpt] = {}
        self._peers: dict[str, list[str]] = defaultdict(list)
        for subject, timeline in stories.timelines.items():
            self._peers[timeline].append(subject)
        for model in study.models.values():
            if isinstance(model.settings, Joined):
                parts, key = parts_of(model, study.models), f"models.{model.name}.parts"
                self._joins[model.variants[0]] = _Join(parts, key, model.settings.method)
            if isinstance(model.settings, Residual):
                parts, key = parts_of(model, study.models), f"models.{model.name}"
                self._removals[model.variants[0]] = _Removal(parts, key)

    def at_random(self, residual: ModelVariant, seed: int, number: int) -> ModelVariant:
        """A name for the same whole, less as many random columns."""
        name = replace(residual, model=f"_random{number}-{residual.model}")
        self._removals[name] = self._removals[residual]._replace(seed=[seed, number])
        return name

    def chosen(self, model: Model) -> ModelVariant:
        """A name for the layer and context that do best on each fit's training samples."""
        name = ModelVariant(f"_chosen-{model.name}", "learned", 1)
        self._choices[name] = [each for each in model.variants if each.attention == "learned"]
        return name

    def sources(self, features: FeatureSet) -> Sequence[FeatureSet]:
        """The sets with vectors of their own that its designs are made from."""
        removal = self._removals.get(features.variant)
        return removal.parts if removal else self.parts(features.variant) or [features]

    def join(self, name: ModelVariant, parts: Sequence[FeatureSet], key: str) -> None:
        """Let a name stand for feature sets side by side, which are then scored as its layer 0."""
        self._joins[name] = _Join(parts, key, None)

    def shorten(
        self, name: ModelVariant, of: ModelVariant, layers: Sequence[int], n_runs: int
    ) -> None:
        """Let a name stand for some layers, or the middle one, trained on the first runs alone."""
        self._excerpts[name] = _Excerpt(of, layers, n_runs)

    def parts(self, variant: ModelVariant) -> Sequence[FeatureSet]:
        """Those of a joined model. Any other has none."""
        join = self._joins.get(variant)
        return join.parts if join and join.method else []

    def reduction(self, variant: ModelVariant) -> Reduction:
        excerpt, usual = self._excerpts.get(variant), only(Reduction, self._encoding)
        model = self._sources.models.get((excerpt.of if excerpt else variant).model)
        if model is None or model.settings.components == "inherit":
            return usual
        return replace(usual, components=model.settings.components)

    def selector_inputs(self, subject: str, variant: ModelVariant) -> SelectorInputs | None:
        """For `components: auto`: all who share the subject's designs."""
        return self._peer_inputs(subject) if self.reduction(variant).components == "auto" else None

    def _peer_inputs(self, subject: str) -> SelectorInputs:
        peers = self._peers[self._stories.timelines[subject]]
        recordings = list(map(self._sources.recording, peers))
        return SelectorInputs(recordings, only(Penalties, self._encoding))

    def of(self, subject: str, variant: ModelVariant) -> Path:
        timeline = self._stories.timelines[subject]
        path = self._study.cache / f"designs/{timeline}/{variant}"
        if not self._study.makes(path):
            plans = (
                (self._joins, self._joined),
                (self._removals, self._residual),
                (self._choices, self._best),
            )
            plan = next((plan for names, plan in plans if variant in names), self._built)
            rule, work, needs = plan(subject, variant)
            name = f"{timeline}/{variant}"
            self._study.add(Task(rule, work, {"designs": path}, name, timeline, needs=needs))
        return path

    def decompositions(self, subject: str, variant: ModelVariant) -> Path | None:
        """Where several subjects will search the penalties of a design that may be wide."""
        timeline, search = self._stories.timelines[subject], self._encoding.penalty_search
        count, join = self.reduction(variant).components, self._joins.get(variant)
        model = self._sources.models.get(variant.model)
        is_narrow = isinstance(count, int) and count < _FEWEST_WIDE_COMPONENTS
        is_by_himalaya = search == "himalaya" or (search, self._study.config.device) == _ON_GPU
        if (
            len(self._peers[timeline]) == 1
            or is_narrow
            or is_by_himalaya
            or (join and join.method in ("banded", "stacked"))
            or (model and model.kind == "properties")
            or not self._stories.modality.is_haemodynamic  # Each subject lacks other samples.
        ):
            return None
        designs, n_folds = self.of(subject, variant), self._encoding.inner_folds
        work = call(f"{JOBS}.design:decompose_designs", designs=designs, inner_folds=n_folds)

        def size() -> FitSize:
            return fit_size(self._sources.recording(subject), designs)[0]

        needs = Needs(
            lambda threads: largest_mb(designs) + decomposition_mb(size(), n_folds, threads),
            seconds=self._sources.n_fits(variant),
            measured_seconds=lambda: megabytes(designs) / 2,
        )
        name = f"{timeline}/{variant}"
        writes = {"decompositions": self._study.cache / f"decompositions/{name}"}
        return self._study.add(Task("decompose", work, writes, name, timeline, needs=needs))

    def _built(self, subject: str, name: ModelVariant) -> tuple[str, Call, Needs]:
        sources, excerpt = self._sources, self._excerpts.get(name)
        variant, reduction = excerpt.of if excerpt else name, self.reduction(name)
        embeddings, alignment = sources.features(subject, variant), sources.alignment(subject)
        selector_inputs = self.selector_inputs(subject, name)
        work = call(
            f"{JOBS}.design:build_designs",
            embeddings=embeddings,
            selection=sources.selection(variant),
            alignment=alignment,
            reduction=reduction,
            selector_inputs=selector_inputs,
            model=Label(variant.model),
            layers=excerpt.layers if excerpt else None,
            n_training_runs=excerpt.n_training_runs if excerpt else None,
        )
        effort, recordings = (10, selector_inputs.recordings) if selector_inputs else (1, [])
        needs = Needs(
            lambda _: (
                design_mb([embeddings], alignment, reduction.components)
                + max(map(held_mb, recordings), default=0)
            ),
            seconds=0.1 * effort * sources.n_fits(name),
            measured_seconds=lambda: effort * sources.n_fits(name) * largest_mb(embeddings) / 20,
        )
        return "design", work, needs

    def _joined(self, subject: str, name: ModelVariant) -> tuple[str, Call, Needs]:
        sets, key, method = self._joins[name]
        parts = [(self.of(subject, features.variant), features.layer) for features in sets]
        work = call(f"{JOBS}.design:join_designs", parts=parts, method=method, key=key)
        return (
            "joint_design",
            work,
            Needs(lambda _: 3 * sum(largest_mb(folder) for folder, _ in parts)),
        )

    def _residual(self, subject: str, name: ModelVariant) -> tuple[str, Call, Needs]:
        sets, key, seed = self._removals[name]
        parts = [(self.of(subject, features.variant), features.layer) for features in sets]
        work = call(f"{JOBS}.design:remove_designs", parts=parts, seed=seed, key=Label(key))
        return "joint_design", work, Needs(lambda _: 8 * sum(largest_mb(f) for f, _ in parts))

    def _best(self, subject: str, name: ModelVariant) -> tuple[str, Call, Needs]:
        candidates = {str(each.context): self.of(subject, each) for each in self._choices[name]}
        inputs, folders = self._peer_inputs(subject), list(candidates.values())
        work = call(f"{JOBS}.design:choose_designs", candidates=candidates, selector_inputs=inputs)

        def memory(threads: int) -> float:
            search = Search(inner_folds=inputs.penalties.inner_folds)
            fitting = max(fit_mb(inputs.recordings[0], f, search, threads) for f in folders)
            return fitting + max(map(held_mb, inputs.recordings))

        needs = Needs(memory, len(folders), lambda: megabytes(*folders) / 5)
        return "chosen_design", work, needs
