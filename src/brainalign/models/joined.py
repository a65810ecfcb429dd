"""Several feature sets as one model. It has no vectors of its own: their designs are joined."""

from dataclasses import dataclass
from typing import Annotated, Literal

from brainalign.core.errors import InputError
from brainalign.core.feature_set import NamedSet
from brainalign.core.keys import REQUIRED, key, limits
from brainalign.core.spelling import listed
from brainalign.models.kind import Contexts, Machine, ModelKind
from brainalign.models.text import Embedded, Text

_METHODS = {
    "banded": "by banded ridge, with a penalty for each part (Nunez-Elizalde et al., 2019)",
    "concatenated": "side by side, with one penalty for all",
    "stacked": "apart, and mixed as predicted best on the inner folds (Lin et al., 2024)",
}
_REFERENCES = {
    "banded": "Nunez-Elizalde, A. O., Huth, A. G., & Gallant, J. L. (2019). Voxelwise encoding "
    "models with non-spherical multivariate normal priors. NeuroImage, 197, 482-492.",
    "stacked": "Lin, R., Naselaris, T., Kay, K., & Wehbe, L. (2024). Stacked regressions and "
    "structured variance partitioning for interpretable brain maps. NeuroImage, 298, 120772.",
}


@dataclass(frozen=True, kw_only=True)
class Joined(ModelKind):
    heading = "Joined models"
    without = ("layers", "contexts", "restart_each_run", "components", "phrases")
    methods = "several of the others"
    has_vectors = False

    contexts: Contexts = key([1])
    parts: Annotated[list[NamedSet], limits(minItems=2, maxItems=8)] = key(
        REQUIRED,
        "A list of two to eight feature sets, as in `[{model: gpt2, layer: 8}, mine]`.",
        more="See [feature sets](#feature-sets) and [Joined models](models.md#joined-models).",
    )
    method: Literal["banded", "concatenated", "stacked"] = key(
        "banded",
        "`banded` gives each part its own penalty, `concatenated` gives all parts one, and "
        "`stacked` fits each part alone and mixes the predictions.",
    )

    def embed(self, text: Text, machine: Machine) -> Embedded:
        raise InputError("a joined model has no vectors of its own. Embed each of its parts.")

    def context_unit(self) -> str:
        return ""

    def citations(self) -> list[str]:
        return [_REFERENCES[self.method]] if self.method in _REFERENCES else []

    def methods_details(self) -> list[str]:
        names = dict.fromkeys(part if isinstance(part, str) else part.model for part in self.parts)
        return [f"Its parts, from {listed(names)}, were fitted {_METHODS[self.method]}."]
