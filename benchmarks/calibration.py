"""How often a study reports what is not there, and finds what is, in SIMULATED studies.

Every study takes the default settings, through the steps of the workflow: cleaning, splits,
`components: auto`, fits, the time-shift test, word rate as the control, and the intervals.
"""

import logging
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import ndimage, signal, stats
from threadpoolctl import threadpool_limits

from brainalign.analyses.controls.compute import nested_scores, variances
from brainalign.analyses.controls.design import with_controls
from brainalign.analyses.time_shift.compute import shifted_scores, shifted_test_scores
from brainalign.api.experiment import Experiment
from brainalign.core.features import Features
from brainalign.core.recording import Recording
from brainalign.core.scaling import zscore
from brainalign.encoding.circle import Circle
from brainalign.encoding.fits import Fitter
from brainalign.encoding.passages import PassageSums, correlation_terms
from brainalign.encoding.scores import score_by_channel
from brainalign.stats.fdp import fdp_threshold
from brainalign.stats.intervals import estimate, with_deviations
from brainalign.stats.permutation import channel_tests, p_values, selection_p_values
from brainalign.study.by_passage import spread_of
from timing import THREADS

Q, TR, RUN, N_RUNS, WIDTH = 0.05, 2, 70, 6, 12
SENTENCE_WORDS, SENTENCE_SECONDS, PRESENTATIONS = 12, 10, 4


class Scenario(NamedTuple):
    n_studies: int = 400
    n_subjects: int = 2
    grid: tuple[int, int, int] = (4, 3, 2)
    n_layers: int = 2
    has_artefacts: bool = True  # drift, and a response and bright volumes at each run's start
    has_repeats: bool = False
    has_test_runs: bool = False
    effect: float = 0  # the planted signal's size against the noise, in a quarter of the channels
    shifts: int | str = "auto"


PLANTED = Scenario(100, has_artefacts=False, effect=0.4, n_layers=1)
SCENARIOS = {
    "null, folds": Scenario(),
    "null, test runs": Scenario(has_test_runs=True),
    "null, repeated sentences": Scenario(has_repeats=True),
    "null, repeated sentences, test runs": Scenario(has_repeats=True, has_test_runs=True),
    "null, 12 layers, 100 shifts": Scenario(n_layers=12, shifts=100),
    "null, 8 subjects": Scenario(n_subjects=8, grid=(6, 1, 1)),
    "planted, folds": PLANTED,
    "120 voxels, 100 shifts, planted": PLANTED._replace(grid=(6, 5, 4), shifts=100),
    "120 voxels, 100 shifts, null": Scenario(grid=(6, 5, 4), n_layers=1, shifts=100),
    "planted, test runs": PLANTED._replace(has_test_runs=True),
}


class Study(NamedTuple):
    words: list[str]
    onsets: np.ndarray
    layers: list[np.ndarray]
    recordings: np.ndarray  # (subjects, samples, channels)
    is_planted: np.ndarray


def slow(values: np.ndarray) -> np.ndarray:
    return zscore(signal.lfilter([1], [1, -0.5], values, axis=0))


def stimulus(scenario: Scenario, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Each word's number, which a repeated one shares, and its onset."""
    seconds = RUN * N_RUNS * TR
    if not scenario.has_repeats:
        return np.arange(2 * seconds), np.sort(rng.uniform(0, seconds, 2 * seconds))
    count = seconds // SENTENCE_SECONDS
    # Test runs have sentences of their own, as they must.
    parts = np.split(np.arange(count), 1 + scenario.has_test_runs)
    halves = [own[0] + (own - own[0]) // PRESENTATIONS for own in parts]
    order, within = np.hstack(list(map(rng.permutation, halves))), np.arange(SENTENCE_WORDS)
    onsets = SENTENCE_SECONDS * np.arange(count)[:, None] + 0.4 * within + 0.1
    return (SENTENCE_WORDS * order[:, None] + within).ravel(), onsets.ravel()


def simulate(scenario: Scenario, rng: np.random.Generator) -> Study:
    """A brain-wide component is as large as the smooth local noise. Half of it is common to all
    subjects, and is a response to the words that no layer knows of. Among artefacts, each layer
    also has a dimension that rises through each run, and one that marks its start."""
    (numbers, onsets), n_samples = stimulus(scenario, rng), RUN * N_RUNS
    lags = TR * np.arange(n_samples)[:, None] - onsets
    hrf, is_near = np.zeros(lags.shape), (lags > 0) & (lags < 30)
    hrf[is_near] = stats.gamma.pdf(lags[is_near], 6) - stats.gamma.pdf(lags[is_near], 16) / 6

    def of_words(width: int) -> np.ndarray:
        return slow(rng.standard_normal((numbers.max() + 1, width)))[numbers]

    layers = [of_words(WIDTH) for _ in range(scenario.n_layers)]
    shape = (n_samples, scenario.n_subjects, int(np.prod(scenario.grid)))
    white = rng.standard_normal((*shape[:2], *scenario.grid))
    local = slow(ndimage.gaussian_filter(white, 1, axes=(2, 3, 4)).reshape(n_samples, -1))
    wide = (slow(rng.standard_normal(shape[:2])) + zscore(hrf @ of_words(1))) / np.sqrt(2)
    data = (local.reshape(shape) + wide[..., None]) / np.sqrt(2)
    is_planted = (np.arange(shape[2]) < shape[2] / 4) & bool(scenario.effect)
    tuning = rng.standard_normal((WIDTH, scenario.n_subjects))
    data[..., is_planted] += scenario.effect * zscore(hrf @ layers[0] @ tuning)[..., None]
    if scenario.has_artefacts:
        seconds, time = onsets % (RUN * TR), TR * (np.arange(n_samples) % RUN)[:, None, None]
        for own in layers:
            own[:, :2] += np.column_stack([3 * seconds / (RUN * TR), 3 * np.exp(-seconds / 5)])
        data += 3 * time / (RUN * TR) * rng.normal(1, 1, shape[1:])
        data += 3 * np.sin(np.pi * time / 15) * (time < 15) + 20 * (time < 4)
    return Study(list(map(str, numbers)), onsets, layers, data.transpose(1, 0, 2), is_planted)


def analysed(scenario: Scenario, seed: int) -> dict[str, float]:
    """For each kind of claim, whether the study makes it."""
    study, n = simulate(scenario, np.random.default_rng(seed)), scenario.n_subjects
    options = {"tr": TR, "runs": [RUN] * N_RUNS, "words": study.words, "trials": 200}
    options |= {"test_runs": [4, 5, 6]} if scenario.has_test_runs else {}
    by_name = {str(at): own for at, own in enumerate(study.recordings)}
    experiment = Experiment.of(study.onsets, by_name, [None] * n, options)
    placement, encoding = experiment.placement, experiment.encoding
    # Each channel is fitted by itself, so the subjects can stand side by side.
    data = np.hstack([own.data for own in experiment.brains])
    brain = Recording(data, experiment.brains[0].runs, *np.zeros((2, data.shape[1]), bool))
    fitter, how = (
        Fitter(brain, encoding, "cpu", 1),
        (Circle.of(placement, not scenario.has_test_runs), scenario.shifts),
    )

    def by_subject(score: np.ndarray, sums: PassageSums) -> tuple:
        values = with_deviations(score, sums.deviations()).reshape(-1, n, len(study.is_planted))
        return values.mean(axis=2).T, spread_of([sums.fold_shares] * n, not scenario.has_test_runs)

    designs, shifted, scored = list(map(experiment.designs, study.layers)), [], []
    for at, own in enumerate(designs):
        fits = {}
        for design, split in zip(own, placement.fits, strict=True) if at < 2 else ():
            fits |= fitter.fit_folds(design, split.number)
        test = shifted_test_scores if scenario.has_test_runs else shifted_scores
        r = test(brain, list(fits.values()) if scenario.has_test_runs else own, *how)[1]
        shifted.append(r.reshape(len(r), n, -1))
        if fits:
            sums, r = PassageSums(len(fits), data.shape[1]), 0
            for row, fit in enumerate(fits.values()):
                terms = correlation_terms(data[fit.test_samples], fit.predicted())
                sums.add(row, terms, placement.passages[fit.test_samples])
                r += terms.mean(axis=0) / len(fits)
            scored.append(by_subject(r, sums))
        if at == 0:
            how_scored = placement.folds, placement.passages, experiment.scoring
            accuracy = score_by_channel(brain, lambda _, fold: fits[fold], [0], *how_scored)  # noqa: B023

    means = np.array([own.mean(axis=(1, 2)) for own in shifted]).T
    maps = {"subject": shifted[0][:, 0], "group": shifted[0].mean(axis=1)}
    found = {"first finding": selection_p_values(means).min() <= Q}
    found["one layer's p"] = p_values(means)[0] <= Q
    for name, r in maps.items():
        q = channel_tests(r)["q"]
        found[f"{name}'s map"] = (q <= Q).any()
        if scenario.effect:
            found[f"{name}'s map: planted channels found"] = (q <= Q)[study.is_planted].mean()
            found[f"{name}'s map: false"] = (q <= Q)[~study.is_planted].sum() / max(1, sum(q <= Q))
    first = accuracy[0].scores.accuracy[: len(study.is_planted)]
    found["paper's rule"] = fdp_threshold(first, Q)[1].any()
    rate = {"rate": Features(np.ones((len(study.words), 1)), np.array([True]))}
    banded = [
        with_controls(design, rate, placement, split, encoding)
        for design, split in zip(designs[0], placement.fits, strict=True)
    ]
    r2, r, sums = nested_scores(brain, banded, placement.passages, encoding)
    unique = by_subject(variances(r2, r)["unique"].mean(axis=0), sums)
    found["adds to word rate"] = estimate(*unique).low > 0
    found["r excludes 0"] = estimate(*scored[0]).p <= Q
    if scored[1:]:
        difference, spread = scored[0][0] - scored[1][0], scored[0][1]
        found["contrast"] = estimate(difference, spread).p <= Q
        found["contrast, one subject"] = estimate(difference[:1], spread).p <= Q
    return found


def main() -> None:
    """Arguments: the starts of the names of the scenarios to run."""
    logging.disable(logging.WARNING)
    with ProcessPoolExecutor(THREADS, initializer=threadpool_limits, initargs=(1,)) as pool:
        for name, scenario in SCENARIOS.items():
            if name.startswith(tuple(sys.argv[1:]) or ""):
                studies = pool.map(partial(analysed, scenario), range(scenario.n_studies))
                shares = 100 * pd.DataFrame(studies).astype(float).mean()
                print(f"Simulated, {name}: {scenario}, in percent")
                print(shares.round(1).to_string(), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
