"""A fitted model that predicts the response to a new text, and its file."""

import hashlib
import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import as_array, as_features, as_onsets, as_words
from brainalign.api.embedding import embed_words
from brainalign.api.options import naming_arguments
from brainalign.core.errors import InputError
from brainalign.core.geometry import Geometry
from brainalign.encoding.encoder import FittedEncoder, Sampling
from brainalign.encoding.projection import Projection
from brainalign.io.npz import load_arrays, save_arrays
from brainalign.io.stored_inputs import geometry_arrays, geometry_of
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat

_Path = str | os.PathLike[str]


def source_digest(source: str | None) -> str:
    """Of a model's own file or folder. Empty for one that is downloaded at a fixed commit."""
    if not (source and os.path.exists(source)):
        return ""
    digest, path = hashlib.sha256(), Path(source)
    for file in filter(Path.is_file, sorted(path.glob("[!.]*")) if path.is_dir() else [path]):
        with file.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return digest.hexdigest()


@dataclass(frozen=True)
class Part:
    """One feature set, and how to embed a new text with it."""

    name: str
    layer: int
    keys: dict[str, Any]  # of `embed_words`
    primer: list[str] | None  # from `ModelKind.primer`
    width: int
    digest: str  # from `source_digest`

    def embedded(self, words: list[str], table: Any, is_trusted: bool) -> ArrayLike:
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
        if source_digest(keys.get("source")) not in (self.digest, ""):
            raise InputError(
                f"{keys['source']} has changed since {self.name} was fitted. Put the old one "
                "back, or run the study and export again."
            )
        first, table = len(self.primer), None if self.primer else table
        text, source = [*self.primer, *words], keys.pop("source", None)
        found = embed_words(source, text, restarts=[first], table=table, **keys)[self.layer]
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
        trust_remote_code: bool = False,
    ) -> np.ndarray:
        """Predict one run as (samples, channels), in standard deviations of the cleaned recording.

        The run is trimmed as the study's were. Its features are z-scored within it, as those of a
        test run are, so it should last some minutes.

        words: the text in its order, or a words file in the form of the study's.
        onsets: (words,), in seconds. A file has its own, and MEG or EEG needs none.
        n_samples: the run's length before any trimming, `pretrimmed` too. By default it covers the
            last word's response.
        start_time: the time of its first sample on the words' clock. By default the study's.
        table: further columns, as in `embed_words`.
        vectors: (words, dimensions), in place of embedding the words. For a joined model, a dict
            with those of some parts, each under its model's name.
        """
        if isinstance(words, str | os.PathLike):
            if not os.path.isfile(words):
                raise InputError(
                    f"words: there is no file {str(words)[:80]}. Give a list of words, or a file."
                )
            if onsets is not None:
                raise InputError(f"onsets: {words} has its own. Leave them out.")
            story = read_words(Path(words), WordFormat(**self._word_format))
            words = story.words
            onsets = story.onsets
            table = story.columns if table is None else table
        text, given, sampling = as_words(words), self._by_part(vectors), self._encoder.sampling
        with naming_arguments():
            times = None if onsets is None or sampling.tr is None else as_onsets(onsets)
            placement = sampling.place(len(text), times, n_samples, start_time)
        by_part = []
        for part, projection in zip(self._parts, self._encoder.projections, strict=True):
            of_part = (
                given[part.name]
                if part.name in given
                else part.embedded(text, table, trust_remote_code)
            )
            features = as_features(of_part, "vectors")
            if (rows := features.vectors).shape != (len(text), part.width):
                raise InputError(
                    f"vectors has the shape {rows.shape}, but those of {part.name} must be "
                    f"({len(text)}, {part.width})."
                )
            if projection.place_weights is not None and features.places is None:
                raise InputError(
                    f"vectors: {part.name} was fitted without the words' places in their windows, "
                    "which these vectors do not tell. Give them as embed_words returns them."
                )
            by_part.append(features)
        return self._encoder.predict(by_part, placement)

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
        arrays = {
            f"part_{at}_{name}": values
            for at, projection in enumerate(self._encoder.projections)
            for name, values in vars(projection).items()
        }
        sampling = asdict(self._encoder.sampling) | {"word_format": self._word_format}
        parts = [vars(part) | {"projection": None} for part in self._parts]
        recipe = {"title": self._title, "parts": parts, "sampling": sampling}
        save_arrays(
            Path(file),
            weights=self.weights,
            penalties=self.penalties,
            recipe=json.dumps(recipe),
            **arrays,
            **geometry_arrays(self._geometry),
        )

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


def load_model(file: _Path) -> EncodingModel:
    """Read a file that `EncodingModel.save` or `brainalign export` wrote."""
    if not (path := Path(file)).is_file():
        raise InputError(f"there is no file {path}.")
    try:
        stored = load_arrays(path)
        recipe = json.loads(str(stored["recipe"]))
    except (InputError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is no whole model of this release. Export it again.") from error

    def projection(at: int) -> Projection:
        keys = {entry.name: f"part_{at}_{entry.name}" for entry in fields(Projection)}
        return Projection(**{name: stored[key] for name, key in keys.items() if key in stored})

    parts = [Part(*(part[entry.name] for entry in fields(Part))) for part in recipe["parts"]]
    word_format = recipe["sampling"].pop("word_format")
    projections, sampling = list(map(projection, range(len(parts)))), Sampling(**recipe["sampling"])
    encoder = FittedEncoder(projections, sampling, stored["weights"], stored["penalties"])
    return EncodingModel(encoder, recipe["title"], parts, word_format, geometry_of(stored))
