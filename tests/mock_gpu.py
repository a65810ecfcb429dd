"""A MOCK of a GPU: the CPU computes, and CUDA's rules are enforced. It tells nothing of speed,
of CUDA's rounding, or of the memory that an operation takes only while it runs."""

import weakref
from contextlib import ExitStack
from unittest.mock import patch

import numpy as np
import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from brainalign.core import devices

CUDA = torch.device("cuda", 0)
_FACTS = {"device": CUDA, "is_cuda": True, "is_cpu": False}
_MAY_MIX = {"copy_", "_has_compatible_shallow_copy_type", "__set__", "expand_as", "view_as"}
_CONVERSIONS = {"to", "cpu", "cuda", "type_as", "as_tensor", "asarray", "tensor"}


class MockGpu(TorchFunctionMode):
    """A tensor is on the card if its storage is, so views and parameters follow by themselves."""

    def __init__(self, capacity=8e9):
        super().__init__()
        self.capacity, self.used, self.peak, self.n_refused = capacity, 0, 0, 0
        self.hidden = 0  # bytes that are reported as free, but that another program takes first
        self._held = set()

    def __enter__(self):
        answers = {
            "is_available": lambda: True,
            "is_current_stream_capturing": lambda: False,
            "mem_get_info": lambda: (self.capacity + self.hidden - self.used, self.capacity),
            "memory_reserved": lambda: self.used,
            "memory_allocated": lambda: self.used,
            "is_bf16_supported": lambda **_: False,
            "empty_cache": lambda: None,
        }
        self._patches = ExitStack()
        self._patches.enter_context(patch.multiple(torch.cuda, **answers))
        self._patches.enter_context(patch.object(devices, "_cuda_obstacle", lambda: None))
        torch.backends.cudnn.allow_tf32 = True  # as PyTorch starts
        return super().__enter__()

    def __exit__(self, *error):
        self._patches.close()
        return super().__exit__(*error)

    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, dict(kwargs or {})
        if name == "__get__" and function.__self__.__name__ in _FACTS and self._holds(args[0]):
            return _FACTS[function.__self__.__name__]
        if name == "_parse_to":
            return function(*args, **kwargs)
        if name in _CONVERSIONS:
            return self._converted(function, args, kwargs)
        tensors = [own for own in tree_leaves([args, kwargs]) if isinstance(own, Tensor)]
        is_on_card = any(map(self._holds, tensors))
        if is_on_card:
            self._check(name, args, tensors)
        if (asked := kwargs.get("device")) is not None:
            is_on_card = torch.device(asked).type == "cuda"
            kwargs["device"] = "cpu" if is_on_card else asked
        result = function(*args, **kwargs)
        is_in_place = name in _MAY_MIX and not self._holds(args[0])
        return self._placed(result) if is_on_card and not is_in_place else result

    def _check(self, name, args, tensors):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert cuda:0 device type tensor to numpy.")
        if name == "__getitem__":  # Indices may lie on the CPU, but no other way round.
            tensors = tensors[:1]
        elif name == "__setitem__":  # Into a slice, values are copied from anywhere.
            is_slice = not any(
                isinstance(own, list | np.ndarray | Tensor) and np.ndim(own)
                for own in (args[1] if isinstance(args[1], tuple) else [args[1]])
            )
            indices = [] if self._holds(args[0]) else tensors
            values = [own for own in args[::2] if isinstance(own, Tensor)]
            tensors = [] if is_slice else [*indices, *values]
        is_mixed = any(own.ndim and own.numel() and not self._holds(own) for own in tensors)
        if is_mixed and name not in _MAY_MIX:
            raise RuntimeError(f"{name}: expected all tensors to be on the same device.")
        backends = torch.backends
        if name.startswith("conv") and backends.cudnn.conv.fp32_precision == "tf32":
            raise RuntimeError(f"{name} would round float32 to TF32.")
        if name in ("matmul", "linear") and backends.cuda.matmul.fp32_precision == "tf32":
            raise RuntimeError(f"{name} would round float32 to TF32.")

    def _converted(self, function, args, kwargs):
        source, name = args[0], function.__name__
        goes = {"cuda": True, "cpu": False}.get(name, self._holds(source))

        def on_cpu(value):
            nonlocal goes
            if isinstance(value, Tensor):
                goes = self._holds(value)
            elif isinstance(value, str | torch.device) and torch.device(value).type != "meta":
                goes = torch.device(value).type == "cuda"
                return "cpu"
            return value

        rest, kwargs = (
            list(map(on_cpu, args[1:])),
            {key: on_cpu(own) for key, own in kwargs.items()},
        )
        result = source if name == "cuda" else function(source, *rest, **kwargs)
        if goes != self._holds(source):
            result = result.clone()
        return self._placed(result) if goes else result

    def _holds(self, tensor):
        return isinstance(tensor, Tensor) and _storage(tensor)._cdata in self._held

    def _placed(self, result):
        for tensor in tree_leaves(list(result) if isinstance(result, tuple) else result):
            if isinstance(tensor, Tensor) and not self._holds(tensor):
                storage = _storage(tensor)
                if self.used + storage.nbytes() > self.capacity:
                    self.n_refused += 1
                    raise torch.OutOfMemoryError("CUDA out of memory.")
                self._held.add(storage._cdata)
                self.used += storage.nbytes()
                self.peak = max(self.peak, self.used)
                weakref.finalize(storage, self._free, storage._cdata, storage.nbytes())
        return result

    def _free(self, address, n_bytes):
        self._held.remove(address)
        self.used -= n_bytes


def _storage(tensor):
    values = {torch.sparse_csr: Tensor.values, torch.sparse_coo: Tensor._values}.get(tensor.layout)
    return (values(tensor) if values else tensor).untyped_storage()
