"""The choice between CPU and GPU."""

import ctypes
import logging
import re

from brainalign.core.errors import InputError

log = logging.getLogger(__name__)


def resolve_device(requested: str) -> str:
    """Turn `auto`, `cpu` or `cuda` into the device that this machine will use."""
    if requested == "cpu":
        return "cpu"
    obstacle = _cuda_obstacle()
    if obstacle is None:
        _turn_off_tf32()
        return "cuda"
    if requested == "cuda":
        raise InputError(
            f"device: cuda was asked for, but {obstacle}. "
            "Run on a machine with a GPU, or set device to auto or cpu."
        )
    if _has_nvidia_driver():
        log.warning("Running on the CPU because %s.", obstacle)
    return "cpu"


def _turn_off_tf32() -> None:
    """It keeps 10 of float32's 23 bits. Convolutions take it by default."""
    import torch

    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = False
    if hasattr(torch.backends.cudnn, "fp32_precision"):  # From PyTorch 2.9, a second switch
        torch.backends.cudnn.fp32_precision = "ieee"


def _cuda_obstacle() -> str | None:
    # Asking the driver first spares CPU jobs the seconds that importing torch takes.
    if not _has_nvidia_driver():
        return "this machine has no NVIDIA driver"
    import torch

    if torch.version.cuda is None:
        return "this environment has the CPU build of PyTorch (see docs/cluster.md)"
    if not torch.cuda.is_available():
        return "PyTorch finds no GPU"
    # PyTorch counts such a card as available, and fails at its first computation.
    capability, builds = torch.cuda.get_device_capability(), torch.cuda.get_arch_list()
    if builds and not any(_runs_on(build, capability) for build in builds):
        return (
            f"this build of PyTorch, for CUDA {torch.version.cuda}, does not support the "
            f"{torch.cuda.get_device_name()} (the card is sm_{capability[0]}{capability[1]}, "
            f"and the build is for {', '.join(builds)})"
        )
    return None


def _runs_on(build: str, card: tuple[int, int]) -> bool:
    """Machine code (sm_80) serves later cards of its generation, and PTX (compute_80) all later."""
    if not (parts := re.fullmatch(r"(sm|compute)_(\d+)(\d)([a-z]?)", build)):
        return True
    form, oldest, suffix = parts[1], (int(parts[2]), int(parts[3])), parts[4]
    if suffix == "a":
        return card == oldest
    return card >= oldest and (card[0] == oldest[0] or (form == "compute" and not suffix))


def _has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")
    except OSError:
        return False
    return True
