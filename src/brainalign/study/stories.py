"""The tasks that read the words, place them on each timeline, and embed them."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import cached_property
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.feature_set import ModelVariant
from brainalign.core.files import Aside, Label
from brainalign.core.keys import only
from brainalign.core.split import Folding
from brainalign.core.timeline import run_ranges
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.own_files import OwnFiles
from brainalign.encoding.settings import Lags
from brainalign.io.words.runs import Source
from brainalign.models.kind import ModelKind
from brainalign.models.layers import LayerRequest
from brainalign.models.model import Model
from brainalign.study.arguments import MOST_WORDS_AT_ALL_LAYERS, Companion, RunStarts
from brainalign.study.sizes import embedding_needs, megabytes
from brainalign.study.study import JOBS, Study
from brainalign.study.task import Needs, Task, call

_FEWEST_BYTES_PER_WORD = 8  # with its onset


class Stories:
    """No words file is parsed here: which files hold the same story is found by the jobs."""

    def __init__(self, study: Study, dataset: Dataset) -> None:
        self._study, self._dataset = study, dataset
        self.modality, self.samples_are_words = dataset.modality, dataset.modality.samples_are_words
        self._sources = {
            name: self._sources_of(subject) for name, subject in dataset.subjects.items()
        }
        sources = dict.fromkeys(
            source for of_subject in self._sources.values() for source in of_subject
        )
        self._numbers = {source: number for number, source in enumerate(sources)}
        self._root = os.path.commonpath([os.path.abspath(file) for file, _ in sources])
        self._columns = sorted(
            {name for model in study.models.values() for name in model.settings.read_columns()}
        )
        folding = only(Folding, study.config.encoding)
        self.foldings = {
            name: subject.folding(folding, name, self.modality.has_trials)
            for name, subject in dataset.subjects.items()
        }
        # Subjects with the same timing and words share a name, and so their designs.
        self.timelines = {subject: self._timeline_name(subject) for subject in dataset.subjects}
        self.first_subjects: dict[str, str] = {}
        for subject, timeline in self.timelines.items():
            self.first_subjects.setdefault(timeline, subject)

    @cached_property
    def words(self) -> Path:
        sources, study = list(self._numbers), self._study
        files = [file for file, _ in sources]
        work = call(
            f"{JOBS}.words:read_stories",
            sources=sources,
            how=self._dataset.word_format,
            columns=self._columns,
            dataset=study.kind,
        )
        writes = {"words": study.cache / "words.npz", "table": study.table("words")}
        needs = Needs(lambda _: min(60 * megabytes(*files), 8000), seconds=0.02 * len(files))
        return study.add(Task("words", work, writes, needs=needs))

    def align(self, timeline: str, path: Path, layout_of: Callable[[str], Path]) -> Task:
        name = self.first_subjects[timeline]
        dataset = self._dataset
        encoding = self._study.config.encoding
        subject = dataset.subjects[name]
        # Only the prepared recording tells the length of some formats.
        clock = (
            subject.timing
            if dataset.modality.samples_are_words
            else subject.timeline or layout_of(name)
        )
        # It names no subject where another could come to share the timeline.
        recording = subject.runs[0][0] if isinstance(clock, Path) else dataset.recordings
        work = call(
            f"{JOBS}.words:align_words",
            words=self.words,
            sources=self._sources[name],
            how=dataset.word_format,
            columns=self._columns,
            clock=clock,
            folding=self.foldings[name],
            lags=only(Lags, encoding),
            recording=Label(recording),
            audio=subject.audio,
            audio_starts=subject.starts_of_sound() if subject.audio else [],
            sample=dataset.modality.sample,
        )
        needs = Needs(lambda _: 10 * megabytes(self.words))
        return Task("align", work, {"alignment": path}, timeline, timeline, needs=needs)

    def embed(
        self, model: Model, variant: ModelVariant, path: Path, made: Callable[[ModelVariant], Path]
    ) -> Task:
        """Of those that share a pass, the first task embeds for all. made: plans another's task."""
        settings, layers, spares = self._companion(model, variant)
        description, sharing = self._study.description(model), self._sharing(model, variant)
        leader = next(iter(sharing), variant)
        companions = list(sharing.values())[1:] if leader == variant else []
        work = call(
            f"{JOBS}.embed:embed_stories",
            words=self.words,
            description=description,
            model=settings,
            context=variant.context,
            run_starts=self.restarts(settings),
            layers=layers,
            name=Label(model.name),
            spares=spares,
            companions=Aside(companions),
            notebook=self._study.notebook,
        )
        return Task(
            "embed",
            work,
            {"embeddings": path},
            str(variant),
            model.name,
            settings.needed_environment(),
            embedding_needs(settings, self.words, description, variant.context, len(companions)),
            after=[] if leader == variant else [made(leader)],
            builds_on_outputs=True,
            stage=int(leader != variant),
        )

    def restarts(self, model: ModelKind) -> list[RunStarts]:
        has_texts = any(subject.timing.texts for subject in self._dataset.subjects.values())
        return self._run_starts if model.restart_each_run or has_texts else []

    def _sharing(self, model: Model, variant: ModelVariant) -> dict[ModelVariant, Companion]:
        """All of the config's conditions that one pass serves along with this one."""
        shared = model.settings.shared_pass(variant.context)
        return {
            companion: self._companion(other, companion)
            for other in self._study.models.values()
            if shared is not None and other.settings.shared_pass(variant.context) == shared
            for companion in other.variants
            if companion.context == variant.context
        }

    def _companion(self, model: Model, variant: ModelVariant) -> Companion:
        return Companion(
            model.settings.narrowed(variant.attention, variant.context),
            self._kept_layers(model, variant.attention),
            Label(self._study.cache / f"passages/{variant}"),
        )

    def _kept_layers(self, model: Model, attention: str) -> LayerRequest | None:
        request = replace(model.request(attention), model=Label(), key=Label())
        is_whole = request.layers == "all" or (self._is_short and not request.depths)
        return None if is_whole else request

    @cached_property
    def _is_short(self) -> bool:
        """By the files' sizes. The job of a text that may be long counts its words."""
        size = 1e6 * megabytes(*{file for file, _ in self._numbers})
        return size <= _FEWEST_BYTES_PER_WORD * MOST_WORDS_AT_ALL_LAYERS

    @cached_property
    def _run_starts(self) -> list[RunStarts]:
        """For the subjects with one words file for all runs. A file for each restarts anyway."""
        found, is_in_words = [], self.samples_are_words
        for name, subject in self._dataset.subjects.items():
            starts: Sequence[float] = []
            sources = self._sources[name]
            if len(sources) == 1 and is_in_words:
                lengths = subject.timing.texts or subject.timing.runs or []
                starts = [run.start for run in run_ranges(lengths)[1:]]
            elif len(sources) == 1 and subject.timeline:
                starts = subject.timeline.run_starts[1:]
            elif len(sources) == 1 and len(subject.runs) > 1:
                raise InputError(
                    f"restart_each_run: where the runs of {subject.runs[0][0]} start is not known "
                    "yet. Set dataset.runs, or give each run its words file."
                )
            found += [RunStarts(self._numbers[source], starts, is_in_words) for source in sources]
        return list({repr(starts): starts for starts in found}.values())

    def _sources_of(self, subject: Subject) -> list[Source]:
        settings = self._dataset.settings
        if isinstance(settings, OwnFiles) and settings.run_column:
            encoding = self._study.config.encoding
            if (encoding.test_runs or isinstance(encoding.folds, list)) and not subject.named_runs:
                raise InputError(
                    "The recording's runs have no names for the keys of encoding. List the values "
                    "of dataset.run_column in dataset.run_names, in the recording's order."
                )
            return [(subject.words[0], run) for run in settings.runs_of_table(subject)]
        return [(file, None) for file in subject.words]

    def _timeline_name(self, name: str) -> str:
        subject = self._dataset.subjects[name]
        is_known = self.samples_are_words or self._dataset.are_runs_alike
        if not (subject.timeline or is_known):
            return f"subject-{name}"
        size = f"{subject.timeline.n_samples}-samples" if subject.timeline else "words"
        if name not in self._dataset.timed_apart:
            return size
        files: list[object] = [os.path.relpath(file, self._root) for file in subject.words]
        files += [os.path.relpath(file, self._root) for file in subject.audio]
        files += [run for _, run in self._sources[name] if run]
        folding = self.foldings[name]
        files += [*folding.held_out, *filter(None, [folding.trained, folding.fold_runs])]
        timing = replace(subject.timing, start_time=0) if self.samples_are_words else subject.timing
        clock = asdict(subject.timeline or timing)
        return f"{size}-{hashlib.sha256(json.dumps([files, clock]).encode()).hexdigest()[:12]}"
