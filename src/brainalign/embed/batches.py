"""Batches of token sequences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from brainalign.blocks import split
from brainalign.progress import with_progress

Tokens = tuple[int, ...]


def equal_length_batches(
    sequences: Iterable[Tokens | None], batch_tokens: int
) -> Iterator[tuple[list[Tokens], list[int], list[int]]]:
    """Each distinct sequence once, with the rows that it serves. `None` is left out.

    Yields a batch, the rows of `sequences` that it holds, and each such row's place in the batch.
    Equal lengths need no padding, so no work is wasted and no mask is needed.
    """
    rows_of = defaultdict(list)
    for row, tokens in enumerate(sequences):
        if tokens is not None:
            rows_of[tokens].append(row)
    by_length = defaultdict(list)
    for tokens in rows_of:
        by_length[len(tokens)].append(tokens)
    batches = [
        group[part]
        for length, group in by_length.items()
        for part in split(len(group), max(1, batch_tokens // length))
    ]
    for batch in with_progress(batches, "batches"):
        rows = [row for tokens in batch for row in rows_of[tokens]]
        places = [place for place, tokens in enumerate(batch) for _ in rows_of[tokens]]
        yield batch, rows, places
