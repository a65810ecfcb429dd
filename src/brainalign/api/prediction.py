"""A fitted model that predicts the response to a new text, and its file."""

import hashlib
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import accumulate, chain
from pathlib import Path
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import as_array, as_features, as_onsets, as_words
from brainalign.api.embedding import embed_words
from brainalign.api.options import naming_arguments
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.core.geometry import Geometry
from brainalign.encoding.encoder import FEWEST_RUN_SAMPLES, FittedEncoder
from brainalign.io.delimited import read_lines
from brainalign.io.disk import sha256_of
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.io.stored_inputs import geometry_arrays, geometry_of
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat
from brainalign.study.stored_fits import encoder_arrays, encoder_of

_Path = str | os.PathLike[str]


def files_digest(keys: Mapping[str, Any]) -> str:
    return _digest(keys.get("source")) + _digest(keys.get("adapters"))


def _digest(source: str | None) -> str:
    """Of a model's own file or folder. Empty for one that is downloaded at a fixed commit."""
    if not (source and os.path.exists(source)):
        return ""
    digest, path = hashlib.sha256(), Path(source)
    for file in filter(Path.is_file, sorted(path.glob("[!.]*")) if path.is_dir() else [path]):
        digest.update(bytes.fromhex(sha256_of(file)))
    return digest.hexdigest()


@dataclass(frozen=True)
class Part:
    """One feature set, and how to embed a new text with it."""

    name: str
    layer: int
    keys: dict[str, Any]  # of `embed_words`
    primer: list[str] | None  # from `ModelKind.primer`
    width: int
    digest: str  # from `files_digest`
    is_by_sample: bool = False  # as in `Features`

    def embedded(
        self, words: list[str], restarts: Sequence[int], table: Any, is_trusted: bool
    ) -> ArrayLike:
        keys = dict(self.keys)
        if self.primer is None:
            raise InputError(
                f"vectors is missing: {self.name} cannot embed a new text, since its columns come "
                "from the study's own files."
            )
        if keys.get("trust_remote_code") and not is_trusted:
            raise InputError(
                f"{keys['source']} runs code of its own. Allow that with trust_remote_code."
            )
        if files_digest(keys) not in (self.digest, ""):
            raise InputError(
                f"{keys.get('adapters') or keys['source']} has changed since {self.name} "
                "was fitted. Put the old one back, or run the study and export again."
            )
        first, table = len(self.primer), None if self.primer else table
        text, source = [*self.primer, *words], keys.pop("source", None)
        starts = [first + at for at in restarts]
        found = embed_words(source, text, restarts=starts, table=table, **keys)[self.layer]
        # Words that the study lacked have further dimensions, which have no weights.
        return cast(np.ndarray, getattr(found, "vectors", found))[first:, : self.width]


@dataclass(frozen=True, eq=False)
class EncodingModel:
    """One subject's fit, from `export_model` or `load_model`."""

    _encoder: FittedEncoder = field(repr=False)
    _title: str
    _parts: list[Part] = field(repr=False)
    _word_format: dict[str, Any] = field(repr=False)
    _geometry: Geometry = field(repr=False)

    @property
    def weights(self) -> np.ndarray:
        """(columns, channels), for z-scored columns. NaN marks a channel that was left out.

        The columns run through the dimensions of each delay in turn, and in a joined model through
        each part.
        """
        return self._encoder.weights

    @property
    def penalties(self) -> np.ndarray:
        """(channels,), each one's ridge penalty."""
        return self._encoder.penalties

    @property
    def has_maps(self) -> bool:
        """Whether the channels have places, which `save_map` needs."""
        return self._geometry.has_maps

    def predict(
        self,
        words: Iterable[str] | _Path,
        onsets: ArrayLike | None = None,
        *,
        n_samples: int | None = None,
        start_time: float | None = None,
        table: Any = None,
        vectors: ArrayLike | Mapping[str, ArrayLike] | None = None,
        scale: Literal["training", "run"] = "training",
        trim: bool | None = None,
        trust_remote_code: bool = False,
    ) -> np.ndarray:
        """Predict a text as (samples, channels), in standard deviations of the cleaned recording.

        0 is the mean response to the training data, so different texts can be compared.

        words: the text in its order, a sentence, or a words file in the form of the study's.
            A model of trials takes the sentences of one passage, or a file with one a line.
        onsets: (words,), in seconds. Without them, the words come at the training data's pace.
        scale: `run` z-scores the features within the text instead, as those of a test run are.
        trim: whether the text loses the samples that the study's runs did. By default a timed
            text does if it has 60 samples or `n_samples`, and most of its words come later.
        n_samples: the run's length before any trimming, `pretrimmed` too. By default it covers the
            last word's response.
        start_time: the time of its first sample on the words' clock. By default the study's.
        table: further columns, as in `embed_words`.
        vectors: (words, dimensions), in place of embedding the words. For a joined model, a dict
            with those of some parts, each under its model's name. Features that came with a row
            for each sample need such rows.
        """
        if scale not in ("training", "run"):
            raise InputError(f"scale: {scale!r} is not allowed, it must be training or run.")
        if isinstance(words, str) and _is_sentence(words):
            words = [words] if self._takes_trials else words.split()
        elif self._takes_trials and isinstance(words, str | os.PathLike) and os.path.isfile(words):
            words = [line.strip() for line in read_lines(Path(words)) if line.strip()]
        if isinstance(words, str | os.PathLike):
            if not os.path.isfile(words):
                raise InputError(
                    f"words: there is no file {str(words)[:80]}. Give a file, or a list of words."
                )
            if onsets is not None:
                raise InputError(f"onsets: {words} has its own. Leave them out.")
            story = read_words(Path(words), WordFormat(**self._word_format))
            words = story.words
            onsets = story.onsets
            table = story.columns if table is None else table
        text, encoder = as_words(words), self._encoder
        if onsets is None and encoder.sampling.tr:
            self._require_scalings("An untimed text")
        with naming_arguments():
            times = None if onsets is None or encoder.sampling.tr is None else as_onsets(onsets)
            trim = True if trim is None and scale == "run" else trim
            placement = encoder.sampling.place(len(text), times, n_samples, start_time, trim)
        how = table, vectors, trust_remote_code
        features = self._features(text, [0], placement.timeline.n_samples, *how)
        if scale == "training" and len(np.unique(placement.samples)) < FEWEST_RUN_SAMPLES:
            self._require_scalings("A short text")
        if scale == "run" or not encoder.scalings:
            return encoder.predict_run(features, placement)
        return encoder.predict(features, placement)

    def predict_sentences(
        self,
        sentences: Iterable[str],
        *,
        vectors: ArrayLike | Mapping[str, ArrayLike] | None = None,
        trust_remote_code: bool = False,
    ) -> np.ndarray:
        """(sentences, channels): the mean response while such words go on, in `predict`'s units.

        Each is read by itself, at the training data's pace. So its length has no part in it.
        For a model of trials it is the response to that trial.
        vectors: as in `predict`, with the words of all sentences in turn.
        """
        self._require_scalings("A sentence")
        sentences = [sentences] if isinstance(sentences, str) else sentences
        phrases = [[text] if self._takes_trials else text.split() for text in as_words(sentences)]
        if any(part.is_by_sample for part in self._parts):
            raise InputError("The model's features do not follow the words. Use predict.")
        lengths, words = list(map(len, phrases)), list(chain(*phrases))
        starts = list(accumulate(lengths[:-1], initial=0))
        features = self._features(words, starts, 0, None, vectors, trust_remote_code)
        return self._encoder.predict_phrases(features, lengths)

    @property
    def _takes_trials(self) -> bool:
        return any(part.keys.get("phrases") for part in self._parts)

    def _require_scalings(self, what: str) -> None:
        if not self._encoder.scalings:
            raise InputError(
                f"{what} needs the training data's statistics, which this file of an earlier "
                "release lacks. Run the study, and export the model again."
            )

    def _features(
        self,
        text: list[str],
        restarts: Sequence[int],
        n_samples: int,
        table: Any,
        vectors: Any,
        is_trusted: bool,
    ) -> list[Features]:
        given, found = self._by_part(vectors), []
        for part, projection in zip(self._parts, self._encoder.projections, strict=True):
            rows = (
                given[part.name]
                if part.name in given
                else part.embedded(text, restarts, table, is_trusted)
            )
            features = replace(as_features(rows, "vectors"), is_by_sample=part.is_by_sample)
            shape = n_samples if part.is_by_sample else len(text), part.width
            if features.vectors.shape != shape:
                raise InputError(
                    f"vectors has the shape {features.vectors.shape}, but those of {part.name} "
                    f"must be {shape}{', with a row for each of n_samples' * part.is_by_sample}."
                )
            if projection.place_weights is not None and features.places is None:
                raise InputError(
                    f"vectors: {part.name} was fitted without the words' places in their windows, "
                    "which these vectors do not tell. Give them as embed_words returns them."
                )
            found.append(features)
        return found

    def save_map(self, values: ArrayLike, stem: _Path) -> None:
        """Write a prediction as a series of images, or one value per channel as a single image.

        stem: the path without an ending. It gets that of the study's maps, such as .nii.gz.
        """
        if not self.has_maps:
            raise InputError(
                "The channels have no places. Give the study a mask, and export again."
            )
        axes = ("channels",) if np.ndim(values) == 1 else ("samples", "channels")
        array = as_array(values, "values", *axes, may_lack=True)
        if array.shape[-1] != len(self.penalties):
            raise InputError(f"values must have {len(self.penalties)} channels, as the model has.")
        if array.ndim == 1:
            self._geometry.write_map(array, np.nan, os.fspath(stem), self._title)
        else:
            tr = self._encoder.sampling.tr or 1
            self._geometry.write_series(array, tr, os.fspath(stem), self._title)

    def save(self, file: _Path) -> None:
        """Write it as a NumPy archive without pickled objects, which `load_model` reads."""
        arrays, sampling = encoder_arrays(self._encoder)
        parts, sampling = (
            list(map(vars, self._parts)),
            sampling | {"word_format": self._word_format},
        )
        recipe = json.dumps({"title": self._title, "parts": parts, "sampling": sampling})
        save_arrays(Path(file), recipe=recipe, **arrays, **geometry_arrays(self._geometry))

    def _by_part(self, vectors: Any) -> Mapping[str, ArrayLike]:
        names = [part.name for part in self._parts]
        given = {} if vectors is None else vectors if isinstance(vectors, Mapping) else None
        if given is None and len(names) == 1:
            return {names[0]: vectors}
        if given is None or any(names.count(name) != 1 for name in given):
            raise InputError(
                f"vectors must be a dict. Each key names one part of {', '.join(names)}."
            )
        return given


def _is_sentence(text: str) -> bool:
    """Rather than a file's name, which may have spaces too."""
    is_path = os.path.exists(text) or re.search(r"^[~./]|\.[^\W\d]\w*$", text)
    return bool(text.split()[1:]) and not is_path


def load_model(file: _Path) -> EncodingModel:
    """Read a file that `EncodingModel.save` or `brainalign export` wrote."""
    if not (path := Path(file)).is_file():
        raise InputError(f"there is no file {path}.")
    try:
        stored = load_arrays(path)
        recipe = json.loads(str(stored["recipe"]))
    except (InputError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is no whole model of this release. Export it again.") from error
    parts = [
        Part(**{entry.name: part[entry.name] for entry in fields(Part) if entry.name in part})
        for part in recipe["parts"]
    ]
    word_format = recipe["sampling"].pop("word_format")
    encoder = encoder_of(stored, recipe["sampling"])
    return EncodingModel(encoder, recipe["title"], parts, word_format, geometry_of(stored))
