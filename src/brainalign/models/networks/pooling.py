"""Running windows through a network in batches, and pooling each into one row."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import accumulate, islice
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import embedding_bag

from brainalign.models.networks.batches import Tokens, for_each_batch
from brainalign.models.networks.windows import Window

# No more windows than this are held at once, however long the text is.
_WINDOWS_AT_ONCE = 8192

# From (batch, tokens) and a mask of the n tokens wanted, to (n, dimensions) for each layer.
Forward = Callable[[Tensor, Tensor], Sequence[Tensor]]


@torch.inference_mode()
def pool_windows(
    windows: Iterable[Window],
    n_windows: int,
    forward: Forward,
    device: Any = "cpu",
    batch_tokens: int = 2048,
    mode: str = "mean",
    into: Sequence[Any] = (),
) -> list[np.ndarray]:
    """For each layer, (windows, dimensions). Equal windows run only once.

    into: what takes each layer's rows, where arrays would be too large. None drops a layer.
    """
    layers = list(into)
    pending, n_done = iter(windows), 0

    def pool(batch: list[Tokens], rows: list[int], places: list[int]) -> None:
        spans = [range(held[row].start, held[row].stop) for row in rows]
        pooled = pool_batch(torch.tensor(batch, device=device), places, spans, forward, mode)
        for number, part in enumerate(pooled):
            if number == len(layers):  # They may differ in width, which only their output tells.
                layers.append(np.empty((n_windows, part.shape[1]), np.float32))
            if layers[number] is not None:
                layers[number][n_done + np.array(rows)] = part.cpu().numpy()

    while held := list(islice(pending, _WINDOWS_AT_ONCE)):
        for_each_batch(pool, (window.tokens for window in held), batch_tokens)
        n_done += len(held)
    return layers


def a_part_per_thread(forward: Forward) -> Forward:
    """On a CPU, threads gain more from windows of their own than from sharing each product.

    Only for a `forward` that keeps no state.
    """

    def in_parts(tokens: Tensor, wanted: Tensor) -> Sequence[Tensor]:
        threads = torch.get_num_threads()
        if tokens.is_cuda or threads == 1 or len(tokens) < 4 * threads:
            return forward(tokens, wanted)
        try:
            with ThreadPoolExecutor(threads, initializer=_use_one_thread) as pool:
                parts = pool.map(
                    torch.inference_mode()(forward), tokens.chunk(threads), wanted.chunk(threads)
                )
                return [torch.cat(layer) for layer in zip(*parts, strict=True)]
        finally:
            torch.set_num_threads(threads)

    return in_parts


def _use_one_thread() -> None:
    torch.set_num_threads(1)


def pool_batch(
    tokens: Tensor, places: Sequence[int], spans: Sequence[range], forward: Forward, mode: str
) -> Iterator[Tensor]:
    """A layer at a time: a batch of frequent words serves far more rows than it has tokens."""
    pieces = [(place, at) for place, span in zip(places, spans, strict=True) for at in span]
    at_pieces = tuple(tokens.new_tensor(pieces).T)
    wanted = torch.zeros_like(tokens, dtype=torch.bool)
    wanted[at_pieces] = True
    among_wanted = (wanted.flatten().cumsum(0) - 1).view_as(wanted)[at_pieces]
    span_starts = tokens.new_tensor([0, *accumulate(map(len, spans[:-1]))])
    for states in forward(tokens, wanted):
        yield embedding_bag(among_wanted, states.to(tokens.device).float(), span_starts, mode=mode)
