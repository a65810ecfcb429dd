"""The section `heads`."""

from dataclasses import dataclass
from typing import Literal

from brainalign.core.keys import Count, Natural, key


@dataclass(frozen=True, kw_only=True)
class Heads:
    model: str | None = key(
        None,
        "The name, under `models`, of the network whose heads are searched.",
        more="Its `layers` are searched and scored, with its `uniform_values`.",
        unset="the only one of kind `huggingface`",
    )
    context: Literal["full"] | Count | None = key(
        None,
        "The number of words in each window, or `full`.",
        unset="the model's context nearest to 10 words",
    )
    size: Count = key(
        12, "The most heads to choose.", more="A head that brings no gain is never chosen."
    )
    region: str = key("all", "The region whose mean fit chooses the heads and tests them.")
    random_sets: Natural = key(
        10,
        "The number of random sets of heads to compare with.",
        more="Each costs one pass through the network, and a fit for each subject and layer.",
    )
    seed: Natural = key(0, "Seeds the random sets.")


@dataclass(frozen=True, kw_only=True)
class Keys:
    heads: Heads | None = key(
        None,
        "A search for the attention heads that predict the brain better when they are uniform.",
        more="`heads: {}` takes every default. See [Searching for heads](heads.md).",
    )
