"""Ridge and searchlight against RidgeCV, on one simulated fold of the paper's size."""

import multiprocessing
import os
import resource
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from himalaya.backend import set_backend
from himalaya.ridge import RidgeCV
from himalaya.scoring import r2_score

from brainalign.fit.ridge import RidgeFit, fit_ridge
from brainalign.prepare.recording import searchlights
from brainalign.scaling import zscore
from brainalign.score.metrics import correlation, searchlight_accuracy
from brainalign.score.trials import draw_trials
from brainalign.timeline import make_folds
from timing import side_by_side

N_VOLUMES, N_VOXELS, N_COLUMNS = 1211, 27_905, 40
PENALTIES = 10.0 ** np.arange(-6, 10)
BATCH_SIZES = [64, 128, 256, 512, 1024, 4096, N_VOXELS]
THREADS = len(os.sched_getaffinity(0))


class SimulatedFold:
    """A fifth of the voxels carry signal, of every strength."""

    def __init__(self) -> None:
        rng = np.random.default_rng(0)
        design = rng.standard_normal((N_VOLUMES, N_COLUMNS), dtype=np.float32)
        strength = np.linspace(-0.4, 0.1, N_VOXELS, dtype=np.float32).clip(0)
        weights = rng.standard_normal((N_COLUMNS, N_VOXELS), dtype=np.float32) * strength
        voxels = design @ weights + rng.standard_normal((N_VOLUMES, N_VOXELS), dtype=np.float32)
        fold = make_folds(N_VOLUMES, folds=4, gap=5)[0]
        self.train = zscore(design[fold.train]), zscore(voxels[fold.train])
        self.test = zscore(design[fold.test]), zscore(voxels[fold.test])
        self.neighbourhoods = searchlights(np.argwhere(np.ones((31, 31, 30)))[:N_VOXELS] * 3, 6)

    def ridge(self) -> RidgeFit:
        return fit_ridge(*self.train, PENALTIES.tolist(), threads=THREADS)

    def ridge_and_searchlight(self) -> tuple[np.ndarray, np.ndarray]:
        design, recorded = self.test
        predicted = self.ridge().predict(design)
        trials = draw_trials(
            np.zeros(len(design)), 20, 1000, "contiguous", np.random.default_rng(0)
        )
        accuracy = searchlight_accuracy(
            recorded, predicted, self.neighbourhoods, trials, threads=THREADS
        )
        return accuracy, correlation(recorded, predicted)

    def ridge_cv(self, backend: str, batch_size: int) -> RidgeCV:
        set_backend(backend)
        batches = {"n_targets_batch": batch_size, "n_targets_batch_refit": batch_size}
        model = RidgeCV(PENALTIES, cv=10, solver_params={"score_func": r2_score, **batches})
        return model.fit(*self.train)


def peak_gigabytes() -> float:
    SimulatedFold().ridge_and_searchlight()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e9


def main() -> None:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
        peak = fresh_process.submit(peak_gigabytes).result()
    fold = SimulatedFold()
    print(
        f"Simulated: {N_VOLUMES} volumes, {N_VOXELS} voxels, {N_COLUMNS} columns, searchlights of "
        f"{fold.neighbourhoods.nnz / N_VOXELS:.0f}, {THREADS} threads. Seconds per fold:"
    )
    baselines = {
        f"RidgeCV on {backend}, batches of {size}": partial(fold.ridge_cv, backend, size)
        for backend in ("numpy", "torch")
        for size in BATCH_SIZES
    }
    sweep, _ = side_by_side(baselines, rounds=1)
    for name, seconds in sweep.items():
        print(f"  {name:40} {seconds:6.2f}")
    best = min(sweep, key=sweep.__getitem__)
    ours = {"ridge": fold.ridge, "ridge and searchlight": fold.ridge_and_searchlight}
    times, results = side_by_side({best: baselines[best], **ours}, rounds=5)
    print("The best of these against brainalign, medians of 5:")
    for name, seconds in times.items():
        print(f"  {name:40} {seconds:6.2f} {times[best] / seconds:6.1f} x")
    fit, model = results["ridge"], results[best]
    same = np.isclose(fit.penalties, np.asarray(model.best_alphas_), rtol=1e-3, atol=0)
    difference = np.abs(fit.coefficients - np.asarray(model.coef_))
    both_large = np.minimum(fit.penalties, np.asarray(model.best_alphas_)) > 0.9e7
    print(
        f"Same penalty in {same.mean():.2%} of voxels, weights there within "
        f"{difference[:, same].max():.0e}; both at 1e7 or more in another "
        f"{(both_large & ~same).mean():.2%}.\n"
        f"Peak memory of ridge and searchlight, data included: {peak:.2f} GB"
    )


if __name__ == "__main__":
    main()
