"""What a model's config.json says, read without transformers."""

import json
from dataclasses import dataclass
from pathlib import Path

from brainalign.core.errors import InputError

PLAIN_ENCODERS = ("bert", "roberta", "distilbert")
LLAMA_FAMILY = ("llama", "mistral", "qwen2", "qwen3")
ALTERABLE = (*PLAIN_ENCODERS, "gpt2", *LLAMA_FAMILY)
ALTERABLE_NAMES = "BERT, RoBERTa, DistilBERT, GPT-2, Llama, Mistral, Qwen2 or Qwen3"
_SPEECH = ("whisper", "wav2vec2", "hubert", "wavlm")
# The keys under which a family gives its number of blocks, of heads, and its width.
_KEYS = {
    "bert": ("num_hidden_layers", "num_attention_heads", "hidden_size"),
    "roberta": ("num_hidden_layers", "num_attention_heads", "hidden_size"),
    "distilbert": ("n_layers", "n_heads", "dim"),
    "gpt2": ("n_layer", "n_head", "n_embd"),
    "transfo-xl": ("n_layer", "n_head", "d_model"),
}


@dataclass(frozen=True)
class Architecture:
    family: str
    depth: int | None = None  # for other families than the above, only transformers can tell
    n_heads: int | None = None
    n_parameters: int = 0
    n_outputs: int = 0  # for each word, over all layers
    has_whole_heads: bool = True  # Side by side, they are as wide as a layer.
    shares_values: bool = False  # between neighbouring heads


def read_architecture(config_file: Path) -> Architecture:
    try:
        config = json.loads(config_file.read_bytes())
        family = str(config["model_type"]) + (" decoder" if config.get("is_decoder") else "")
        if family not in _KEYS:
            return Architecture(family)
        depth, n_heads, width = (int(config[name]) for name in _KEYS[family])
        n_parameters = width * (int(config["vocab_size"]) + 12 * depth * width)  # nearly
        return Architecture(family, depth, n_heads, n_parameters, (depth + 1) * width)
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{config_file} cannot be read ({error!r}). "
            "A model's folder must be one that save_pretrained wrote."
        ) from error


def not_alterable(key: str, model: str, family: str) -> InputError:
    return InputError(
        f"{key}: the model {model} is of type {family}, but only models without code of their "
        f"own, of the types {ALTERABLE_NAMES}, can be altered. Remove the key, or choose one."
    )


def no_identity(model: str) -> InputError:
    return InputError(
        f"The heads of {model} are together not as wide as its layers, so their value weights "
        "cannot be the identity. Set uniform_values: learned."
    )


def check_family(family: str, source: str, kind: str) -> None:
    right = {"transfo-xl": "transformer_xl", **dict.fromkeys(_SPEECH, "speech")}.get(family)
    if kind == "speech" and not right:
        raise InputError(f"{source} is of type {family}. Choose one of: {', '.join(_SPEECH)}.")
    is_special = kind in ("transformer_xl", "speech") or (kind == "xlnet" and family != "xlnet")
    if kind != right and (right or is_special):
        raise InputError(f"{source} is of type {family}. Set kind: {right or 'huggingface'}.")
