"""The key `noise_ceiling`."""

from dataclasses import dataclass
from typing import Literal

from brainalign.core.keys import key


@dataclass(frozen=True, kw_only=True)
class Keys:
    noise_ceiling: Literal["subjects"] | bool = key(
        False,
        "`true` sets every r beside that of a perfect model of the subjects' shared signal.",
        more="Recordings with repeats get the ceiling of those instead, unless this is `subjects`. "
        "See [the noise ceiling](comparing.md#the-noise-ceiling).",
    )
