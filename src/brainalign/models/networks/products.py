"""The fastest of PyTorch's routines for this processor.

MKL, the default, leaves AVX-512 unused on AMD processors, and oneDNN does not. Both are exact.
"""

import os
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

_PROCESSORS = Path("/proc/cpuinfo")


def use_fastest_products(model: Any) -> None:
    """No gradient passes through them."""
    for layer in model.modules() if _onednn_is_faster() else []:
        is_transposed = type(layer).__name__ == "Conv1D"  # as GPT-2 calls its linear layers
        if (is_transposed or type(layer) is nn.Linear) and layer.weight.dtype == torch.float32:
            if is_transposed:  # The same values, laid out as oneDNN reads them
                layer.weight.data = layer.weight.data.T.contiguous().T
            layer.forward = partial(_forward, layer, is_transposed)


def _forward(layer: Any, is_transposed: bool, values: Tensor) -> Tensor:
    return onednn_linear(values, layer.weight.T if is_transposed else layer.weight, layer.bias)


def fuse_activations(model: Any) -> None:
    """GPT-2 spells its GELU out, which takes eight passes over the widest states."""
    for layer in model.modules():
        if type(layer).__name__ == "NewGELUActivation":
            layer.forward = partial(nn.functional.gelu, approximate="tanh")


def onednn_linear(values: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(values, weight, bias, "none", [], "")
    return product


def limit_kernel_caches() -> None:
    """oneDNN keeps a megabyte for each shape of product, and each story brings new shapes."""
    for variable in ("LRU_CACHE_CAPACITY", "ONEDNN_PRIMITIVE_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "64")


def has_fast_bfloat16(device: torch.device) -> bool:
    if device.type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return "avx512_bf16" in _processor()


def _onednn_is_faster() -> bool:
    """By the processor and not by a trial: the two round differently, and reruns must agree."""
    has_onednn = torch.backends.mkldnn.is_available()  # type: ignore[no-untyped-call]
    is_wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
    return has_onednn and is_wide and "AuthenticAMD" in _processor()


@cache
def _processor() -> str:
    return _PROCESSORS.read_text() if _PROCESSORS.exists() else ""
