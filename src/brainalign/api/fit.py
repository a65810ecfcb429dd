"""One fit of a study that has been run, as labelled arrays."""

import os
from collections.abc import Mapping
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd

from brainalign.api.options import as_config_keys, device_of, numpy_threads, plain
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, SetKeys
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.core.spelling import listed, suggestion
from brainalign.core.timeline import run_labels
from brainalign.core.validation import parsed
from brainalign.encoding.design import Design
from brainalign.encoding.fits import Fit, Fitter
from brainalign.io.npz import folds_of_layer
from brainalign.io.regions.matching import channel_names
from brainalign.io.stored_inputs import load_layout, load_recording, load_regions
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import feature_set
from brainalign.study.stored_fits import load_design, load_fit, load_placement
from brainalign.workflow.jobs import require_current
from brainalign.workflow.plan import plan_encoding

ConfigOrFile = str | os.PathLike[str] | Mapping[str, Any]


class StudyFit:
    """What `open_fit` returns. Each method gives a data frame.

    A row of samples is labelled by its `run`, from 1, and its `sample` in that run, from 0 and
    before any trimming. A channel that was left out, or a word without a response, is NaN.
    """

    def __init__(self, planner: EncodingPlan, subject: str, features: FeatureSet) -> None:
        self._planner, self._subject, self._features = planner, subject, features
        self._designs = planner.designs.of(subject, features.variant)
        self._fits = folds_of_layer(self._designs, features.layer, "layer")
        self._placement = load_placement(planner.alignment(subject))[0]

    @property
    def folds(self) -> list[int]:
        """The numbers of the folds that were scored. Each test run is one."""
        return self._placement.folds

    def predictions(self) -> pd.DataFrame:
        """(held-out samples, channels), with the `fold` as a further label."""
        by_fold = {}
        for fold, fit in self._fitted().items():
            samples = fit.test_samples
            rows = self._brain.present(samples) | self._brain.is_by_response
            by_fold[fold] = self._by_channel(fit.predicted(), self._samples(samples[rows]))
        return pd.concat(by_fold, names=["fold"])

    def recorded(self) -> pd.DataFrame:
        """The cleaned recording in the rows of `predictions`, z-scored within each fold."""
        brain, by_fold = self._brain, {}
        for split in self._placement.splits:
            samples = np.array(split.test)
            values = np.full((len(samples), len(brain.is_kept)), np.nan, np.float32)
            for part, channels in brain.parts():
                if (rows := part.present(samples)).any():
                    values[np.ix_(rows, channels)] = zscore(part.data[samples[rows]])
            frame = self._by_channel(values[:, brain.is_kept], self._samples(samples))
            by_fold[split.number] = frame[brain.present(samples) | brain.is_by_response]
        return pd.concat(by_fold, names=["fold"])

    def design(self, fold: int | None = None) -> pd.DataFrame:
        """The design matrix of one fold, with the rows under `train` and `test`.

        Its columns are labelled by a joined model's `part` from 1, its `model`, the `delay` in
        samples, and the `dimension` or component.
        fold: needed unless the study has test runs, which share their training rows.
        """
        design = self._design(fold)
        sides = {
            "train": (design.train, design.train_samples),
            "test": (design.test, design.test_samples),
        }
        columns = self._columns(design)
        frames = {
            side: pd.DataFrame(rows, self._samples(at), columns)
            for side, (rows, at) in sides.items()
        }
        return pd.concat(frames, names=["side"])

    def weights(self, fold: int | None = None) -> pd.DataFrame:
        """(the design's columns, channels), from fitting that fold again."""
        design = self._design(fold)
        return self._by_channel(self._fitter.weights(design).values, self._columns(design))

    @cached_property
    def _brain(self) -> Recording:
        return load_recording(self._planner.recording(self._subject))

    @cached_property
    def _fitter(self) -> Fitter:
        config = self._planner.study.config
        device = device_of({"device": config.device})
        return Fitter(self._brain, config.encoding, device, numpy_threads())

    def _design(self, fold: int | None) -> Design:
        if fold not in self.folds and (fold is not None or len(self._fits) > 1):
            raise InputError(f"fold must be one of {listed(self.folds)}.")
        number = fold if fold is not None and len(self._fits) > 1 else self._fits[0]
        design = load_design(self._designs, self._features.layer, number)
        return design if fold is None else design.by_fold(number)[fold]

    def _fitted(self) -> dict[int, Fit]:
        planner, variant, layer = self._planner, self._features.variant, self._features.layer
        if planner.keeps_fits(variant):
            require_current(planner.study, [folder := planner.fits(self._subject, variant)])
            return {fold: load_fit(folder, layer, fold) for fold in self.folds}
        return {fold: self._fitter.fit(self._design(fold)) for fold in self.folds}

    def _samples(self, kept: np.ndarray) -> pd.MultiIndex:
        timeline = self._placement.timeline
        lengths = timeline.texts or timeline.runs
        samples = np.array(timeline.kept_samples)[kept]
        runs = np.array(run_labels(lengths))[samples]
        starts = np.cumsum([0, *lengths])[runs]
        return pd.MultiIndex.from_arrays([runs + 1, samples - starts], names=["run", "sample"])

    def _columns(self, design: Design) -> pd.MultiIndex:
        parts, delays = self._planner.designs.parts(self._features.variant), self._placement.delays
        widths = [design.train.shape[1]] if design.parts is None else design.parts
        labels = [
            (number, part.model, delay, dimension)
            for number, (part, width) in enumerate(
                zip(parts or [self._features], widths, strict=True), 1
            )
            for delay in delays
            for dimension in range(width // len(delays))
        ]
        return pd.MultiIndex.from_tuples(labels, names=["part", "model", "delay", "dimension"])

    def _by_channel(self, kept: np.ndarray, index: pd.Index) -> pd.DataFrame:
        planner, count = self._planner, len(self._brain.is_kept)
        geometry = load_layout(planner.layout(self._subject)).geometry
        names = channel_names(geometry, load_regions(planner.group.regions, self._subject), count)
        columns = pd.Index(names if len(names) == count else range(count), name="channel")
        return pd.DataFrame(self._brain.on_all_channels(kept), index, columns)


def open_fit(
    config: ConfigOrFile,
    *,
    subject: str,
    model: str,
    layer: int | None = None,
    context: int | Literal["full"] | None = None,
    attention: Literal["learned", "uniform"] = "learned",
) -> StudyFit:
    """One subject's held-out predictions, design and weights, for statistics of your own.

    config: the study's config, or its file. Its relative paths start from the working directory.
    layer, context: needed where the model is scored at several.
    """
    planner, features = find_fit(config, subject, model, layer, context, attention)
    require_current(planner.study, [planner.group.regions])
    return StudyFit(planner, subject, features)


def find_fit(
    config: ConfigOrFile, subject: str, model: str, layer: object, context: object, attention: str
) -> tuple[EncodingPlan, FeatureSet]:
    """It is refused unless its designs are current."""
    planner = plan_encoding(as_config_keys(config))
    if subject not in planner.subjects:
        raise InputError(
            f"subject: there is no {subject!r}. {suggestion(str(subject), planner.subjects)}"
        )
    named = {"model": model, "layer": layer, "context": context, "attention": attention}
    features = feature_set("model", parsed(SetKeys, plain(named)), planner.study.models)
    stored = [planner.designs.of(subject, features.variant), planner.recording(subject)]
    require_current(planner.study, stored)
    return planner, features
