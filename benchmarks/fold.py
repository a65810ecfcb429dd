"""One SIMULATED fold of the paper's size, and the fits of it that the benchmarks compare."""

import warnings
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from himalaya.backend import get_backend, set_backend
from himalaya.kernel_ridge import KernelRidgeCV
from himalaya.ridge import RidgeCV
from himalaya.scoring import r2_score

from brainalign.core.arrays import on_device
from brainalign.core.recording import searchlights
from brainalign.core.scaling import zscore
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.encoding.design import Design
from brainalign.encoding.metrics import correlation, searchlight_scorer
from brainalign.encoding.ridge import RidgeFit
from brainalign.encoding.trials import draw_trials
from shorthand import fit_ridge
from timing import PENALTIES, THREADS, side_by_side

N_VOLUMES, N_VOXELS = 1211, 27_905


class SimulatedFold:
    """A fifth of the voxels carry signal, of every strength. The voxels stay on the device."""

    def __init__(self, n_columns: int = 40, n_voxels: int = N_VOXELS, device: str = "cpu") -> None:
        rng, self.device = np.random.default_rng(0), device
        # Variances fall off as those of a network's principal components do.
        design = rng.standard_normal((N_VOLUMES, n_columns), dtype=np.float32)
        if n_columns > 40:
            mixing = rng.standard_normal((min(n_columns, 3072), n_columns), dtype=np.float32)
            design = zscore(
                design[:, :3072] / np.arange(1, len(mixing) + 1, dtype=np.float32) ** 0.5 @ mixing
            )
        strength = np.linspace(-0.4, 0.1, n_voxels, dtype=np.float32).clip(0)
        weights = rng.standard_normal((40, n_voxels), dtype=np.float32) * strength
        self.voxels = rng.standard_normal((N_VOLUMES, n_voxels), dtype=np.float32)
        self.voxels += design[:, :40] @ weights
        self.designs = [
            Design(
                zscore(design[own.train]),
                zscore(design[own.test]),
                np.array(own.train),
                np.array(own.test),
            )
            for own in Folding(4, gap=5).splits(Timeline([N_VOLUMES], tr=2))
        ]
        first = self.designs[0]
        self.train = first.train, on_device(zscore(self.voxels[first.train_samples]), device)
        self.test = first.test, on_device(zscore(self.voxels[first.test_samples]), device)
        near = searchlights(np.argwhere(np.ones((n_voxels // 930 + 1, 31, 30)))[:n_voxels] * 3, 6)
        self._accuracy = searchlight_scorer(near, device, THREADS)

    def ridge(self) -> RidgeFit:
        return fit_ridge(
            *self.train, PENALTIES, search="shortcut", device=self.device, threads=THREADS
        )

    def ridge_and_searchlight(self) -> tuple[np.ndarray, np.ndarray]:
        design, recorded = self.test
        predicted = on_device(self.ridge().predict(design), self.device)
        trials = draw_trials(
            np.zeros(len(design)), 20, 1000, "contiguous", np.random.default_rng(0)
        )
        return self._accuracy(recorded, predicted, trials), correlation(recorded, predicted)

    def himalaya(
        self, estimator: Any, backend: str, batch_size: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The penalties, and the predictions for the test samples."""
        set_backend(backend)
        batches = {"n_targets_batch": batch_size, "n_targets_batch_refit": batch_size}
        model = estimator(PENALTIES, cv=10, solver_params={"score_func": r2_score, **batches})
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # on the other solver
            model.fit(*self.train)
        found = model.best_alphas_, model.predict(self.test[0])
        return tuple(map(get_backend().to_numpy, found))

    def compare(self, backends: list[str], batch_sizes: list[int], rounds: int) -> dict[str, float]:
        """Print ours against himalaya's best estimator, backend and batch size."""
        n_columns = self.train[0].shape[1]
        baselines: dict[str, Callable[[], Any]] = {
            f"{kind.__name__} on {backend}, batches of {size}": partial(
                self.himalaya, kind, backend, size
            )
            for kind in [RidgeCV, KernelRidgeCV][: 1 + (n_columns > 40)]
            for backend in backends
            for size in batch_sizes
        }
        sweep, _ = side_by_side(baselines, rounds=1 if self.device == "cpu" else 2)
        best = min(sweep, key=sweep.__getitem__)
        ours = {"ridge": self.ridge, "ridge, searchlight and r": self.ridge_and_searchlight}
        times, results = side_by_side({best: baselines[best], **ours}, rounds)
        print(
            f"{n_columns} columns, against the best of {len(sweep)}. Seconds, medians of {rounds}:"
        )
        for name, seconds in times.items():
            print(f"  {name:50} {seconds:7.3f} {times[best] / seconds:6.1f} x")
        fit, (penalties, predicted) = results["ridge"], results[best]
        same = np.isclose(fit.penalties, penalties, rtol=1e-3, atol=0)
        difference = np.abs(fit.predict(self.test[0]) - predicted)[:, same].max()
        both_large = np.minimum(fit.penalties, penalties) > 0.9e7
        print(
            f"  Same penalty in {same.mean():.2%} of voxels, predictions there within "
            f"{difference:.0e}; both at 1e7 or more in another {(both_large & ~same).mean():.2%}.",
            flush=True,
        )
        return times
