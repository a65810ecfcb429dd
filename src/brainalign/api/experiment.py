"""The words, the timing and the recordings of one call, as the workflow's stages take them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import (
    as_array,
    as_features,
    as_onsets,
    as_positions,
    as_words,
    require_same_length,
    word_labels,
)
from brainalign.api.options import keys_of, numpy_threads
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.geometry import Geometry, SensorBins
from brainalign.core.keys import only
from brainalign.core.recording import Recording
from brainalign.core.split import Folding, Split
from brainalign.core.stimulus import Stimulus
from brainalign.core.timeline import Timeline
from brainalign.core.validation import parsed
from brainalign.datasets.files import Files
from brainalign.datasets.meg import Meg
from brainalign.datasets.modality import EPOCHS, FMRI, Modality
from brainalign.encoding.checks import check_folds
from brainalign.encoding.cleaning import clean, clean_present, report_left_out
from brainalign.encoding.components import ComponentSelector, chosen_design, sampled_channels
from brainalign.encoding.coverage import refuse_transposed
from brainalign.encoding.design import Design
from brainalign.encoding.placement import Placement, place_words
from brainalign.encoding.settings import Classification, Encoding
from brainalign.study.settings import for_modality

# Where no accuracy is computed, a fold need not hold the sets of a trial.
WITHOUT_TRIALS = {"set_size": 1}

_NO_FILES = {"words": "", "recordings": ""}
_ONLY_FMRI = ("tr", "start_time", "high_pass", "detrend", "confounds", "positions", "radius")


@dataclass(frozen=True)
class Experiment:
    modality: Modality
    encoding: Encoding
    scoring: Classification
    placement: Placement
    geometry: Geometry
    brains: list[Recording]  # one for each subject

    @classmethod
    def of(
        cls,
        onsets: ArrayLike | None,
        recordings: Mapping[str, ArrayLike],
        confounds: Sequence[ArrayLike | None],
        options: Mapping[str, Any],
        vectors: ArrayLike | Features | None = None,
    ) -> "Experiment":
        """Without onsets it is MEG or EEG. recordings: under their names in messages.

        vectors: they tell repeats where no words are given.
        """
        modality = EPOCHS if onsets is None else FMRI
        encoding, scoring = _sections(options, modality)
        name, raws = next(iter(recordings)), _as_recordings(recordings, modality)
        geometry: Geometry
        if onsets is None:
            times, geometry = np.arange(len(raws[name]), dtype=float), _sensors(raws[name], options)
            timing = parsed(Meg, keys_of(Meg, options) | _NO_FILES).timing()
            timeline = timing.timeline_of_words([len(times)], [name])
        else:
            times, geometry = as_onsets(onsets), Geometry()
            files = parsed(Files, keys_of(Files, {**options, "confounds": None}) | _NO_FILES)
            timeline = files.timing().timeline([len(raws[name])], [name])
            if options.get("positions") is None and files.runs is None:
                refuse_transposed(times, timeline, raws[name].shape[1], name)
        numbers = [str(at + 1) for at in range(len(timeline.runs))]
        folding = only(Folding, encoding).for_runs(
            numbers, lambda run: [int(run) - 1] if run in numbers else []
        )
        check_folds(timeline, encoding, scoring, name, folding.splits(timeline))
        story = [("words", _stimulus(options.get("words"), vectors, times))]
        placement = place_words(story, timeline, folding, encoding, name, onsets is None)
        check_folds(timeline, encoding, scoring, name, placement.splits)
        brains = [
            _cleaned_epochs(raw, timeline, encoding, label)
            if onsets is None
            else _cleaned_scans(
                raw, table, options.get("positions"), files, timeline, encoding, label
            )
            for (label, raw), table in zip(raws.items(), confounds, strict=True)
        ]
        return cls(modality, encoding, scoring, placement, geometry, brains)

    @classmethod
    def of_one(
        cls,
        onsets: ArrayLike | None,
        recording: ArrayLike,
        options: Mapping[str, Any],
        vectors: ArrayLike | Features,
    ) -> "Experiment":
        return cls.of(
            onsets, {"recording": recording}, [options.get("confounds")], options, vectors
        )

    def features(self, vectors: ArrayLike | Features, name: str = "vectors") -> Features:
        features = as_features(vectors, name)
        rows = "the recording's epochs" if self.modality.samples_are_words else "onsets"
        require_same_length("word", **{name: features.vectors, rows: self.placement.onsets})
        if (features.vectors == features.vectors[0]).all():
            finding = f"{name} is the same for every word."
            if self.modality.samples_are_words:
                raise InputError(f"{finding} Word rate does not vary in MEG or EEG.")
            is_summed = features.is_summed is not None and features.is_summed.any()
            if self.encoding.resampling == "mean" and not is_summed:
                raise InputError(
                    f"{finding} For word rate, set resampling='sum'. Or take it from embed_words "
                    "with kind='properties', which has only the rate summed."
                )
        return features

    def designs(self, vectors: ArrayLike | Features) -> list[Design]:
        """One for each fit."""
        features = self.features(vectors)
        return [self.design(features, split) for split in self.placement.fits]

    def design(self, features: Features, split: Split) -> Design:
        return chosen_design(features, self.placement, split, self.encoding, self._selector)

    @cached_property
    def _selector(self) -> ComponentSelector | None:
        if self.encoding.components != "auto":
            return None
        channels = [sampled_channels(brain, len(self.brains)) for brain in self.brains]
        return ComponentSelector(channels, self.brains[0].runs, self.encoding, numpy_threads())


def _sections(options: Mapping[str, Any], modality: Modality) -> tuple[Encoding, Classification]:
    if options.get("delay_seconds") is not None and options.get("delays") is not None:
        raise InputError("delay_seconds takes the place of delays. Give only one of them.")
    if modality.samples_are_words:
        for name in _ONLY_FMRI:
            if options.get(name) is not None:
                raise InputError(f"{name} is for fMRI, but onsets is None, which means MEG or EEG.")
    elif options.get("locations") is not None:
        raise InputError("locations is for MEG or EEG, where onsets is None. Give positions.")
    given = {"encoding": keys_of(Encoding, options), "scoring": keys_of(Classification, options)}
    config = for_modality(given, modality)
    return parsed(Encoding, config["encoding"]), parsed(Classification, config["scoring"])


def _as_recordings(given: Mapping[str, ArrayLike], modality: Modality) -> dict[str, np.ndarray]:
    axes = ("words", "sensors", "bins") if modality.samples_are_words else ("samples", "channels")
    for name, recording in given.items():
        if getattr(recording, "ndim", 0) == 3 and not modality.samples_are_words:
            raise InputError(
                f"{name} has the shape {np.shape(recording)}, but must be (samples, channels). "
                "For MEG or EEG, give None as onsets."
            )
    raws = {
        name: as_array(recording, name, *axes, may_lack=True) for name, recording in given.items()
    }
    if len({raw.shape for raw in raws.values()}) > 1:
        shapes = ", ".join(f"{name} {raw.shape}" for name, raw in raws.items())
        raise InputError(f"The shapes must be equal, but are {shapes}. Keep a lost channel as NaN.")
    return raws


def _stimulus(words: Any, vectors: ArrayLike | Features | None, onsets: np.ndarray) -> Stimulus:
    """Without the words or telling vectors, each counts as a new one."""
    if words is None and (labels := word_labels(vectors)) and len(labels) == len(onsets):
        words = labels
    text = list(map(str, range(len(onsets)))) if words is None else as_words(words)
    if len(text) != len(onsets):
        raise InputError(f"words lists {len(text)} words, but the other arrays have {len(onsets)}.")
    return Stimulus(text, onsets.tolist())


def _sensors(epochs: np.ndarray, options: Mapping[str, Any]) -> SensorBins:
    _, n_sensors, n_bins = epochs.shape
    names, given = list(map(str, range(n_sensors))), options.get("locations")
    if given is not None and np.shape(given) != (n_sensors,):
        raise InputError(f"locations must list a name for each of the {n_sensors} sensors.")
    locations = names if given is None else list(map(str, given))
    return SensorBins(names, locations, [[np.nan] * 2] * n_sensors, list(map(float, range(n_bins))))


def _cleaned_epochs(
    raw: np.ndarray, timeline: Timeline, encoding: Encoding, name: str
) -> Recording:
    by_channel = raw.reshape(len(raw), -1)[timeline.kept_samples]
    return clean_present(by_channel, timeline, encoding.cleaned_folds, [name])


def _cleaned_scans(
    raw: np.ndarray,
    confounds: ArrayLike | None,
    positions: ArrayLike | None,
    files: Files,
    timeline: Timeline,
    encoding: Encoding,
    name: str,
) -> Recording:
    by_run = []
    if confounds is not None:
        table = as_array(confounds, "confounds", "samples", "regressors", may_lack=True)
        require_same_length("sample", **{"confounds": table, name: raw})
        by_run = np.split(table.astype(np.float64), np.cumsum(timeline.runs)[:-1])
    places = as_positions(positions, raw.shape[1])
    brain = clean(
        raw,
        timeline,
        files.high_pass,
        places,
        encoding.cleaned_folds,
        detrend=files.detrend,
        confounds=by_run,
    )
    report_left_out(brain, name)
    return brain
