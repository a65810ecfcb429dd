"""Word vectors from any kind of model."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from itertools import pairwise
from numbers import Integral
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

import numpy as np
import pandas as pd

from brainalign.api.arguments import as_words
from brainalign.api.options import (
    DEVICE,
    MODEL,
    device_of,
    numpy_threads,
    options_of,
    plain,
    taking,
)
from brainalign.api.placed import PlacedVectors
from brainalign.core.errors import InputError
from brainalign.core.features import Features
from brainalign.io.delimited import column_name
from brainalign.models.embedding import embed_text
from brainalign.models.huggingface import HuggingFace
from brainalign.models.kind import Machine, ModelKind
from brainalign.models.libraries import is_missing, remedy
from brainalign.models.model import Model
from brainalign.models.networks.architecture import ALTERABLE, ALTERABLE_NAMES
from brainalign.models.networks.description import Description
from brainalign.models.registry import MODEL_KINDS
from brainalign.models.remote import HubModel
from brainalign.models.text import Text
from brainalign.study.jobs.describe import describe_model

_USUAL_KEYS = (
    "pooling",
    "revision",
    "lowercase",
    "untrained",
    "seed",
    "dtype",
    "trust_remote_code",
)
_AS_ARGUMENTS = {
    "contexts": "context",
    "uniform_attention": "attention",
    "restart_each_run": "restarts",
}


@taking(options_of(HuggingFace, *_USUAL_KEYS), DEVICE, others=True)
def embed_words(
    source: str | os.PathLike[str] | None,
    words: Iterable[str],
    *,
    context: int | Literal["full"] | None = None,
    kind: str = MODEL_KINDS.default,
    attention: Literal["learned", "uniform"] = "learned",
    restarts: Iterable[int] = (),
    table: Any = None,
    **keys: Any,
) -> dict[int, Any]:
    """Each layer's vectors as float32 (words, dimensions), under the layer's number.

    Layer 0 is the word embedding, and layer l the output of block l. Word properties come as
    `Features`, which also tell the other functions how to treat them. At a context of over 40
    words, a layer has the attribute `places`, by which they regress out each word's position.

    source: a name on Hugging Face, or a model's folder or file. None for a kind without one.
    words: the text in its order, a string for each word.
    context: the words in each window, the word itself included. A causal model also takes `full`.
        A kind that reads no context needs none.
    attention: `uniform` gives each layer from 1 with its own attention made uniform.
    restarts: the indices of the words that start a new text, for which no earlier one is context.
    table: a data frame or dict with a row for each word, for a kind that reads further columns.

    The other options are the config's keys of a model of this `kind`. Those listed are Hugging
    Face's.
    """
    text = as_words(words)
    stories, columns = _stories(restarts, len(text)), _columns(table, len(text))
    device = device_of(keys)
    model = Model.of(MODEL, _section(source, context, kind, attention, keys), lambda: columns)
    if model.settings.reads() != "words":
        raise InputError(f"This model of kind {kind} reads no words. Give it to a study instead.")
    if is_missing(environment := model.settings.needed_environment()):
        raise InputError(remedy(environment))
    if context is None and len(model.contexts) > 1:
        raise InputError("context is missing. Give the number of words in each window.")
    length = model.contexts[0]
    with _keeping_global_state() if isinstance(model.settings, HubModel) else nullcontext():
        settings, layers = _described(model, attention)
        embedded = embed_text(
            settings.narrowed(attention, length),
            Text(text, length, list(stories), columns, {str(at): n for at, n in stories.items()}),
            Machine(device if settings.can_use_gpu else "cpu", numpy_threads()),
        )
    found = {
        layer: np.asarray(vectors, np.float32)
        for layer, vectors in embedded.layers.items()
        if layer in layers or not layers
    }
    if (places := embedded.places) is not None:
        return {
            at: PlacedVectors.of(vectors, places, text) if at else vectors
            for at, vectors in found.items()
        }
    if embedded.is_summed is None:
        return found
    return {
        layer: Features(vectors, np.array(embedded.is_summed)) for layer, vectors in found.items()
    }


def _section(
    source: object, context: object, kind: str, attention: str, keys: Mapping[str, Any]
) -> dict[str, Any]:
    """The model as a config would give it."""
    if attention not in ("learned", "uniform"):
        raise InputError(f"attention: {attention!r} is not allowed, it must be learned or uniform.")
    for name in keys.keys() & _AS_ARGUMENTS:
        raise InputError(f"embed_words takes {_AS_ARGUMENTS[name]} in place of {name}.")
    if "components" in keys:
        raise InputError("components is for the functions that fit. Give it to those.")
    given = {"kind": kind} | {name: keys[name] for name in keys if name != "device"}
    if source is not None:
        given["source"] = source
    if context is not None:
        given["contexts"] = [context]
    if attention == "uniform":
        given["uniform_attention"] = given.pop("layers", "all")
    return dict(plain(given))


def _described(model: Model, attention: str) -> tuple[ModelKind, list[int]]:
    """The model at its commit, and the layers to return. None are listed if it cannot tell."""
    settings, request = model.settings, model.request(attention)
    if not isinstance(settings, HubModel):
        return settings, request.resolve(None)
    with TemporaryDirectory() as folder:
        file = Path(folder, "description.json")
        describe_model(model=MODEL, kind=model.kind, origin=settings.origin(), description=file)
        description = Description.load(file)
    if attention == "uniform" and description.architecture.family not in ALTERABLE:
        raise InputError(f"attention: uniform needs a {ALTERABLE_NAMES}.")
    return settings.at_commit(description.revision), request.resolve(description.architecture)


def _stories(restarts: Iterable[int], n_words: int) -> dict[int, int]:
    """The number of words in each, under its first word."""
    starts = list(restarts)
    if any(isinstance(at, bool | np.bool_) for at in starts):
        raise InputError("restarts must be indices, not a mask. Give np.flatnonzero(mask).")
    if not all(isinstance(at, Integral) and 0 <= int(at) < n_words for at in starts):
        raise InputError(f"restarts must be indices of words, from 0 to {n_words - 1}.")
    edges = sorted({0, *map(int, starts), n_words})
    return {start: stop - start for start, stop in pairwise(edges)}


def _columns(table: Any, n_words: int) -> dict[str, list[str]]:
    """As the reader of a words table gives them: text, and empty where a value is missing."""
    if table is None:
        return {}
    if not isinstance(table, Mapping | pd.DataFrame):
        raise InputError("table must be a data frame, or a dict of columns.")
    columns = {}
    for name, cells in table.items():
        if np.shape(cells) != (n_words,):
            raise InputError(f"table: {name} must have a value for each of the {n_words} words.")
        columns[column_name(str(name))] = ["" if pd.isna(cell) else str(cell) for cell in cells]
    return columns


@contextmanager
def _keeping_global_state() -> Iterator[None]:
    """Loading silences transformers, and draws random weights for an unused pooler."""
    import torch
    import transformers

    verbosity = transformers.logging.get_verbosity()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        transformers.logging.set_verbosity(verbosity)
