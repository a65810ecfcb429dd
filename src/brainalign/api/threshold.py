"""The paper's false discovery rule."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from brainalign.api.arguments import as_array
from brainalign.api.options import naming_arguments, settings_of
from brainalign.core.errors import InputError
from brainalign.encoding.fdp import fdp_threshold as find_threshold
from brainalign.encoding.fdp import warn_of_few_channels
from brainalign.study.settings import Significance

_FLOAT32_DECIMALS = 7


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
