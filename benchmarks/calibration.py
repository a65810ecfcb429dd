"""How often each test reports what is not there, and finds what is, in SIMULATED studies."""

from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from brainalign.encoding.crossed import estimate
from scipy import ndimage, signal, stats
from threadpoolctl import threadpool_limits

from brainalign.analyses.time_shift.compute import (
    draw_shifts,
    familywise_p_values,
    p_values,
    q_values,
    shifted_r,
)
from brainalign.core.features import Features
from brainalign.core.neighbours import searchlights
from brainalign.core.scaling import zscore
from brainalign.core.split import Folding
from brainalign.core.timeline import Timeline
from brainalign.encoding.design import Design, fold_design
from brainalign.encoding.fdp import fdp_threshold
from brainalign.encoding.metrics import correlation, searchlight_accuracy
from brainalign.encoding.placement import Placement
from brainalign.encoding.settings import Reduction
from brainalign.encoding.trials import draw_trials
from shorthand import fit_ridge
from timing import PENALTIES, THREADS

Q, N_SAMPLES, WORDS_PER_SAMPLE = 0.05, 360, 4
TIMELINE = Timeline([N_SAMPLES], tr=2)
FOLDING = Folding(4, gap=5)
FOLDS = FOLDING.splits(TIMELINE)


class Scenario(NamedTuple):
    grid: tuple[int, int, int]
    n_subjects: int
    n_studies: int
    effect: float = 0  # the planted signal's size against the noise, in a quarter of the channels


SCENARIOS = {
    "null, voxels": Scenario((8, 8, 6), 2, 400),
    "null, regions": Scenario((6, 1, 1), 16, 400),
    "planted, voxels": Scenario((8, 8, 6), 2, 40, 0.4),
    "planted, regions": Scenario((6, 1, 1), 16, 40, 0.4),
}


def slow(values: np.ndarray) -> np.ndarray:
    return zscore(signal.lfilter([1], [1, -0.5], values, axis=0))


def designs_of(vectors: np.ndarray) -> list[Design]:
    positions = np.arange(len(vectors)) / WORDS_PER_SAMPLE
    placed = positions * TIMELINE.tr, positions.astype(int), positions
    placement = Placement(TIMELINE, *placed, [1, 2, 3, 4], FOLDING, [own.number for own in FOLDS])
    whole = Reduction(components=None)
    return [fold_design(Features(vectors), placement, fold, whole) for fold in FOLDS]


def simulate(
    scenario: Scenario, vectors: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The recordings (samples, subjects x channels), and which channels follow the vectors.

    A brain-wide component is as large as the smooth local noise. Half of its variance is common to
    all subjects, like a response to the stimulus that the model knows nothing of.
    """
    shape = (N_SAMPLES, scenario.n_subjects, int(np.prod(scenario.grid)))
    white = rng.standard_normal((*shape[:2], *scenario.grid))
    local = slow(ndimage.gaussian_filter(white, 1, axes=(2, 3, 4)).reshape(N_SAMPLES, -1))
    wide = slow(rng.standard_normal(shape[:2]) + rng.standard_normal((N_SAMPLES, 1)))
    data = (local.reshape(shape) + wide[..., None]) / np.sqrt(2)
    is_planted = (np.arange(shape[2]) < shape[2] / 4) & bool(scenario.effect)
    pooled = vectors.reshape(N_SAMPLES, WORDS_PER_SAMPLE, -1).mean(axis=1)
    response = signal.lfilter([0, 0.4, 1, 0.9, 0.4], [1], pooled, axis=0)
    tuning = rng.standard_normal((vectors.shape[1], scenario.n_subjects))
    data[..., is_planted] += scenario.effect * zscore(response @ tuning)[..., None]
    return zscore(data.reshape(N_SAMPLES, -1)).astype(np.float32), is_planted


def held_out(data: np.ndarray, designs: list[Design]) -> list[list[np.ndarray]]:
    return [
        [
            zscore(data[own.test_samples]),
            fit_ridge(own.train, zscore(data[own.train_samples]), PENALTIES).predict(own.test),
        ]
        for own in designs
    ]


def study(scenario: Scenario, seed: int) -> list[dict[str, float | str]]:
    """For each test and map: whether it reports anything, and how much of it was planted."""
    rng, n = np.random.default_rng(seed), scenario.n_subjects
    vectors, rival = (slow(rng.standard_normal((N_SAMPLES * WORDS_PER_SAMPLE, 10))) for _ in "ab")
    data, is_planted = simulate(scenario, vectors, rng)
    designs = designs_of(vectors)
    rows: list[dict[str, float | str]] = []

    def note(test: str, found: np.ndarray, **further: float) -> None:
        power = found[is_planted].mean() if scenario.effect else np.nan
        false = (found & ~is_planted).sum() / max(1, found.sum())
        rows.append({"test": test, "any": found.any(), "power": power, "false": false, **further})

    r = shifted_r(data, designs, draw_shifts(N_SAMPLES, 1000)).reshape(N_SAMPLES, n, -1)
    for level, own in [*(("subject", r[:, s]) for s in range(n)), ("group", r.mean(axis=1))]:
        p = p_values(own)
        note(f"time shift, {level}", q_values(own) <= Q, **{"p <= 0.05": (p <= 0.05).mean()})
        note(f"family-wise, {level}", familywise_p_values(own) <= Q)
    folds = held_out(data, designs)
    near = searchlights(np.argwhere(np.ones(scenario.grid)), 2 * (len(is_planted) > 6))
    trials = [draw_trials(np.zeros(len(f.test)), 20, 1000, "contiguous", rng) for f in FOLDS]
    for own in np.arange(data.shape[1]).reshape(n, -1) if len(is_planted) >= 1 / Q else []:
        accuracy = [
            searchlight_accuracy(recorded[:, own], predicted[:, own], near, drawn)
            for (recorded, predicted), drawn in zip(folds, trials, strict=True)
        ]
        note("paper's rule, subject", fdp_threshold(np.mean(accuracy, axis=0), Q)[1])
    if not scenario.effect:
        ours, theirs = (
            [correlation(*f) for f in fs] for fs in (folds, held_out(data, designs_of(rival)))
        )
        table = np.subtract(ours, theirs).reshape(len(FOLDS), n, -1).mean(axis=2).T
        rows.append({"test": "contrast, group", "any": estimate(table).p <= Q})
        rows.append({"test": "contrast, one subject", "any": estimate(table[:1]).p <= Q})
        rows.append(
            {
                "test": "t-test over subjects",
                "any": stats.ttest_1samp(table.mean(axis=1), 0).pvalue <= Q,
            }
        )
    return rows


def main() -> None:
    with ProcessPoolExecutor(THREADS, initializer=threadpool_limits, initargs=(1,)) as pool:
        for name, scenario in SCENARIOS.items():
            studies = pool.map(partial(study, scenario), range(scenario.n_studies))
            rows = pd.DataFrame([row for own in studies for row in own]).astype({"any": float})
            shares = 100 * rows.groupby("test", sort=False).mean().dropna(axis=1, how="all")
            print(
                f"Simulated, {name}: {scenario}, in percent\n{shares.round(1).fillna('')}\n",
                flush=True,
            )


if __name__ == "__main__":
    main()
