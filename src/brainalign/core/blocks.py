"""Work in blocks that fit the processor's cache, or a GPU's free memory."""

import logging
import math
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Any, TypeVar

from brainalign.core.errors import InputError

_Result = TypeVar("_Result")
_SHARE_OF_FREE_MEMORY = 0.25  # The sizes are estimates, and other jobs may start on the card.

log = logging.getLogger(__name__)


class _NoRoom(InputError):
    """Even the smallest batch failed. A caller that holds less on the GPU may yet make room."""


def split(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def for_each_block(work: Callable[[slice], None], length: int, size: int, threads: int) -> None:
    """Call `work` on every block. NumPy and SciPy release the GIL, so threads suffice.

    A thread for each block keeps the cores busier than threads within each product. So BLAS gets
    one, and again in each new thread, since OpenMP's limit holds only where it is set.
    """
    to_one_thread = partial(_native_threads().limit, limits=1)
    with to_one_thread(), ThreadPoolExecutor(threads, initializer=to_one_thread) as pool:
        list((pool.map if threads > 1 else map)(work, split(length, size)))


@cache
def _native_threads() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


def free_gpu_bytes() -> float:
    """With those that PyTorch holds unused."""
    cuda = sys.modules["torch"].cuda
    if not cuda.is_available():
        return math.inf
    return float(cuda.mem_get_info()[0] + cuda.memory_reserved() - cuda.memory_allocated())


def gpu_batch(bytes_per_item: float, most: int) -> int:
    """How many items fit in the GPU's memory."""
    return int(max(1, min(most, _SHARE_OF_FREE_MEMORY * free_gpu_bytes() / bytes_per_item)))


def is_out_of_gpu_memory(error: Exception) -> bool:
    # Older releases of PyTorch have no class for it.
    has_sign = any(sign in str(error) for sign in ("out of memory", "ALLOC_FAILED"))
    return isinstance(error, _NoRoom) or (isinstance(error, RuntimeError) and has_sign)


def with_shrinking_batch(work: Callable[[int], _Result], size: int) -> _Result:
    """Call `work` with a batch size, and again with a smaller one if the GPU's memory runs out."""
    while True:
        try:
            return work(size)
        except Exception as error:
            if not is_out_of_gpu_memory(error):
                raise
        # Out here the error no longer holds on to the failed batch.
        if size == 1:
            raise _NoRoom(
                "device: the GPU has too little free memory, even for the smallest batch. "
                "Stop other programs on it, or set device to cpu."
            )
        size = max(1, size // 4)
        log.info("The GPU ran out of memory. Trying again in batches of %d.", size)
        sys.modules["torch"].cuda.empty_cache()
