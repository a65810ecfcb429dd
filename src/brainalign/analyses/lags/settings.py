"""The section `lags`."""

from dataclasses import dataclass

from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import key


@dataclass(frozen=True, kw_only=True)
class Lags:
    for_: list[NamedSet] | None = key(
        None,
        "A list of the feature sets to test. `[]` leaves the test out.",
        unset="with `ieeg`, each model's middle layer",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    lags: Lags = key(
        {},
        "Each electrode's r by its lag from the word's onset, with a test over all lags.",
        more="It follows `significance.shifts` and `significance.q`. See [iEEG](ieeg.md).",
    )
