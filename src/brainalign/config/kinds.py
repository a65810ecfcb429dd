"""The kinds of model. Each has its module in embed/kinds."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from brainalign.config.validation import REQUIRED

TRANSFORMER_XL = "transfo-xl/transfo-xl-wt103"
TRANSFORMER_XL_REVISION = "40a186da79458c9f9de846edfaea79c412137f97"
_ELMO = (
    "https://s3-us-west-2.amazonaws.com/allennlp/models/elmo/"
    "2x4096_512_2048cnn_2xhighway/elmo_2x4096_512_2048cnn_2xhighway"
)
_USE = "https://tfhub.dev/google/universal-sentence-encoder/2"

_WINDOWS = {"contexts": [1, 10], "restart_each_run": False}
CHECKPOINT = {
    "source": REQUIRED,
    "revision": None,
    "trust_remote_code": False,
    "dtype": "float32",
    "device_map": None,
    "untrained": False,
    "seed": 0,
}
_UNIFORM = {"uniform_attention": [], "uniform_values": "identity", "uniform_heads": "all"}
_TRANSFORMER = {**CHECKPOINT, **_WINDOWS, "window_tokens": 1024}


class Kind(NamedTuple):
    environment: str
    layers: Sequence[int] | None  # None where the model or its files tell
    defaults: Mapping[str, Any]  # of the keys that it takes beside `kind` and `layers`
    remote: str | None = None  # what a source may be if it is no folder: "hub" or "url"
    table: str | None = None  # where its summaries go


KINDS = {
    "huggingface": Kind("torch", None, {**_TRANSFORMER, "pooling": "mean", **_UNIFORM}, "hub"),
    "surprisal": Kind(
        "torch", [1], {**_TRANSFORMER, "contexts": ["full"]}, "hub", table="perplexity"
    ),
    "transformer_xl": Kind(
        "transformer_xl", None, {"source": TRANSFORMER_XL, "revision": None, **_WINDOWS}, "hub"
    ),
    "elmo": Kind("elmo", [0, 1, 2], {"source": _ELMO, **_WINDOWS}, "url"),
    "use": Kind("use", [0, 1], {"source": _USE, **_WINDOWS}, "url"),
    "static": Kind("analysis", [0, 1], {"source": REQUIRED, **_WINDOWS}, table="unknown_words"),
    "one_hot": Kind("analysis", [0, 1], _WINDOWS),
    "tfidf": Kind("analysis", [1], _WINDOWS),
    "properties": Kind(
        "analysis", [0], {"properties": [], "columns": [], "restart_each_run": False}
    ),
    "imported": Kind("analysis", None, {"source": REQUIRED, "contexts": None, "numbering": "auto"}),
}
