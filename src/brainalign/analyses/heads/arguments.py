"""What planning hands to the jobs, and the names of the sets of heads."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from brainalign.encoding.settings import Reduction
from brainalign.models.huggingface import HuggingFace
from brainalign.study.arguments import RunStarts, SelectorInputs

CHOSEN = "chosen"
BY_OTHERS = "chosen_by_others"  # for each subject, the set that the other half of them chose
RANDOM = "random_"
LEARNED = 0  # in place of a head's number, the layer with none altered

Head = tuple[int, int]  # its layer and its number, both from 1


@dataclass(frozen=True)
class Searched:
    name: str
    model: HuggingFace
    values: str  # as `uniform_values`
    description: Path


@dataclass(frozen=True)
class Reading:
    """How the network reads the stories, and how its vectors become designs."""

    words: Path
    context: int | str
    run_starts: Sequence[RunStarts]
    selection: Path  # of the layers
    reduction: Reduction
    timelines: Sequence[tuple[Path, SelectorInputs | None]]  # each one's alignment


def load_heads(path: Path | None) -> list[Head]:
    return [(layer, head) for layer, head in json.loads(path.read_text())] if path else []
