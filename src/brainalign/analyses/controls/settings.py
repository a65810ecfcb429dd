"""The section `controls`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import DistinctOrNone, Filled, Some, key
from brainalign.core.validation import is_off
from brainalign.models.frequency import language_key

PREVIOUS_WORDS = "previous_words"
N_PREVIOUS = 4  # words, which last a little over a second


@dataclass(frozen=True, kw_only=True)
class Controls:
    features: DistinctOrNone[str] | None = key(
        None,
        "A list of word properties, `envelope`, `log_mel`, `embedding`, `untrained`, "
        "`previous_words`, and names under `models`.",
        unset="`[rate]`; `[length, frequency]` where a sample is a word; `[length]` for trials; "
        "`[envelope]` without words",
    )
    language: Filled = language_key("auto")
    for_: Some[NamedSet] | None = key(
        None,
        "A list of the feature sets to control. `null` is those of the time-shift test,"
        " or else each model's middle layer.",
    )


def _in_full(given: Any) -> Any:
    if given is None or isinstance(given, Mapping):
        return given or {}
    return {"features": [] if is_off(given) else given}


@dataclass(frozen=True, kw_only=True)
class Keys:
    controls: Controls = key(
        {},
        "What a model must add to, as in `[rate, length, position, embedding, untrained]`.",
        more="A bare list stands for `features`, and `[]` fits none. "
        "See [Controls](evidence.md#controls).",
        short_form=_in_full,
    )
