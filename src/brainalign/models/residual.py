"""A feature set less what others linearly predict of it."""

from dataclasses import dataclass
from typing import Annotated

from brainalign.core.errors import InputError
from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import REQUIRED, Natural, Some, key, limits
from brainalign.core.spelling import listed
from brainalign.models.kind import Contexts, Machine, ModelKind
from brainalign.models.text import Embedded, Text


@dataclass(frozen=True, kw_only=True)
class Residual(ModelKind):
    heading = "Residual models"
    without = ("layers", "contexts", "restart_each_run", "components", "phrases")
    methods = "the residuals of other features"
    has_vectors = False

    contexts: Contexts = key([1])
    of: NamedSet = key(
        REQUIRED,
        "The feature set to take something out of, as in `{model: gpt2, layer: 4}`.",
        more="See [feature sets](#feature-sets) and [Removing a property](interpreting.md#remove).",
    )
    without_: Some[NamedSet] = key(REQUIRED, "A list of the feature sets to take out of it.")
    random_sets: Annotated[int, limits(minimum=3)] = key(
        5, "The number of random feature sets to take out for comparison. Each costs a fit."
    )
    seed: Natural = key(0, "Seeds the random sets.")

    def embed(self, text: Text, machine: Machine) -> Embedded:
        raise InputError("a residual is fitted within a study's folds. Embed each of its parts.")

    def context_unit(self) -> str:
        return ""

    def methods_details(self) -> list[str]:
        whole, *removed = (s if isinstance(s, str) else s.model for s in (self.of, *self.without_))
        return [
            f"The design matrix of {listed(dict.fromkeys(removed))} was regressed out of that of "
            f"{whole} by least squares, which was fitted within each training fold."
        ]
