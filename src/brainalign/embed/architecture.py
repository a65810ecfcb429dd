"""What a model's config.json says, read without transformers."""

import json
from pathlib import Path

from brainalign.errors import InputError


def read_depth(config_file: Path, source: str) -> int:
    """The number of blocks of a model that the embedding stage can run."""
    try:
        config = json.loads(config_file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(
            f"{config_file} cannot be read ({error}). "
            "A model's folder must be one that save_pretrained wrote."
        ) from error
    if config.get("model_type") != "bert":
        raise InputError(
            f"The model {source} is of type {config.get('model_type')}. "
            "Give a BERT as source, such as google-bert/bert-base-uncased."
        )
    return int(config["num_hidden_layers"])
