"""The layers that a config asks of a model, checked against those it has."""

from collections.abc import Sequence
from dataclasses import dataclass

from brainalign.core.errors import InputError
from brainalign.models.networks.architecture import (
    ALTERABLE,
    Architecture,
    no_identity,
    not_alterable,
)

_Numbers = str | Sequence[int]  # "all", or a list


@dataclass(frozen=True)
class Uniform:
    """How a layer's attention is altered."""

    values: str = "identity"  # or "learned"
    heads: _Numbers = "all"  # or their numbers, from 1

    def __str__(self) -> str:
        altered = "all heads" if self.heads == "all" else "heads " + ", ".join(map(str, self.heads))
        return f"{self.values} values in {altered}"


@dataclass(frozen=True)
class LayerRequest:
    model: str
    key: str  # where the config says so
    layers: _Numbers
    available: Sequence[int] | None = None  # None where the architecture tells
    uniform: Uniform | None = None  # None for layers that stay as they are
    first: int = 0  # the lowest layer of a network
    depths: Sequence[float] = ()  # further layers, by their relative depth

    def wanted(self, architecture: Architecture | None) -> list[int]:
        """Of a list, also for a kind whose layers cannot be told beforehand."""
        return self.resolve(architecture) if self.depths else list(map(int, self.layers))

    def resolve(self, architecture: Architecture | None) -> list[int]:
        """The layers, as far as the architecture that is known so far can tell."""
        available = self.available
        if (self.layers or self.depths) and architecture and available is None:
            if self.uniform:
                self._check_alteration(self.uniform, architecture)
            if architecture.depth is not None:
                available = range(1 if self.uniform else self.first, architecture.depth + 1)
        if available is None:
            return []
        if isinstance(self.layers, str):
            return list(available)
        if absent := set(self.layers) - set(available):
            first = "0 (the word embedding)" if available[0] == 0 else available[0]
            choice = f"Choose from {first} to {available[-1]}"
            choice = choice if len(available) > 1 else f"Choose {available[0]}"
            raise InputError(
                f"{self.key}: this model has no layer {max(absent)}. {choice}, or write all."
            )
        wanted = (depth * available[-1] for depth in self.depths)
        nearest = (min(available, key=lambda n: round(abs(n - place), 6)) for place in wanted)
        return sorted({*self.layers, *nearest})

    def _check_alteration(self, uniform: Uniform, architecture: Architecture) -> None:
        if architecture.family not in ALTERABLE:
            raise not_alterable(self.key, self.model, architecture.family)
        if uniform.values == "identity" and not architecture.has_whole_heads:
            raise no_identity(f"models.{self.model}")
        heads = uniform.heads
        if isinstance(heads, list) and max(heads) > (architecture.n_heads or max(heads)):
            raise InputError(
                f"models.{self.model}.uniform_heads: this model has no head {max(heads)}. "
                f"Choose from 1 to {architecture.n_heads}, or write all."
            )
