"""The Universal Sentence Encoder, which reads each window as one string."""

import logging
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import tensorflow as tf
import tensorflow_hub as hub

from brainalign.core.blocks import split
from brainalign.core.errors import InputError
from brainalign.core.progress import with_progress
from brainalign.models.capitals import warn_of_capitals
from brainalign.models.text import Embedded, Text, joined

_BATCH = 256

log = logging.getLogger(__name__)


def sentence_vectors(text: Text, source: str, threads: int) -> Embedded:
    with suppress(RuntimeError):  # TensorFlow takes them only before its first computation.
        tf.config.threading.set_intra_op_parallelism_threads(threads)
        tf.config.threading.set_inter_op_parallelism_threads(1)
    encode, gaps = _load(source), text.gaps()
    warn_of_capitals(text, source, lambda word: encode([word, "the"])[0].round(4).tolist())

    def rows(windows: Sequence[slice]) -> np.ndarray:
        vectors = np.empty((len(windows), encode(["the"]).shape[1]), np.float32)
        for part in with_progress(split(len(windows), _BATCH), "batches"):
            # A network that looks tokens up sparsely drops the last rows if they have none.
            texts = [*(joined(text.words[window], gaps[window]) for window in windows[part]), "the"]
            encoded = encode(texts)
            if len(encoded) != len(texts):
                raise InputError(f"{source} gives {len(encoded)} vectors for {len(texts)} texts.")
            vectors[part] = encoded[:-1]
        return vectors

    return Embedded({0: rows(Text(text.words).windows()), 1: rows(text.windows())})


def _load(source: str) -> Callable[[list[str]], np.ndarray]:
    # The library's own choice is the temporary folder, which does not last.
    os.environ.setdefault("TFHUB_CACHE_DIR", os.path.expanduser("~/.cache/tfhub_modules"))
    try:
        module = hub.load(source)
        # A TF2 model is called directly, and a TF1 module through its signature.
        function = module if callable(module) else module.signatures["default"]
    except Exception as error:  # Whatever the download or TensorFlow raises.
        log.info("%s", " ".join(str(error).split()))
        raise InputError(
            f"{source} cannot be fetched or loaded as a sentence encoder. Download and unpack "
            "the model elsewhere, and give the folder with its saved_model.pb as the source."
        ) from error

    def encode(texts: list[str], _keeps_its_variables_alive: Any = module) -> np.ndarray:
        output = function(tf.constant(texts))
        if isinstance(output, dict):
            output = output["default" if "default" in output else "outputs"]
        return np.asarray(output)

    return encode
