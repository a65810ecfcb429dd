"""The workflow's scores and the paper's threshold, for predictions of one's own."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import as_array, as_positions
from brainalign.api.options import (
    DEVICE,
    TRIALS,
    device_of,
    naming_arguments,
    numpy_threads,
    settings_of,
    taking,
)
from brainalign.core.errors import InputError
from brainalign.core.recording import Recording
from brainalign.core.scaling import is_constant, zscore
from brainalign.encoding.cleaning import report_left_out
from brainalign.encoding.fits import Fit
from brainalign.encoding.scores import Scores, score_by_channel
from brainalign.encoding.settings import Classification
from brainalign.stats.fdp import fdp_threshold as find_threshold
from brainalign.stats.fdp import warn_of_few_channels
from brainalign.study.settings import Significance

_FOLD = 1
_FLOAT32_DECIMALS = 7


@taking(TRIALS, DEVICE)
def score_predictions(recorded: ArrayLike, predicted: ArrayLike, **options: Any) -> Scores:
    """Accuracy and r of one fold: consecutive held-out samples of one run.

    recorded, predicted: (samples, channels), in the same units. Each is centred, and both are
    divided by the recorded standard deviation. A channel whose recording is constant or holds NaN
    gets NaN scores.
    positions: (channels, 3), in millimetres, for searchlights. Without, each channel is alone.

    The other options are the config's keys under `scoring`.
    """
    how = settings_of(Classification, options)
    truth = as_array(recorded, "recorded", "samples", "channels", may_lack=True)
    guess = as_array(predicted, "predicted", "samples", "channels", may_lack=True)
    if truth.shape != guess.shape:
        raise InputError(f"recorded has the shape {truth.shape}, but predicted {guess.shape}.")
    if how.set_size_for([len(truth)]) is None:
        raise InputError(
            f"set_size: a trial needs two sets of {how.set_sizes[-1]} samples, but recorded has "
            f"{len(truth)} rows. Lower it, and check that the arrays are not transposed."
        )
    positions = as_positions(options.get("positions"), truth.shape[1])
    brain, scaled = _standardised(truth, guess, positions)
    fit = Fit(np.empty(0), np.zeros(2), np.arange(len(truth)), predictions=scaled)
    one_passage = np.zeros(len(truth), int)
    found = score_by_channel(
        brain, lambda *_: fit, [0], [_FOLD], one_passage, how, device_of(options), numpy_threads()
    )
    return found[0].scores


def _standardised(
    recorded: np.ndarray, predicted: np.ndarray, positions: np.ndarray | None
) -> tuple[Recording, np.ndarray]:
    """The channels that can be scored, in the units of the workflow's fits."""
    missing = ~np.isfinite(recorded).all(axis=0)
    constant = is_constant(recorded) & ~missing
    truth, guess = (
        part[:, ~(missing | constant)].astype(np.float64) for part in (recorded, predicted)
    )
    runs = np.zeros(len(truth), int)
    brain = Recording(zscore(truth).astype(np.float32), runs, constant, missing, positions)
    report_left_out(brain, "recorded")
    if not np.isfinite(guess).all():
        raise InputError("predicted holds NaN or infinity in a channel that was recorded.")
    return brain, ((guess - guess.mean(axis=0)) / truth.std(axis=0)).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Threshold:
    """What `fdp_threshold` returns.

    value: the accuracy from which a channel passes, or NaN if none does.
    significant: (channels,), which channels pass.
    """

    value: float
    significant: np.ndarray


@naming_arguments()
def fdp_threshold(accuracy: ArrayLike, *, q: float = Significance.q) -> Threshold:
    """Estimate the false discoveries above chance from the accuracies as far below it.

    accuracy: (channels,), from 0 to 1. NaN is ignored.
    q: the false discovery proportion to allow.
    """
    q = settings_of(Significance, {"q": q}).q
    values = as_array(accuracy, "accuracy", "channels", may_lack=True).astype(np.float64)
    if (is_outside := (values < 0) | (values > 1)).any():
        raise InputError(
            f"accuracy holds {values[is_outside][0]:g}. Give accuracies from 0 to 1, "
            "not r or percentages."
        )
    warn_of_few_channels(values, q)
    # A map holds float32, in which an accuracy right on the threshold may fall short of it.
    return Threshold(*find_threshold(values.round(_FLOAT32_DECIMALS), q))
