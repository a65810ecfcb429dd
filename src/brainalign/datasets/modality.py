"""What differs between fMRI, epochs of words, continuous recordings, tables and trials."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from brainalign.io.words.entries import WordFormat

_JOBS = "brainalign.study.jobs"
_BY_CHANNEL = f"{_JOBS}.score:score_channels"
_OF_SAMPLES = ("delay_seconds", "resampling", "boundary")
_OF_ATLASES = ("aal", "labels", "names", "masks")


@dataclass(frozen=True)
class Modality:
    name: str  # for messages
    prepare: str  # the function that reads and cleans a subject's files
    # A volume of fMRI, a word, an instant of a continuous recording, or a whole trial
    sample: Literal["volume", "word", "instant", "trial"]
    score: str = _BY_CHANNEL  # the function that scores the fits
    defaults: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # by section
    refused: Mapping[str, Sequence[str]] = field(default_factory=dict)  # keys, by section

    @property
    def samples_are_words(self) -> bool:
        """A trial's sentence takes the place of a word."""
        return self.sample in ("word", "trial")

    @property
    def has_trials(self) -> bool:
        return self.sample == "trial"

    @property
    def is_haemodynamic(self) -> bool:
        """Only then is no sample missing, and a delay a matter of seconds."""
        return self.sample == "volume"

    @property
    def has_kernels(self) -> bool:
        """Whether its delays lie close enough to be drawn as a curve."""
        return self.sample == "instant"

    @property
    def is_by_location(self) -> bool:
        """Whether it is scored by location and time bin, and not by channel."""
        return self.score != _BY_CHANNEL

    @property
    def shift_unit(self) -> str:
        return f"{self.sample}s" if self.samples_are_words else "seconds"


FMRI = Modality("fMRI", f"{_JOBS}.prepare:prepare_fmri", "volume")
EPOCHS = Modality(
    "MEG or EEG, whose samples are words",
    f"{_JOBS}.prepare_sensors:prepare_epochs",
    "word",
    f"{_JOBS}.score:score_locations",
    defaults={"encoding": {"delays": [0]}, "scoring": {"sampler": "random"}},
    refused={"encoding": _OF_SAMPLES, "regions": (*_OF_ATLASES, "channels")},
)
RESPONSES = replace(
    EPOCHS,
    name="a table of responses",
    prepare=f"{_JOBS}.responses:prepare_responses",
    score=_BY_CHANNEL,
)
TRIALS = Modality(
    "trials, which have no clock",
    f"{_JOBS}.trials:prepare_trials",
    "trial",
    # Trials are few, so `auto` could never try all dimensions, and without delays those are cheap.
    defaults={**EPOCHS.defaults, "encoding": {"delays": [0], "components": None}},
    refused={"encoding": ("delays", *_OF_SAMPLES)},
)


def continuous(window: Sequence[float], period: float) -> Modality:
    """Its delays span the window. A gap of two seconds parts a test fold from the training."""
    first, last = (round(edge / period) for edge in window)
    encoding = {
        "delays": list(range(first, last + 1)),
        "resampling": "sum",
        "gap": round(2 / period),
    }
    return Modality(
        "a continuous recording, whose delays follow dataset.window",
        f"{_JOBS}.prepare_sensors:prepare_continuous",
        "instant",
        defaults={"encoding": encoding, "scoring": {"set_size": max(1, round(5 / period))}},
        refused={"encoding": ("delay_seconds",), "regions": _OF_ATLASES},
    )


@dataclass(frozen=True)
class FmriReading:
    """The keys that `prepare` reads."""

    variable: str | None = None
    mask_order: str = "numpy"
    smoothing: float | None = None
    detrend: bool = False
    confounds: str | Sequence[str] | None = None
    stacked_repeats: str | None = None  # the array that an HDF5 file may hold its repeats in
    is_scanner_space: bool = False  # Each run may then lie in its own.
    word_format: WordFormat | None = None  # only where the words settle a run's start


@dataclass(frozen=True)
class EpochReading:
    window: Sequence[float]
    bin: float
    word_format: WordFormat = field(default_factory=WordFormat)
    variable: str | None = None
    sensors: str | None = None
    sensor_types: Sequence[str] = ()
    is_implanted: bool = False
    high_gamma: Sequence[float] | None = None
    is_in_mni: bool = False  # as the config says of the electrodes' places


@dataclass(frozen=True)
class ResponseReading:
    responses: Sequence[str]


@dataclass(frozen=True)
class TrialReading:
    responses: Sequence[str]  # empty where the recordings are files of their own
    variable: str | None = None
    mask_order: str = "numpy"


def are_implanted(sensor_types: Collection[str]) -> bool:
    """MNE's types of electrodes that lie elsewhere in each patient, whatever their names."""
    return not {"ecog", "seeg", "dbs"}.isdisjoint(sensor_types)
