"""Whether BERT gets credit for a SIMULATED signal that word rate alone drives.

The words and their timing are Alice's, read from $BRAINALIGN_TEST_DATA/alice like the tests.
"""

import numpy as np
import transformers
from scipy import signal, stats

from brainalign.core.features import Features
from brainalign.core.scaling import zscore
from brainalign.core.split import Folding, Split
from brainalign.core.timeline import Timeline
from brainalign.datasets.simulation.bold import context_features
from brainalign.encoding.banded import Band, nested_predictions
from brainalign.encoding.design import fold_design
from brainalign.encoding.metrics import correlation, r_squared
from brainalign.encoding.placement import Placement, place_words
from brainalign.encoding.settings import Lags, Reduction
from brainalign.io.words import read_words
from brainalign.io.words.entries import WordFormat
from brainalign.models.kind import Machine
from brainalign.models.networks.checkpoint import Checkpoint
from brainalign.models.networks.network import Network
from brainalign.models.properties import Properties
from brainalign.models.text import Text
from shorthand import embed_words
from timing import PENALTIES, data_folder

TIMELINE, N_CHANNELS = Timeline([362], tr=2, start_time=20), 500
PROPERTIES = ["rate", "length", "position"]


def fold_scores(
    features: list[Features], placement: Placement, data: np.ndarray, fold: Split
) -> list[np.ndarray]:
    """The first feature set's r alone, and its unique R² beyond the others."""
    designs = (
        fold_design(
            own, placement, fold, Reduction(components=10, standardise=False), rescale_test=n == 0
        )
        for n, own in enumerate(features)
    )
    model, *controls = (Band(own.train, own.test) for own in designs)
    fits = nested_predictions(model, controls, zscore(data[fold.train]), PENALTIES)
    recorded = zscore(data[fold.test])
    unique = r_squared(recorded, fits[2]) - r_squared(recorded, fits[1])
    return [correlation(recorded, fits[0]), unique]


def main() -> None:
    transformers.logging.set_verbosity_error()
    story = read_words(next(data_folder("alice").rglob("*.TextGrid")), WordFormat())
    onsets, rng = np.array(story.onsets), np.random.default_rng(0)
    bert = Network.load(Checkpoint("google-bert/bert-base-uncased"))
    layers = embed_words(bert, Text(story.words, 10))
    lag = TIMELINE.start_time + TIMELINE.tr * np.arange(TIMELINE.n_samples)[:, None] - onsets
    response = stats.gamma.pdf(lag, 6) - stats.gamma.pdf(lag, 16) / 6
    features = context_features(layers[0], layers[7])
    tuned = zscore(response @ features @ rng.standard_normal((features.shape[1], N_CHANNELS)))
    noise = zscore(signal.lfilter([1], [1, -0.3], rng.standard_normal(tuned.shape), axis=0))
    rate_only = noise + zscore(response.sum(axis=1, keepdims=True))
    data = np.hstack([rate_only, rate_only + 0.6 * tuned]).astype(np.float32)
    properties = Properties(properties=PROPERTIES).embed(Text(story.words), Machine()).layers[0]
    features = [Features(layers[7]), Features(layers[0])]
    features += [Features(properties[:, [n]], np.array([n == 0])) for n in range(len(PROPERTIES))]
    placement = place_words([("Alice", story)], TIMELINE, Folding(), Lags(), "the simulation")
    print(f"Simulated, {N_CHANNELS} channels each. BERT's layer 7 at context 10:")
    for controls, bands in (
        ("rate", features[0:3:2]),
        ("embedding, rate, length, position", features),
    ):
        scores = [fold_scores(bands, placement, data, fold) for fold in placement.splits]
        means = np.reshape(scores, (-1, 2, 2, N_CHANNELS)).mean(axis=(0, 3)).T
        for name, (r, unique) in zip(("word rate only", "with a BERT signal"), means, strict=True):
            print(f"  {name:20} r alone {r:.3f}, unique R² {unique:+.4f} beyond {controls}")


if __name__ == "__main__":
    main()
