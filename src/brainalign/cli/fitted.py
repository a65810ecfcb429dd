"""The commands `export` and `predict`. They compute in the Python that runs them."""

import logging
from argparse import BooleanOptionalAction, Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from brainalign.core.errors import InputError
from brainalign.io.disk import unusable_path


def add_commands(commands: Any) -> None:
    purpose = "Save a subject's fitted model, with all that it needs to predict a new text."
    command = commands.add_parser("export", help=purpose, description=purpose, allow_abbrev=False)
    command.add_argument("config", nargs="?", default="config.yaml", help="default: %(default)s")
    command.add_argument("--subject", required=True)
    command.add_argument("--model", required=True, help="a name under `models`")
    command.add_argument("--layer", type=int, help="needed if the model is scored at several")
    command.add_argument("--context", help="needed if the model is scored at several")
    command.add_argument("--attention", choices=["learned", "uniform"], default="learned")
    command.add_argument("--to", required=True, metavar="FILE", help="the .npz file to write")

    purpose = "Predict the response to a text with an exported model."
    command = commands.add_parser("predict", help=purpose, description=purpose, allow_abbrev=False)
    command.add_argument("model", help="a file that `export` wrote")
    command.add_argument("words", help="a words file in the form of the study's, or a sentence")
    command.add_argument("--to", required=True, metavar="FILE", help="the .npy file to write")
    command.add_argument("--samples", type=int, help="the run's length before any trimming")
    command.add_argument("--start-time", type=float, help="by default the study's")
    command.add_argument(
        "--vectors",
        metavar="[MODEL=]FILE",
        action="append",
        help="those of imported features; for a joined model, once for each such part",
    )
    command.add_argument(
        "--trim",
        action=BooleanOptionalAction,
        help="whether to trim it as a run; by default, unless it is short or untimed",
    )
    command.add_argument(
        "--scale",
        choices=["training", "run"],
        default="training",
        help="`run` z-scores the features within the text, as those of a test run are",
    )
    command.add_argument(
        "--trust-remote-code", action="store_true", help="let the network run its own code"
    )


def export(given: Namespace) -> None:
    with _computing(given.to, ".npz"):
        from brainalign.api.export import export_model

        names = ("subject", "model", "layer", "context", "attention")
        export_model(given.config, **{name: getattr(given, name) for name in names}).save(given.to)
    print(f"Wrote {given.to}.")


def predict(given: Namespace) -> None:
    with _computing(given.to, ".npy"):
        import numpy as np

        from brainalign.api.prediction import load_model
        from brainalign.io.formats.arrays import read_array

        model, files = load_model(given.model), given.vectors or []
        if len(files) == 1 and ("=" not in files[0] or Path(files[0]).exists()):
            vectors: Any = read_array(Path(files[0]))
        else:
            named = (file.partition("=") for file in files)
            vectors = {name: read_array(Path(file)) for name, _, file in named}
        values = model.predict(
            given.words,
            n_samples=given.samples,
            start_time=given.start_time,
            vectors=vectors,
            scale=given.scale,
            trim=given.trim,
            trust_remote_code=given.trust_remote_code,
        )
        np.save(given.to, values)
        if model.has_maps:
            model.save_map(values, Path(given.to).with_suffix(""))
    beside = ", and the same as a map beside it" * model.has_maps
    print(f"Wrote {given.to}: {len(values)} samples x {values.shape[1]} channels{beside}.")


@contextmanager
def _computing(file: str, suffix: str) -> Iterator[None]:
    if not file.endswith(suffix):
        raise InputError(f"--to: {file} must end in {suffix}.")
    logging.basicConfig(format="warning: %(message)s", level=logging.WARNING)
    with as_input_errors():
        Path(file).parent.mkdir(parents=True, exist_ok=True)
        yield


@contextmanager
def as_input_errors() -> Iterator[None]:
    """For a command that computes outside Snakemake's jobs."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"this command needs the library {error.name}. Install brainalign with pip, as "
            "docs/install.md says."
        ) from error
    except OSError as error:
        raise InputError(unusable_path(error)) from error
