"""What a model's config.json says, read without transformers."""

import json
from dataclasses import dataclass
from pathlib import Path

from brainalign.errors import InputError

ALTERABLE = ("bert", "roberta", "distilbert")
# The keys under which a family gives its number of blocks and of heads.
_KEYS = {
    "bert": ("num_hidden_layers", "num_attention_heads"),
    "roberta": ("num_hidden_layers", "num_attention_heads"),
    "distilbert": ("n_layers", "n_heads"),
    "transfo-xl": ("n_layer", "n_head"),
}


@dataclass(frozen=True)
class Architecture:
    family: str
    depth: int | None = None  # for other families than the above, only transformers can tell
    n_heads: int | None = None
    # Not counted for the families above, which are all small.
    n_parameters: int = 0
    n_outputs: int = 0  # for each word, over all layers


def read_architecture(config_file: Path) -> Architecture:
    try:
        config = json.loads(config_file.read_bytes())
        family = str(config["model_type"]) + (" decoder" if config.get("is_decoder") else "")
        return Architecture(family, *(int(config[key]) for key in _KEYS.get(family, ())))
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{config_file} cannot be read ({error!r}). "
            "A model's folder must be one that save_pretrained wrote."
        ) from error
