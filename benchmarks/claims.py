"""The paper's claims, each as one difference in r, from the results of examples/claims.yaml.

Run that example first, in the working directory. Two listeners and three stories are too few for
the intervals of tables/contrasts.tsv to say much. So these resample the test stories in stretches
of 30 s, the same ones for all listeners and features. They hold for these two listeners alone.
"""

from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from brainalign.io.stored_inputs import load_recording
from brainalign.study.stored_fits import load_fit

RESULTS = Path("results/claims")
LISTENERS, STORIES = ["UTS02", "UTS03"], [1, 2, 3]
STRETCH, N_DRAWS = 15, 2000
LOW, MIDDLE, HIGH, EVERY = range(1, 5), range(5, 9), range(9, 13), range(1, 13)
SHALLOW, DEEP, UP_TO_25 = range(1, 7), range(7, 12), [5, 10, 15, 25]


def sets(layers, contexts, model="bert", attention="learned"):
    return list(product([model], [attention], layers, contexts))


def altered(model):
    return {
        f"{model}: uniform less learned, layers {name}, contexts {contexts}": (
            sets(layers, contexts, model, "uniform"),
            sets(layers, contexts),
        )
        for name, layers, contexts in [
            ("1-6", SHALLOW, UP_TO_25),
            ("7-11", DEEP, UP_TO_25),
            ("12", [12], UP_TO_25),
        ]
    }


# Each is the mean of the first sets less the mean of the second.
CLAIMS = {
    "layers 5-8 less 1-4, contexts 25 and 40": (sets(MIDDLE, [25, 40]), sets(LOW, [25, 40])),
    "layers 5-8 less 9-12, contexts 25 and 40": (sets(MIDDLE, [25, 40]), sets(HIGH, [25, 40])),
    "context 10 less 1, all layers": (sets(EVERY, [10]), sets(EVERY, [1])),
    "context 40 less 10, layers 5-8": (sets(MIDDLE, [40]), sets(MIDDLE, [10])),
    "context 40 less 10, layers 9-12": (sets(HIGH, [40]), sets(HIGH, [10])),
    "context 40 less 10, layer 1": (sets([1], [40]), sets([1], [10])),
    **altered("bert"),
    **altered("control"),
}


@cache
def recording(listener):
    return load_recording(RESULTS / f"cache/recordings/{listener}.npz").data


@cache
def draws(story, n_stretches):
    """(draws, stretches): how often each is drawn. The first draw has each once."""
    even = np.ones(n_stretches)
    drawn = np.random.default_rng(story).multinomial(n_stretches, even / n_stretches, N_DRAWS)
    return np.vstack([even, drawn])


@cache
def resampled_r(model, attention, layer, context):
    """(draws, listeners): r as a mean over channels and stories."""
    found = np.zeros((1 + N_DRAWS, len(LISTENERS)))
    for (column, listener), story in product(enumerate(LISTENERS), STORIES):
        folder = RESULTS / f"cache/fits/{listener}/{model}/{attention}/context-{context}"
        fit = load_fit(folder, layer, story)
        x, y = fit.predicted().astype(float), recording(listener)[fit.test_samples]
        terms = [np.ones_like(x), x, y, x * x, y * y, x * y]
        by_stretch = np.add.reduceat(terms, np.arange(0, len(x), STRETCH), axis=1)
        n, x, y, xx, yy, xy = draws(story, by_stretch.shape[1]) @ by_stretch
        r = (xy - x * y / n) / np.sqrt((xx - x * x / n) * (yy - y * y / n))
        found[:, column] += r.mean(axis=1) / len(STORIES)
    return found


def main() -> None:
    group = pd.read_csv(RESULTS / "tables/group.tsv", sep="\t")
    scores = group.set_index(["model", "attention", "layer", "context"])
    for name, both in CLAIMS.items():
        first, second = (np.mean([resampled_r(*own) for own in side], axis=0) for side in both)
        (by_listener, *drawn), means = first - second, [scores.loc[own] for own in both]
        assert np.isclose(
            by_listener.mean(), means[0]["r"].mean() - means[1]["r"].mean(), atol=1e-5
        )
        low, high = np.quantile(np.mean(drawn, axis=1), [0.025, 0.975])
        accuracy = means[0]["accuracy"].mean() - means[1]["accuracy"].mean()
        print(
            f"{name}: r {by_listener.mean():+.4f} ({low:+.4f} to {high:+.4f}); by listener "
            f"{by_listener[0]:+.4f} and {by_listener[1]:+.4f}; accuracy {accuracy:+.4f}"
        )


if __name__ == "__main__":
    main()
