"""Its keys, which stand under `significance`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import key, limits


@dataclass(frozen=True, kw_only=True)
class TimeShift:
    time_shift: Annotated[list[NamedSet], limits(minItems=0)] = key(
        [],
        "A list of the feature sets that you chose to test before you saw any score, as in "
        "`[{model: bert, layer: 7, context: 10}]`.",
        more="See [feature sets](#feature-sets) and [the test](evidence.md#the-time-shift-test).",
    )
    shifts: Literal["auto"] | Annotated[int, limits(minimum=19)] = key(
        "auto",
        "The most shifts to try. A shorter recording takes all that it has.",
        more="`auto` is 1,000, or 100 where samples times channels exceed 500,000.",
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    significance: TimeShift = key({})
