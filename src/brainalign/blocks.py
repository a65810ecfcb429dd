"""Work on many channels in blocks that fit the processor's cache."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor


def split(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def for_each_block(work: Callable[[slice], None], length: int, size: int, threads: int) -> None:
    """Call `work` on every block. NumPy and SciPy release the GIL, so threads suffice."""
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, split(length, size)))
