"""Which Hugging Face model to load, and how."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers as hf

from brainalign.core.errors import InputError
from brainalign.models.networks.architecture import PLAIN_ENCODERS

_NEVER_RUN = re.compile(r"^pooler\.|\b(vision|audio)_tower\.|masked_spec_embed$")
# transformers' text encoders of these types cannot load the published checkpoints.
_BARE_LOADERS = {"llama4": "AutoModelForCausalLM", "t5gemma": "AutoModel"}


@dataclass(frozen=True)
class Checkpoint:
    source: str
    revision: str | None = None
    trust_remote_code: bool = False
    dtype: str = "float32"
    device_map: str | None = None
    untrained: bool = False
    seed: int = 0
    adapters: str | None = None

    def config(self) -> Any:
        with self._explained():
            config = hf.AutoConfig.from_pretrained(self.source, **self._origin)
        # Its vision tower cannot even be built without the library timm.
        return config.get_text_config() if config.model_type == "gemma3n" else config

    def tokenizer(self) -> Any:
        with self._explained():
            tokenizer = hf.AutoTokenizer.from_pretrained(self.source, **self._origin)
        if len(tokenizer) <= len(tokenizer.all_special_ids):  # Every word would be unknown.
            raise InputError(
                f"The model {self.source} has no vocabulary. Save its tokenizer with it."
            )
        return tokenizer

    def feature_extractor(self) -> Any:
        with self._explained():
            return hf.AutoFeatureExtractor.from_pretrained(self.source, **self._origin)

    def model(self, config: Any, loader: Any, device: str) -> Any:
        try:
            model = self._model(config, loader, device)
            if self.adapters:
                from brainalign.models.networks.adapters import merge_adapters  # It is slow.

                merge_adapters(model, self.adapters)
            return model
        except torch.cuda.OutOfMemoryError as error:
            raise InputError(
                f"The model {self.source} does not fit in the GPU's free memory. Set its dtype to "
                "bfloat16 or its device_map to auto, or set device to cpu."
            ) from error

    def _model(self, config: Any, loader: Any, device: str) -> Any:
        if self.untrained:
            with torch.random.fork_rng(devices=[]):
                torch.default_generator.manual_seed(self.seed)
                return self._random_model(config, loader).to(device).eval()
        # The altered blocks bypass what moves tensors between devices, and such models are small.
        is_spread = device != "cpu" and config.model_type not in PLAIN_ENCODERS
        device_map = self.device_map if is_spread else None
        text_part = {"config": config} if config.model_type == "gemma3n_text" else {}
        with self._explained():
            model, loading = loader.from_pretrained(
                self.source,
                **self._origin,
                **text_part,
                dtype=getattr(torch, self.dtype),
                device_map=device_map,
                output_loading_info=True,
            )
        # transformers would go on with random weights in their place.
        if missing := [key for key in loading["missing_keys"] if not _NEVER_RUN.search(key)]:
            raise InputError(
                f"The model {self.source} lacks weights such as {min(missing)}. "
                f"Give a complete checkpoint of {type(model).__name__} as its source."
            )
        return (model if device_map else model.to(device)).eval()

    def count_parameters(self, config: Any) -> int:
        with torch.device("meta"):
            return int(self._random_model(config, bare_loader(config)).num_parameters())

    @property
    def _origin(self) -> dict[str, Any]:
        return {"revision": self.revision, "trust_remote_code": self.trust_remote_code}

    def _random_model(self, config: Any, loader: Any) -> Any:
        options = {"dtype": getattr(torch, self.dtype), "trust_remote_code": self.trust_remote_code}
        if self.trust_remote_code and loader.__name__ in getattr(config, "auto_map", {}):
            options["code_revision"] = self.revision
        with self._explained():
            return loader.from_config(config, **options)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError) as error:
            if "trust_remote_code" in str(error) and not self.trust_remote_code:
                raise InputError(
                    f"The model {self.source} would run code of its own. If you have read and "
                    "trust it, set trust_remote_code: true for this model, and pin its revision."
                ) from error
            raise InputError(
                f"The model {self.source} cannot be loaded ({error}). Save it with its tokenizer "
                "by save_pretrained on a machine that can, and give that folder as its source."
            ) from error


def bare_loader(config: Any) -> Any:
    """The class that loads the network without a head, and for T5 without its decoder."""
    own_code = getattr(config, "auto_map", {})
    if "AutoModel" in own_code:  # Any other class would pass that code over.
        return hf.AutoModel
    if config.model_type in _BARE_LOADERS:
        return getattr(hf, _BARE_LOADERS[config.model_type])
    if type(config) in hf.MODEL_FOR_TEXT_ENCODING_MAPPING:
        return hf.AutoModelForTextEncoding
    return hf.AutoModelForCausalLM if "AutoModelForCausalLM" in own_code else hf.AutoModel


def without_head(model: Any) -> Any:
    """What `bare_loader` could not leave out is dropped here."""
    return model.model if type(model).__name__ == "Llama4ForCausalLM" else model


def causal_loader(config: Any) -> Any:
    """The class that loads it to predict the next token, or None if its type is not causal."""
    if config.is_encoder_decoder or is_masked(config):
        return None
    is_own = "AutoModelForCausalLM" in getattr(config, "auto_map", {})
    if is_own or type(config) in hf.MODEL_FOR_CAUSAL_LM_MAPPING:
        return hf.AutoModelForCausalLM
    is_multimodal = type(config) in hf.MODEL_FOR_MULTIMODAL_LM_MAPPING
    return hf.AutoModelForMultimodalLM if is_multimodal else None


def reader_config(config: Any) -> Any:
    """That of the stack that reads the text: of an encoder-decoder, the encoder's."""
    if not config.is_encoder_decoder:
        return config.get_text_config()
    encoder = getattr(config, "encoder", None)
    return encoder.get_text_config() if isinstance(encoder, hf.PreTrainedConfig) else config


def is_masked(config: Any) -> bool:
    is_known = type(config) in hf.MODEL_FOR_MASKED_LM_MAPPING
    is_own = "AutoModelForMaskedLM" in getattr(config, "auto_map", {})
    is_decoder = any(
        getattr(config, key, False) for key in ("is_decoder", "causal", "is_encoder_decoder")
    )
    return (is_known or is_own) and not is_decoder
