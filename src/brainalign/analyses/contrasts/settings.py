"""The section `contrasts`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from brainalign.core.feature_set import SetKeys
from brainalign.core.keys import Count, Distinct, Name, Natural, Two, key, limits


@dataclass(frozen=True, kw_only=True)
class SideKeys(SetKeys):
    """Lists stand for the mean score of all their combinations."""

    layer: Natural | Distinct[Natural] | None = key(None)  # type: ignore[assignment]
    context: Literal["full"] | Count | Distinct[Literal["full"] | Count] | None = key(None)  # type: ignore[assignment]


Side = Annotated[
    str | SideKeys,
    limits(description="A model's name, or its `model`, `layer`, `context` and `attention`."),
]


@dataclass(frozen=True, kw_only=True)
class Keys:
    contrasts: dict[
        Name, Annotated[Two[Side], limits(description="A list of two feature sets.")]
    ] = key(
        {},
        "Pairs of feature sets to compare beside the usual ones, each under a name of your choice.",
        more="Write them as under [`shared`](#shared). The second set is subtracted from the"
        " first. A list as `layer` or `context` stands for the mean score of those.",
    )
