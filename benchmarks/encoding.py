"""Ridge, searchlight and time shifts on the CPU, on SIMULATED data of the paper's size."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

from brainalign.analyses.time_shift.compute import shifted_r
from brainalign.analyses.time_shift.shifts import Shifts
from brainalign.encoding.costs import shift_count
from brainalign.stats.permutation import channel_tests
from fold import N_VOLUMES, N_VOXELS, SimulatedFold
from timing import THREADS, peak_gigabytes, side_by_side


def seconds_and_gigabytes(n_columns: int, n_voxels: int) -> tuple[float, float]:
    fold, started = SimulatedFold(n_columns, n_voxels), time.perf_counter()
    fold.ridge_and_searchlight()
    return time.perf_counter() - started, peak_gigabytes()


def time_the_test(fold: SimulatedFold, fit_and_score: float) -> None:
    """With the default number of shifts, and each voxel's p and q."""
    shifts = Shifts(N_VOLUMES, shift_count("auto", N_VOLUMES, N_VOXELS))
    testing = {"": lambda: channel_tests(shifted_r(fold.voxels, fold.designs, shifts, THREADS))}
    seconds = side_by_side(testing, rounds=3)[0][""]
    ratio = seconds / (len(fold.designs) * fit_and_score)
    print(
        f"{len(shifts.steps) - 1} shifts: {seconds:.1f} s, {ratio:.1f} x the folds' fit and score"
    )


def main() -> None:
    print(f"Simulated: one fold of {N_VOLUMES} volumes, {THREADS} threads.")
    for size in [(40, N_VOXELS), (3072, N_VOXELS), (16_384, 100_000)]:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh_process:
            seconds, peak = fresh_process.submit(seconds_and_gigabytes, *size).result()
        print(
            f"  {size[0]} columns, {size[1]} voxels: {seconds:.1f} s, {peak:.2f} GB with the data"
        )
    fold = SimulatedFold()
    times = fold.compare(["numpy", "torch"], [128, 256, 512, 1024, 4096], rounds=5)
    time_the_test(fold, times["ridge, searchlight and r"])
    SimulatedFold(3072).compare(["numpy", "torch"], [512, 4096], rounds=3)


if __name__ == "__main__":
    main()
