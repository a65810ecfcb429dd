"""Low-rank adapters (LoRA) through peft: new ones for a network's first blocks, and saved ones."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import peft
import torch
from safetensors import SafetensorError
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers.pytorch_utils import Conv1D

from brainalign.core.errors import InputError

_ROOT = "base_model.model."  # before every name in peft's files


def adapter_config(body: Any, blocks: nn.ModuleList, rank: int) -> Any:
    """For every matrix of these blocks. body: the network without its head."""
    within = set(blocks.modules())
    matrices = {
        name: module
        for name, module in body.named_modules()
        if module in within and isinstance(module, nn.Linear | Conv1D)
    }
    return peft.LoraConfig(
        r=rank,
        lora_alpha=rank,
        # A pattern fits with or without a head, and unlike a set it is saved in one order.
        target_modules=rf"(.*\.)?({'|'.join(map(re.escape, matrices))})",
        fan_in_fan_out=any(isinstance(module, Conv1D) for module in matrices.values()),
    )


def add_adapters(body: Any, config: Any, seed: int) -> Any:
    """In place. They change nothing at first, and are all that a gradient reaches."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        return peft.get_peft_model(body, replace(config)).eval()


def adapter_weights(adapted: Any) -> dict[str, Tensor]:
    weights = peft.get_peft_model_state_dict(adapted, save_embedding_layers=False)
    return {name: values.detach().cpu().clone() for name, values in weights.items()}


def save_adapters(folder: Path, body: Any, config: Any, weights: Mapping[str, Tensor]) -> None:
    """Named as in the network with its language-model head, which is what others will load."""
    replace(config, inference_mode=True).save_pretrained(str(folder))
    named = {
        name.replace(_ROOT, f"{_ROOT}{body.base_model_prefix}.", 1): values.contiguous()
        for name, values in weights.items()
    }
    save_file(named, folder / "adapter_model.safetensors", metadata={"format": "pt"})


def merge_adapters(model: Any, folder: str) -> None:
    """In place, whether they were saved from the network with its head or without."""
    body, prefix = model.base_model, f"{_ROOT}{model.base_model_prefix}."
    try:
        config = peft.LoraConfig.from_pretrained(folder)
        if not isinstance(config, peft.LoraConfig):
            raise ValueError("they are no LoRA")
        saved = peft.load_peft_weights(folder, device="cpu", local_files_only=True)
        adapted = peft.get_peft_model(
            body, replace(config, task_type=None, base_model_name_or_path=None)
        )
        weights = {name.replace(prefix, _ROOT, 1): values for name, values in saved.items()}
        # peft would leave such an adapter out, and go on.
        if unmatched := weights.keys() ^ adapter_weights(adapted).keys():
            raise ValueError(f"{min(unmatched).removeprefix(_ROOT)} is in only one of the two")
        peft.set_peft_model_state_dict(adapted, weights)
    except (
        OSError,
        ValueError,
        TypeError,
        RuntimeError,
        SafetensorError,
        UnpicklingError,
    ) as error:
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"The adapters in {folder} cannot be added to {model.name_or_path} ({reason}). "
            "Give the network that they were trained on as the source."
        ) from error
    adapted.merge_and_unload().eval()
