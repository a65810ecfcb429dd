"""The ridge head through which the recordings' loss reaches the network.

An excerpt is predicted by weights that have not seen its story. Weights that have would teach the
network that story's noise, and make it worse. Only sums of products are held in memory, and the
vectors, targets and weights lie in files. It works on the CPU, wherever the network runs.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from scipy import linalg
from torch import Tensor

from brainalign.core.blocks import for_each_block, split
from brainalign.core.progress import with_progress
from brainalign.core.recording import Recording
from brainalign.encoding.decomposition import FoldAxes
from brainalign.encoding.shortcut import Quadratic
from brainalign.tuning.excerpts import HELD_OUT, Excerpt
from brainalign.tuning.reader import Reader, without

MOST_CHANNELS = 2000  # of all subjects on one timeline

_MOST_COLUMNS = 4096  # of the design. Wider vectors are reduced to their principal components.
_CHANNELS_AT_ONCE = 2048
_ROUNDING = 1e-6  # of the largest eigenvalue, in float32


class Listener(NamedTuple):
    open: Callable[[], Recording]  # so that one recording is held at a time
    channels: np.ndarray  # among the kept ones


@dataclass(frozen=True)
class Head:
    axes: Tensor | None  # (dimensions, components)
    files: dict[int, Path]  # of (columns, channels) for each fold, fitted without it

    def mean_r(self, excerpt: Excerpt, vectors: Tensor, targets: np.ndarray) -> Tensor:
        """targets: (samples, channels), with NaN where nothing was observed."""
        recorded = torch.as_tensor(targets)
        is_observed = ~recorded.isnan()
        weights = torch.as_tensor(np.load(self.files[excerpt.fold]))
        predicted = design(excerpt, vectors, self.axes) @ weights
        r = (_unit(predicted, is_observed) * _unit(recorded.nan_to_num(), is_observed)).sum(0)
        return r.mean()


def design(excerpt: Excerpt, vectors: Tensor, axes: Tensor | None) -> Tensor:
    """(samples, delays x dimensions), filtered and z-scored as one run."""
    weights = excerpt.to_design
    to_design = torch.sparse_coo_tensor(
        torch.as_tensor(np.array(weights.coords)),
        torch.as_tensor(weights.data),
        weights.shape,
        check_invariants=True,
    ).to(vectors)
    delayed = torch.sparse.mm(to_design, vectors if axes is None else vectors @ axes)
    rows = without(excerpt.drift, delayed.reshape(len(excerpt.samples), -1))
    return rows * (rows.square().mean(0) + 1e-12).rsqrt()


class Audience:
    """Those who share a timeline, and so one pass through the network."""

    def __init__(
        self,
        excerpts: Sequence[Excerpt],
        listeners: Sequence[Listener],
        is_shifted: bool,
        penalties: Sequence[float],
        folder: Path,
    ) -> None:
        """is_shifted: each excerpt's recording is then rotated by half its length."""
        self.excerpts, self._listeners, self._is_shifted = excerpts, listeners, is_shifted
        self._penalties, self._folder = np.sort(penalties)[::-1], folder
        self._tuned = [excerpt for excerpt in excerpts if excerpt.fold != HELD_OUT]
        self._folds = sorted({excerpt.fold for excerpt in self._tuned})
        self.n_channels = 0  # until the first head has chosen them

    def targets(self, excerpt: Excerpt) -> np.ndarray:
        parts = range(len(self._listeners))
        return np.hstack([np.load(self._file(excerpt, f"targets-{at}")) for at in parts])

    @torch.no_grad()
    def fit_head(self, reader: Reader, name: str, threads: int) -> Head:
        """It takes the place of an earlier one of that name."""
        axes = self._read(reader)

        def designs() -> Iterator[tuple[Excerpt, np.ndarray]]:
            for excerpt in self._tuned:
                vectors = torch.as_tensor(np.load(self._file(excerpt, "vectors")))
                yield excerpt, design(excerpt, vectors, axes).numpy()

        ridge = _CrossFit(designs, self._folds, self._penalties, threads)
        if not self.n_channels:
            self.n_channels = sum(self._choose(at, ridge) for at in range(len(self._listeners)))
        weights = dict(zip(self._folds, ridge.weights(self.targets), strict=True))
        weights[HELD_OUT] = np.mean(list(weights.values()), axis=0)
        head = Head(axes, {fold: self._folder / f"{name}-{fold}.npy" for fold in weights})
        for fold, file in head.files.items():
            np.save(file, weights[fold])
        return head

    def _read(self, reader: Reader) -> Tensor | None:
        """Stores the vectors. Returns their principal axes, where all dimensions are too many."""
        first = self._tuned[0]
        room, products = _MOST_COLUMNS * len(first.samples) // first.to_design.shape[0], None
        for excerpt in with_progress(self._tuned, "excerpts read for the head"):
            vectors = reader.vectors(excerpt.text)
            np.save(self._file(excerpt, "vectors"), vectors.numpy())
            if vectors.shape[1] > room:
                products = vectors.T @ vectors + (0 if products is None else products)
        if products is None:
            return None
        scale = (products.diagonal() + 1e-12).rsqrt()
        axes: Tensor = torch.linalg.eigh(products * scale * scale[:, None]).eigenvectors
        return scale[:, None] * axes[:, -max(1, room) :] * products.diagonal().mean().sqrt()

    def _choose(self, number: int, ridge: "_CrossFit") -> int:
        """Stores a listener's targets. Of many channels, those that are predicted best are kept."""
        brain, channels = self._listeners[number].open(), self._listeners[number].channels
        if len(channels) > (share := max(1, MOST_CHANNELS // len(self._listeners))):
            errors = []
            for part in with_progress(
                split(len(channels), _CHANNELS_AT_ONCE), "blocks of channels"
            ):
                products = ridge.products(partial(self._recorded, brain, channels[part]))
                errors.append(ridge.errors(products).min(axis=0))
            channels = np.sort(channels[np.argsort(np.hstack(errors), kind="stable")[:share]])
        for excerpt in self.excerpts:
            recorded = self._recorded(brain, channels, excerpt)
            np.save(self._file(excerpt, f"targets-{number}"), recorded)
        return len(channels)

    def _recorded(self, brain: Recording, channels: np.ndarray, excerpt: Excerpt) -> np.ndarray:
        """Z-scored from the excerpt alone, with NaN where nothing was observed."""
        first, samples = channels.min(), excerpt.samples
        values = brain.data[samples, first : channels.max() + 1][:, channels - first]
        is_observed = torch.as_tensor(brain.observed(samples, channels))
        scaled = _unit(torch.as_tensor(values), is_observed) * is_observed.sum(0).sqrt()
        rows = scaled.masked_fill(~is_observed, torch.nan).numpy()
        return np.roll(rows, len(rows) // 2 * self._is_shifted, axis=0)

    def _file(self, excerpt: Excerpt, name: str) -> Path:
        return self._folder / f"{excerpt.samples[0]}-{name}.npy"


class _CrossFit:
    """Ridge without each fold in turn, with a penalty for each channel, from X'X and X'y."""

    def __init__(
        self,
        designs: Callable[[], Iterator[tuple[Excerpt, np.ndarray]]],
        folds: Sequence[int],
        penalties: np.ndarray,
        threads: int,
    ) -> None:
        self._designs, self._folds, self._penalties = designs, list(folds), penalties
        grams = self._sums(lambda _, rows: rows.T @ rows)
        total = sum(grams[1:], grams[0])
        self._axes: dict[int, FoldAxes] = {}
        self._searches: dict[int, Quadratic] = {}

        def leave_out(numbers: slice) -> None:
            held_out = grams[numbers.start]
            eigenvalues, basis = linalg.eigh(total - held_out, driver="evd", overwrite_a=True)
            spanned = eigenvalues > _ROUNDING * eigenvalues[-1]
            axes = self._axes[numbers.start] = FoldAxes(eigenvalues[spanned], basis[:, spanned])
            gram = axes.basis.T @ held_out @ axes.basis
            self._searches[numbers.start] = Quadratic(axes, (gram + gram.T) / 2, penalties, total)

        for_each_block(leave_out, len(grams), 1, min(threads, 2))  # Each holds 400 MB.

    def products(self, targets: Callable[[Excerpt], np.ndarray]) -> list[np.ndarray]:
        """Each fold's X'y. What was not observed counts as the mean."""
        return self._sums(lambda excerpt, rows: rows.T @ np.nan_to_num(targets(excerpt)))

    def errors(self, products: Sequence[np.ndarray]) -> np.ndarray:
        """(penalties, channels): the held-out squared error, less that of predicting zero."""
        total = sum(products[1:], products[0])
        by_fold = (
            self._searches[at].excess_error(total - product, product, None)
            for at, product in enumerate(products)
        )
        return np.asarray(sum(by_fold))

    def weights(self, targets: Callable[[Excerpt], np.ndarray]) -> Iterator[np.ndarray]:
        """Each channel's have a length of 1. Its r is the same, and no gradient underflows."""
        products = self.products(targets)
        total, chosen = (
            sum(products[1:], products[0]),
            self._penalties[self.errors(products).argmin(0)],
        )
        for at, product in enumerate(products):
            basis, eigenvalues = self._axes[at].basis, self._axes[at].eigenvalues
            shrinkage = (1 + chosen) / (eigenvalues[:, None] + chosen)
            weights = basis @ (basis.T @ (total - product) * shrinkage.astype(np.float32))
            yield weights / (np.linalg.norm(weights, axis=0) + np.float32(1e-12))

    def _sums(self, term: Callable[[Excerpt, np.ndarray], np.ndarray]) -> list[np.ndarray]:
        sums: dict[int, np.ndarray] = {}
        for excerpt, rows in self._designs():
            sums[excerpt.fold] = sums.get(excerpt.fold, 0) + term(excerpt, rows)
        return [sums[fold] for fold in self._folds]


def _unit(values: Tensor, is_observed: Tensor) -> Tensor:
    """Each column's observed values, centred and of length 1. The others are 0."""
    mean = (values * is_observed).sum(0) / is_observed.sum(0).clamp(min=1)
    centred = (values - mean) * is_observed
    return centred * (centred.square().sum(0) + 1e-8).rsqrt()
