"""What is known of a data set before any job runs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import cycle
from pathlib import Path
from typing import ClassVar

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import Distinct, key
from brainalign.core.spelling import composed, counted, listed
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.core.timing import Timing
from brainalign.datasets.modality import (
    FMRI,
    EpochReading,
    FmriReading,
    Modality,
    ResponseReading,
    TrialReading,
)
from brainalign.datasets.run_order import Run, runs_called
from brainalign.io.checks import ALL_CHECKS, Checks
from brainalign.io.formats.suffixes import AUDIO, GIFTI, NIFTI, is_format
from brainalign.io.public import PublicData
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat


@dataclass(frozen=True)
class Repeat:
    """A later hearing of a run's story, with the same timing."""

    files: Sequence[File]  # one, or its hemispheres
    confounds: File | None = None


@dataclass(frozen=True)
class Conversion:
    """From a file as it was published to those that a study reads."""

    function: str  # as `module:name`. It gets `source`, `sha256` and `outputs`.
    source: File
    sha256: str
    outputs: Sequence[str]


@dataclass(frozen=True)
class Subject:
    runs: Sequence[Sequence[File]]  # each run's file or hemispheres; one file may hold all runs
    words: Sequence[File]  # one file, or one for each run
    timing: Timing
    timeline: Timeline | None = None  # None if only a job can read the files' lengths
    companions: Mapping[str, Sequence[File]] = field(default_factory=dict)  # masks and the like
    hemispheres: Sequence[str] = ()
    audio: Sequence[File] = ()  # likewise one, or one for each run. It may stand in for the words.
    audio_starts: Sequence[float] = (0,)  # likewise, on the words' clock. Empty if it is not known.
    n_values: float = 0  # a guess at samples x channels, by which work is cut into jobs
    checks: Checks = ALL_CHECKS
    # Of continuous MEG and EEG, as far as the config or BIDS says:
    is_start_known: bool = True
    onsets_count_gaps: bool | None = None
    # By the number of the run, since only some may have one:
    flags: Mapping[int, File] = field(default_factory=dict)  # tables of non-steady-state volumes
    late_events: Mapping[int, File] = field(default_factory=dict)  # not starting with the scan
    repeats: Mapping[int, Sequence[Repeat]] = field(default_factory=dict)
    named_runs: Sequence[Run] = ()  # without their files; empty if the runs have no names

    @property
    def files(self) -> list[File]:
        """All that its recording is prepared from."""
        by_run = [*self.flags.values(), *self.late_events.values()]
        later = [repeat for repeats in self.repeats.values() for repeat in repeats]
        by_run += [file for repeat in later for file in (*repeat.files, repeat.confounds) if file]
        groups = [*self.runs, *self.companions.values(), by_run]
        return list(dict.fromkeys(file for group in groups for file in group))

    def starts_of_sound(self) -> list[float]:
        if not self.audio_starts:
            raise InputError(
                f"dataset.audio_start is missing. {self.words[0]} counts from the recording's "
                "start, and does not say when the sound began. Give that time, even if it is 0."
            )
        return list(self.audio_starts)

    @property
    def has_maps(self) -> bool:
        is_placed = self.companions.keys() & {"mask", "labels", "meta"}
        return bool(is_placed) or is_format(self.runs[0][0], NIFTI + GIFTI)

    def folding(self, given: Folding, name: str, are_trials: bool = False) -> Folding:
        """With its runs found. In BIDS a task or a session stands for all its runs.

        are_trials: each text then bears the name of its run, which others share.
        """
        n_runs = len(self.timing.runs or self.runs)
        runs = self.named_runs or [Run({"run": str(at + 1)}, {}) for at in range(n_runs)]
        parts = ("_".join(map("-".join, run.entities.items())) for run in runs)
        names = [part or run.values.get("run", "") for part, run in zip(parts, runs, strict=True)]
        if are_trials and given.folds == "runs" and not given.test_runs:
            given = replace(given, folds=[[run] for run in dict.fromkeys(names)])
        found = given.for_runs(names, partial(runs_called, runs), f", for the subject {name}")
        return replace(found, are_trials=are_trials)


@dataclass(frozen=True)
class Dataset:
    """A study's subjects with their files and timing, as `Files.describe` finds them."""

    settings: "DatasetKind"  # with what its kind has found filled in
    subjects: Mapping[str, Subject]
    reading: FmriReading | EpochReading | ResponseReading | TrialReading
    word_format: WordFormat = field(default_factory=WordFormat)
    recordings: str = "the simulated recordings"  # what messages call them
    channels: Sequence[str] | None = None  # a region's name for each
    regions: File | None = None  # the same as a text file
    space: str | None = None
    timed_apart: Collection[str] = ()  # the subjects whose timing can differ from the others'
    may_be_transposed: bool = False  # whether nothing but the words could tell
    is_implanted: bool = False
    has_repeats: bool = False
    # Whether a story lasts as many samples for everyone, so that subjects can share their designs
    # even where only a job can read the files' lengths.
    are_runs_alike: bool = False
    # Of files that do not exist yet:
    checksums: Mapping[str, str] = field(default_factory=dict)  # of those that can be downloaded
    url: str = ""
    conversions: Sequence[Conversion] = ()
    columns: Sequence[str] = ()  # of the words table
    advice: str | None = None  # how to get them, where only the user can

    def __post_init__(self) -> None:
        """A list of starts that is not by story would move those after a story that one lacks."""
        starts: dict[tuple[str, str], float] = {}
        for name, subject in self.subjects.items():
            for words, sound, start in zip(
                cycle(subject.words), subject.audio, subject.audio_starts, strict=False
            ):
                if (other := starts.setdefault((words, sound), start)) != start:
                    raise InputError(
                        f"dataset.audio_start: {sound} would start at {other:g} s, and for the "
                        f"subject {name} at {start:g} s. List the stories in dataset.run_names, "
                        "and give one time for each."
                    )

    @property
    def modality(self) -> Modality:
        return self.settings.used_modality()

    @property
    def is_by_response(self) -> bool:
        """Whether its channels are the columns of a table, each with samples of its own."""
        return bool(getattr(self.reading, "responses", ()))

    @property
    def has_words(self) -> bool:
        first = next(iter(self.subjects.values())).words[0]
        return not (self.word_format.frame_rate or is_format(first, AUDIO))

    def word_columns(self) -> Collection[str]:
        """The further ones of the first words table."""
        path = Path(next(iter(self.subjects.values())).words[0])
        if not path.is_file() or is_format(path, (".textgrid", ".mat", *AUDIO)):
            return self.columns
        return read_words(path, self.word_format).columns


@dataclass(frozen=True, kw_only=True)
class DatasetKind:
    """A kind of data set. Its fields are its keys in the config."""

    heading: ClassVar[str] = "Files and timing"
    modality: ClassVar[Modality] = FMRI
    without: ClassVar[Sequence[str]] = ()  # keys of its base class that it does not take
    title: ClassVar[str | None] = None  # for figures
    methods: ClassVar[str] = "fMRI"  # for the report, after "We analysed"
    references: ClassVar[Sequence[str]] = ()
    public: ClassVar[PublicData | None] = None  # whom the report credits

    subjects: Distinct[str] | None = key(
        None,
        "A list of the subjects to analyse.",
        unset="all that match",
        short_form=composed,
    )

    def describe(self, folder: str) -> Dataset:
        """It runs whenever Snakemake reads the rules, so it must be quick.

        folder: takes what is downloaded or simulated.
        """
        raise NotImplementedError

    def data_name(self) -> str:
        """For the report, after "We analysed"."""
        return self.methods

    def used_modality(self) -> Modality:
        """For a kind whose keys have a say in it."""
        return self.modality

    def adds_recording(self, path: Path) -> bool:
        """Whether a new file at this absolute path would be found as one."""
        return False

    def methods_details(self) -> list[str]:
        """Further sentences for the report."""
        return []


def cleaning_sentence(
    steps: Sequence[str] = (), trim: Sequence[int] = (0, 0), later: Sequence[str] = ()
) -> str:
    head, tail = trim
    trimmed = [f"trimmed by {counted(head, 'sample')} at the start and {tail} at the end"]
    return f"Each run was {listed([*steps, *trimmed * any(trim), *later, 'z-scored'])}."
