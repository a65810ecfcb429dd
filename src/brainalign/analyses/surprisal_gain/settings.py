"""The section `surprisal_gain`."""

from dataclasses import dataclass

from brainalign.core.keys import Filled, key
from brainalign.models.frequency import language_key


@dataclass(frozen=True, kw_only=True)
class SurprisalGain:
    frequency_column: str | None = key(
        None, "The column of the table with each word's log frequency.", unset="from wordfreq"
    )
    language: Filled = language_key()


@dataclass(frozen=True, kw_only=True)
class Keys:
    surprisal_gain: SurprisalGain = key(
        {},
        "What each model of kind `surprisal` adds to length, frequency and position, in a table "
        "of responses.",
        more="See [Reading times](reading.md#what-does-surprisal-add).",
    )
