"""A model's architecture and commit, and the layers that the config asks of it."""

import json
from dataclasses import replace
from pathlib import Path

from brainalign.core.errors import InputError, naming
from brainalign.models.layers import LayerRequest
from brainalign.models.networks.architecture import (
    ALTERABLE,
    Architecture,
    check_family,
    read_architecture,
)
from brainalign.models.networks.description import Description
from brainalign.models.remote import Origin


def describe_model(*, model: str, kind: str, origin: Origin, description: Path) -> None:
    """A model stays at the commit of its first run, so an earlier description has a say."""
    source, revision = origin.source, origin.revision
    earlier = Description.load_if_whole(description)
    if earlier and (earlier.source, earlier.requested) == (source, revision):
        revision = earlier.revision or revision
    config_file = _config_file(model, source, revision)
    with naming(f"models.{model}.source"):
        # The hub's cache keeps a folder per commit.
        revision = None if Path(source).is_dir() else config_file.parent.name
        architecture = read_architecture(config_file)
        check_family(architecture.family, source, kind)
        if architecture.depth is None:
            architecture = _measured(architecture, replace(origin, revision=revision))
    Description(source, origin.revision, revision, architecture).save(description)


def select_layers(*, request: LayerRequest, description: Path | None, selection: Path) -> None:
    architecture = Description.load(description).architecture if description else None
    selection.write_text(json.dumps(request.resolve(architecture)) + "\n")


def _config_file(model: str, source: str, revision: str | None) -> Path:
    from brainalign.models.networks.hub import UnavailableRevision, model_file

    try:
        return model_file(source, "config.json", revision)
    except InputError as error:
        key = "revision" if isinstance(error, UnavailableRevision) else "source"
        raise InputError(f"models.{model}.{key}: {error}") from error


def _measured(known: Architecture, origin: Origin) -> Architecture:
    # It takes seconds, which BERT is spared.
    from brainalign.models.networks.checkpoint import Checkpoint, reader_config

    checkpoint = Checkpoint(origin.source, origin.revision, origin.trust_remote_code)
    config = checkpoint.config()
    text_config = reader_config(config)
    depth = getattr(text_config, "num_hidden_layers", None)
    if depth is None:
        raise InputError(
            f"{origin.source}, of type {known.family}, is no text model with a stack of layers."
        )
    n_outputs = (depth + 1) * getattr(text_config, "hidden_size", 0)
    found = Architecture(known.family, depth, None, checkpoint.count_parameters(config), n_outputs)
    if known.family not in ALTERABLE:
        return found
    n_heads, width = text_config.num_attention_heads, text_config.hidden_size
    return replace(
        found,
        n_heads=n_heads,
        has_whole_heads=(getattr(text_config, "head_dim", None) or 0) * n_heads in (0, width),
        shares_values=getattr(text_config, "num_key_value_heads", n_heads) != n_heads,
    )
