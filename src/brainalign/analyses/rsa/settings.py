"""The section `rsa`."""

from dataclasses import dataclass
from typing import Annotated, Literal

from brainalign.core.keys import Distinct, Natural, key, limits
from brainalign.core.validation import true_as_defaults


@dataclass(frozen=True, kw_only=True)
class Rsa:
    models: Distinct[str] | None = key(
        None, "A list of names under `models`. `null` is all of them."
    )
    distance: Literal["correlation", "euclidean"] = key(
        "correlation", "The distance between two patterns."
    )
    gap: Natural = key(15, "Pairs up to this many samples apart are left out.")
    word_gap: Natural = key(40, "Between layers, pairs up to this many words apart are left out.")
    items: Annotated[int, limits(minimum=10)] = key(
        1500, "The most samples or words to compare. More are thinned evenly."
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    rsa: Rsa | None = key(
        None,
        "Representational similarity analysis. `true` takes the defaults.",
        more="It is off unless the config has this section. See [RSA](comparing.md#rsa).",
        short_form=true_as_defaults,
    )
