"""The checks that stop a run, but that correct data can fail too."""

import logging
from dataclasses import dataclass
from typing import ClassVar, Literal

from brainalign.core.errors import InputError
from brainalign.core.keys import DistinctOrNone, key

Check = Literal["tr", "registration", "flags", "shared_words", "sound_length", "positions"]

log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Checks:
    heading: ClassVar[str] = "Checks of the inputs"

    skip_checks: DistinctOrNone[Check] = key(
        [],
        "A list of the checks that only warn, for data that you know to be right. An error names "
        "its check: `tr`, `registration`, `flags`, `shared_words`, `sound_length` or `positions`.",
    )

    def fail(self, check: Check, finding: str, remedy: str) -> None:
        """remedy: it ends by saying when the check may be skipped, as in "If it is right"."""
        if check not in self.skip_checks:
            raise InputError(f"{finding} {remedy}, add {check} to dataset.skip_checks.")
        log.warning("%s The run goes on, as dataset.skip_checks has %s.", finding, check)


ALL_CHECKS = Checks()
