"""A network that is tuned on the study's recordings."""

from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Literal

from brainalign.core.errors import InputError
from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import (
    REQUIRED,
    Count,
    Distinct,
    DistinctOrNone,
    Natural,
    Positive,
    key,
    limits,
)
from brainalign.models.kind import Machine, ModelKind
from brainalign.models.text import Embedded, Text

SEARCH = "search.json"  # beside the adapters: each setting's scores, epoch by epoch


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True, kw_only=True)
class Training:
    """The keys that the tuning itself reads."""

    heading: ClassVar[str] = "Tuned networks"

    target: Literal["recordings", "shifted", "text"] = key(
        "recordings",
        "What it is tuned on: the `recordings`, the recordings `shifted` in time, or the `text` "
        "alone, by the network's own language-model loss.",
    )
    text_weight: Annotated[float, limits(minimum=0)] = key(
        0, "The weight of the language-model loss, in nats per token, beside the mean r."
    )
    epochs: Count = key(2, "The passes through the training runs.")
    learning_rate: Distinct[Positive] = key(
        [0.002], "The peak learning rate, or a list to choose from.", short_form=_as_list
    )
    rank: Distinct[Count] = key(
        [8], "The rank of the adapters, or a list to choose from.", short_form=_as_list
    )
    validation: Annotated[float, limits(minimum=0, maximum=0.5)] = key(
        0.1,
        "The share of the training runs that is held out to choose the settings and the epoch. "
        "With 0, the one setting is trained on all of them to its last epoch.",
    )
    tuning_window: Annotated[int, limits(minimum=8)] = key(
        256,
        "The tokens in each window while tuning at a context of `full`, or on the text.",
        more="The tuned network is scored with its own `window_tokens`.",
    )
    seed: Natural = key(0, "Seeds the adapters' first weights and the order of the steps.")


@dataclass(frozen=True, kw_only=True)
class Tuned(Training, ModelKind):
    """The study replaces it by the network `of`, with the adapters that a job will write."""

    without = ("layers", "contexts", "restart_each_run", "components", "phrases")

    of: NamedSet = key(
        REQUIRED,
        "The network to tune and its layer, as in `{model: gpt2, layer: 4}`.",
        more="See [feature sets](#feature-sets) and [Tuning](tuning.md).",
    )
    subjects: Distinct[str] | None = key(
        None, "A list of the subjects whose recordings it is tuned on.", unset="all"
    )
    region: str = key("all", "The region whose channels it is tuned on.")
    controls: DistinctOrNone[Literal["shifted", "text"]] = key(
        ["shifted"],
        "A list of the other targets to tune on in the same way, for comparison.",
        more="Each becomes a model, such as `NAME-shifted`. Only the target `recordings` has any.",
    )

    def embed(self, text: Text, machine: Machine) -> Embedded:
        raise InputError(
            "a network is tuned within a study. Run that, and give the network's source with "
            "the adapters that it has saved."
        )
