"""The tasks from a data set's files to the scores. Each is added when it is first asked for."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.core.files import Label
from brainalign.core.keys import only
from brainalign.datasets.dataset import Dataset, Subject
from brainalign.datasets.modality import EpochReading
from brainalign.encoding.checks import check_folds
from brainalign.encoding.costs import FitSize, ridge_seconds
from brainalign.encoding.delays import delays_in_samples
from brainalign.encoding.settings import Classification, Search
from brainalign.io.formats.suffixes import ARRAYS, is_format
from brainalign.models.joined import Joined
from brainalign.models.residual import Residual
from brainalign.study.arguments import EncoderInputs, EncoderPart, Fitted, Group
from brainalign.study.designs import Designs
from brainalign.study.sizes import fit_mb, fit_seconds, fmri_mb, megabytes, score_mb, sensors_mb
from brainalign.study.stories import Stories
from brainalign.study.study import JOBS, Study
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.timed import plan_sampled

POOLED = "pooled"  # in place of a subject

_USUAL_DEPTH, _USUAL_WIDTH = 13, 768  # for guesses at the work, before a network is described


class EncodingPlan:
    def __init__(self, study: Study, dataset: Dataset) -> None:
        self.study, self.dataset, self._config = study, dataset, study.config
        self.subjects, self.modality = list(dataset.subjects), dataset.modality
        self.has_maps = all(subject.has_maps for subject in dataset.subjects.values())
        self.variants = [variant for model in study.models.values() for variant in model.variants]
        self.models = dict(study.models)  # with those that analyses add, such as controls
        self.is_cross_validated = not self._config.encoding.test_runs
        self.stories = Stories(study, dataset)
        self.is_pooled = (
            self.modality.is_by_location
            and self._config.scoring.pool_subjects
            and not dataset.is_implanted
        )
        if self.is_pooled and POOLED in self.subjects:
            raise InputError(
                f"dataset.subjects: {POOLED} stands for all subjects. Rename that one."
            )
        for name in self.stories.first_subjects.values():
            if timeline := (described := dataset.subjects[name]).timeline:
                splits = self.stories.foldings[name].splits(timeline)
                settings = self._config.encoding, self._config.scoring
                check_folds(timeline, *settings, described.runs[0][0], splits)
        self._asked: dict[tuple[Any, ...], Path] = {}
        self._search = only(Search, self._config.encoding)
        self._classification = only(Classification, self._config.scoring)
        self.designs = Designs(study, self.stories, self)

    def recording(self, subject: str) -> Path:
        return self._once("recordings", f"{subject}.npz", lambda path: self._prepare(subject, path))

    def layout(self, subject: str) -> Path:
        return self.study.makers[str(self.recording(subject))].outputs[1]

    def alignment(self, subject: str) -> Path:
        timeline = self.stories.timelines[subject]
        return self._once(
            "alignments",
            f"{timeline}.npz",
            lambda path: self.stories.align(timeline, path, self.layout),
        )

    def passages(self, subject: str) -> Path:
        """Its array `passages` is numbered alike for all subjects."""
        return self._matched(subject, "passages") or self.alignment(subject)

    def circle(self, subject: str) -> Path | None:
        """None where all subjects have one timeline."""
        return self._matched(subject, "circles")

    def selection(self, variant: ModelVariant) -> Path:
        model = self.models[variant.model]
        return self.study.selection(model, variant.attention, model.request(variant.attention))

    def embeddings(self, variant: ModelVariant) -> Path:
        model = self.models[variant.model]
        if not self.dataset.has_words:
            raise InputError(f"dataset.words is missing. {model.title} needs the words.")
        task = partial(self.stories.embed, model, variant, made=self.embeddings)
        return self._once("embeddings", variant, task)

    def features(self, subject: str, variant: ModelVariant) -> Path:
        """The embeddings of the words, or the features that were put on the subject's timeline."""
        model = self.models[variant.model]
        if model.settings.reads() == "words":
            return self.embeddings(variant)
        alignment = self.alignment(subject)
        if (name := ("sampled", f"{alignment.stem}/{variant}")) not in self._asked:
            self._asked[name] = plan_sampled(
                self.study, self.dataset, model, variant, subject, alignment, self.stories.words
            )
        return self._asked[name]

    def keeps_fits(self, variant: ModelVariant) -> bool:
        """Those of test runs are few, and those of a joined model hold its parts' shares."""
        encoding = self._config.encoding
        return bool(encoding.keep_fits or encoding.test_runs or self.designs.parts(variant))

    def fits(self, subject: str, variant: ModelVariant) -> Path:
        def task(path: Path) -> Task:
            recording, designs = self.recording(subject), self.designs.of(subject, variant)
            shared = self.designs.decompositions(subject, variant)
            work = call(
                f"{JOBS}.score:fit_designs",
                recording=recording,
                designs=designs,
                search=self._search,
                decompositions=Label(shared or ""),
            )
            needs = Needs(
                lambda threads: fit_mb(recording, designs, self._search, threads),
                self.n_fits(variant) * self.fit_seconds(subject, variant),
                lambda: fit_seconds(recording, designs),
                can_use_gpu=True,
            )
            name, after = f"{subject}/{variant}", [shared] if shared else []
            return Task("fit", work, {"fits": path}, name, subject, "torch", needs, after)

        return self._once("fits", f"{subject}/{variant}", task)

    def encoder_inputs(self, subject: str, features: FeatureSet) -> EncoderInputs:
        designs, settings = self.designs, self.models[features.model].settings
        parts = [
            EncoderPart(
                self.features(subject, part.variant),
                designs.of(subject, part.variant),
                part.layer,
                designs.reduction(part.variant),
                designs.selector_inputs(subject, part.variant),
            )
            for part in designs.sources(features)
        ]
        return EncoderInputs(
            self.recording(subject),
            self.alignment(subject),
            parts,
            settings.method if isinstance(settings, Joined) else None,
            isinstance(settings, Residual),
            self._search,
            self._config.encoding.boundary,
            self.modality.samples_are_words,
        )

    def scores(self, subject: str, variant: ModelVariant) -> Path:
        return self._once(
            "scores", f"{subject}/{variant}", lambda path: self._score(subject, variant, path)
        )

    def of_subjects(
        self, result: Callable[[str, ModelVariant], Path], variants: Iterable[ModelVariant]
    ) -> dict[ModelVariant, list[Path]]:
        return {
            variant: [result(subject, variant) for subject in self.subjects] for variant in variants
        }

    @property
    def sensor_subjects(self) -> list[str]:
        """Whose scores the tables and figures of sensors show."""
        return [POOLED] if self.is_pooled else self.subjects

    @cached_property
    def longest_period(self) -> float:
        """Of any subject's samples."""
        return max(subject.timing.tr for subject in self.dataset.subjects.values())

    @property
    def embedded(self) -> list[ModelVariant]:
        """The conditions that have vectors of their own."""
        return [
            variant for variant in self.variants if self.models[variant.model].settings.has_vectors
        ]

    @cached_property
    def group(self) -> Group:
        layouts, recordings = map(self.layout, self.subjects), map(self.recording, self.subjects)
        regions = self.study.cache / "regions"
        return Group(self.subjects, list(layouts), list(recordings), self.study.kind, regions)

    def n_fits(self, variant: ModelVariant) -> int:
        """A guess, for one subject."""
        model, folds = self.models.get(variant.model), self._config.encoding.folds
        layers = model.scored_layers or range(_USUAL_DEPTH) if model else [0]
        first = self.dataset.subjects[self.subjects[0]]
        n_runs = len(first.timing.texts or first.runs)
        n_folds = max(4, n_runs) if folds == "runs" else folds
        n_folds = n_folds if isinstance(n_folds, int) else len(n_folds)
        return len(layers) * (1 if self._config.encoding.test_runs else n_folds)

    def fit_seconds(self, subject: str, variant: ModelVariant) -> float:
        """A guess, for one layer and fold."""
        described, encoding = self.dataset.subjects[subject], self._config.encoding
        n_samples = described.timeline.n_samples if described.timeline else 1000
        n_delays = len(
            delays_in_samples(encoding.delays, encoding.delay_seconds, described.timing.tr)
        )
        count, model = self.designs.reduction(variant).components, self.models.get(variant.model)
        width = count if isinstance(count, int) else _USUAL_WIDTH
        if count == "auto":
            width = min(100, n_samples // 2 // n_delays + 1)
        if model and model.kind == "properties":
            width = min(width, 10)
        return ridge_seconds(
            FitSize(n_samples, width * n_delays, int(described.n_values / n_samples))
        )

    def _once(self, stage: str, name: object, task: Callable[[Path], Task]) -> Path:
        if (stage, name) not in self._asked:
            self._asked[stage, name] = self.study.add(task(self.study.cache / f"{stage}/{name}"))
        return self._asked[stage, name]

    def _matched(self, subject: str, what: str) -> Path | None:
        firsts, folder = self.stories.first_subjects, self.study.cache / "alignments"
        if len(firsts) == 1:
            return None
        if not self.study.makes(path := folder / f"{what}/{self.stories.timelines[subject]}.npz"):
            counts, alignments = (
                Counter(self.stories.timelines.values()),
                list(map(self.alignment, firsts.values())),
            )
            work = call(
                f"{JOBS}.matching:match_stimuli",
                words=self.stories.words,
                alignments=alignments,
                n_subjects=[counts[subject] for subject in firsts],
                samples_are_words=self.modality.samples_are_words,
                is_haemodynamic=self.modality.is_haemodynamic,
            )
            writes = {
                name: [folder / f"{name}/{subject}.npz" for subject in firsts]
                for name in ("circles", "passages")
            }
            needs = Needs(lambda _: 20 * megabytes(*alignments), 0.1 * len(firsts))
            self.study.add(Task("align", work, writes, "matched", "", needs=needs, stage=1))
        return path

    def _prepare(self, name: str, path: Path) -> Task:
        subject = self.dataset.subjects[name]
        words = subject.words if self.modality.samples_are_words else []  # fMRI needs none here.
        subject = replace(subject, words=words, audio=(), audio_starts=(), named_runs=())
        work = call(
            self.modality.prepare,
            subject=subject,
            reading=self.dataset.reading,
            folds=self._config.encoding.cleaned_folds,
        )
        writes = {"recording": path, "layout": self.study.cache / f"layouts/{name}.npz"}
        size, is_fmri = self._recording_size(name, subject), self.modality.is_haemodynamic
        needs = Needs(
            lambda _: fmri_mb(subject.files) if is_fmri else sensors_mb(subject.files, size),
            0.05 + subject.n_values / 1e7,
            lambda: megabytes(*subject.files) / 20,
        )
        return Task("prepare", work, writes, name, name, needs=needs, after=[size] if size else [])

    def _recording_size(self, name: str, subject: Subject) -> Path | None:
        """For the files whose headers only MNE can read, which Snakemake's environment lacks."""
        files, reading = [run[0] for run in subject.runs], self.dataset.reading
        if not isinstance(reading, EpochReading) or all(is_format(file, ARRAYS) for file in files):
            return None
        work = call(
            f"{JOBS}.recording_size:measure_recording",
            subject=subject,
            reading=reading,
            is_continuous=not self.modality.samples_are_words,
        )
        # EEGLAB's sets may hold their data, and are then read whole.
        needs = Needs(
            lambda _: 6 * max(megabytes(file) * is_format(file, (".set",)) for file in files)
        )
        writes = {"size": self.study.cache / f"recording_sizes/{name}.json"}
        return self.study.add(Task("recording_size", work, writes, name, name, needs=needs))

    def _score(self, name: str, variant: ModelVariant, path: Path) -> Task:
        """Without `keep_fits` the same task fits, and so the pool fits everyone once more."""
        members = self.subjects if self.is_pooled and name == POOLED else [name]
        is_stored, how = self.keeps_fits(variant), self._classification
        read = [(self.recording(subject), self.designs.of(subject, variant)) for subject in members]
        subjects = [
            Fitted(
                recording,
                self.layout(subject),
                self.passages(subject),
                self.fits(subject, variant),
                None,
            )
            if is_stored
            else Fitted(
                recording, self.layout(subject), self.passages(subject), designs, self._search
            )
            for subject, (recording, designs) in zip(members, read, strict=True)
        ]
        work = call(self.modality.score, subjects=subjects, how=how)
        writes = {"scores": path}
        if not is_stored:  # Those of an earlier config would pass for these scores' own.
            work = Call(
                work.function,
                {
                    **work.arguments,
                    "outdated": Label(self.study.cache / f"fits/{name}/{variant}"),
                },
            )

        def memory(threads: int) -> float:
            by_location = self.modality.is_by_location
            return max(
                score_mb(*paths, how, by_location)
                + (0 if is_stored else fit_mb(*paths, self._search, threads))
                for paths in read
            )

        seconds = sum(self.fit_seconds(subject, variant) for subject in members)
        seconds *= self.n_fits(variant) * (1 if is_stored else 2)
        on_gpu = not (is_stored and self.modality.is_by_location)
        needs = Needs(
            memory, seconds, lambda: 2 * sum(fit_seconds(*paths) for paths in read), on_gpu
        )
        after = [self.study.table("quality")] if members[1:] else []  # It checks that they match.
        return Task("score", work, writes, f"{name}/{variant}", name, "torch", needs, after)
