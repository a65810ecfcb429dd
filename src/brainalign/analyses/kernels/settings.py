"""The section `kernels`."""

from dataclasses import dataclass

from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import key


@dataclass(frozen=True, kw_only=True)
class Kernels:
    for_: list[NamedSet] | None = key(
        None,
        "A list of the feature sets whose kernels are drawn. `[]` draws none.",
        unset="each model's middle layer",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    kernels: Kernels = key(
        {},
        "The weights by delay of a continuous recording's fit.",
        more="See [TRF](meg.md#temporal-response-functions-trf).",
    )
