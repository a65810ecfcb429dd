"""The published sentence pairs.

Marvin & Linzen (2018), Targeted syntactic evaluation of language models, EMNLP. MIT licence.
"""

import hashlib
import logging
from pathlib import Path
from typing import Any

from brainalign.analyses.agreement.pairs import Pair
from brainalign.core.errors import InputError
from brainalign.io.pickles import load_restricted
from brainalign.io.public import MARVIN_LINZEN

# By file name. Animate and inanimate subjects have a file each, and make one condition.
CONDITIONS = {name: MARVIN_LINZEN.facts(name)[0] for name in MARVIN_LINZEN.checksums}

log = logging.getLogger(__name__)


def read_marvin_linzen(path: Path) -> list[Pair]:
    content, condition = path.read_bytes(), CONDITIONS[path.name]
    try:
        cases: Any = load_restricted(content)
        pairs = [
            Pair(condition, good, bad, _subject_noun(condition, good.split(), bad.split()))
            for sentences in cases.values()
            for good, bad in sentences
        ]
    except Exception as error:  # A damaged pickle can raise anything.
        raise InputError(
            f"{path} is not one of Marvin and Linzen's files of sentence pairs ({error}). "
            "Fetch it again, or set agreement.items.folder to null to download it."
        ) from error
    if hashlib.sha256(content).hexdigest() != MARVIN_LINZEN.checksums[path.name]:
        log.warning("%s differs from the published file, so the paper's figures may too.", path)
    return pairs


def _subject_noun(condition: str, good: list[str], bad: list[str]) -> str:
    """The singular of the noun that the tested word agrees with. All plurals here add an s."""
    if condition.endswith("_within"):
        noun = next(good[index - 1] for index, word in enumerate(good) if word != bad[index])
    else:
        noun = good[4 if condition.endswith("sent_comp") else 1]
    return noun.removesuffix("s")
