"""Training the adapters under each setting, and choosing among them on the held-out excerpts."""

import logging
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import product
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import numpy as np
import peft
import torch
from torch import Tensor

from brainalign.core.errors import InputError
from brainalign.core.progress import with_progress
from brainalign.models.networks.adapters import adapter_config, adapter_weights, add_adapters
from brainalign.models.tuned import Training
from brainalign.tuning.excerpts import HELD_OUT, Excerpt
from brainalign.tuning.head import Audience, Head
from brainalign.tuning.reader import Reader

_WARM_UP = 0.1  # of the steps

log = logging.getLogger(__name__)


class Epoch(NamedTuple):
    rank: int
    learning_rate: float
    epoch: int  # 0 is the untuned network.
    # The mean r, less the weighted text loss. For the target `text` there is no r.
    training: float
    validation: float


class Outcome(NamedTuple):
    epochs: list[Epoch]
    chosen: Epoch
    weights: dict[str, Tensor]


class Tuner:
    def __init__(
        self,
        reader: Reader,
        audiences: Sequence[Audience],
        settings: Training,
        progress: Path,
        threads: int,
    ) -> None:
        """progress: a folder of this very tuning, from whose files it resumes."""
        self._reader, self._audiences, self._settings = reader, audiences, settings
        self._progress, self._threads = progress, threads
        self._text_weight = 1 if settings.target == "text" else settings.text_weight
        every = [(at, part) for at, who in enumerate(audiences) for part in who.excerpts]
        self._steps = [(at, excerpt) for at, excerpt in every if excerpt.fold != HELD_OUT]
        self._held_out = [(at, excerpt) for at, excerpt in every if excerpt.fold == HELD_OUT]

    def search(self) -> Outcome:
        untuned = self._fit_heads("untuned")
        before, settings = self._validate(untuned), self._settings
        if self._held_out:
            log.info("Untuned: %.4f held out", before)
        epochs, best = [], None
        for rank, rate in product(settings.rank, settings.learning_rate):
            found = self._train(rank, rate, untuned)
            epochs += [Epoch(rank, rate, 0, np.nan, before), *found.epochs]
            if best is None or found.chosen.validation > best.chosen.validation:
                best = found
        assert best
        return best._replace(epochs=epochs)

    def _train(self, rank: int, rate: float, untuned: list[Head]) -> Outcome:
        body, settings = self._reader.network.model, self._settings
        adapted = add_adapters(body, adapter_config(body, self._reader.blocks, rank), settings.seed)
        trained = [weight for weight in adapted.parameters() if weight.requires_grad]
        optimiser = torch.optim.AdamW(trained, weight_decay=0)
        file, epochs, best = self._progress / f"rank-{rank}_rate-{rate}.pt", [], {}
        if state := _resumed(file):
            peft.set_peft_model_state_dict(adapted, state["weights"])
            optimiser.load_state_dict(state["optimiser"])
            epochs, best = [Epoch(*row) for row in state["epochs"]], state["best"]
            log.info("Resuming after epoch %d of %d", len(epochs), settings.epochs)
        heads = None if epochs else untuned
        for number in range(len(epochs) + 1, settings.epochs + 1):
            heads = self._fit_heads() if heads is None else heads
            score = self._run_epoch(number, heads, optimiser, rate)
            heads = self._fit_heads() if self._held_out else None
            epochs.append(Epoch(rank, rate, number, score, self._validate(heads or [])))
            held_out = f", {epochs[-1].validation:.4f} held out" * bool(self._held_out)
            log.info("rank %d, rate %g, epoch %d: %.4f in training%s", *epochs[-1][:4], held_out)
            weights = adapter_weights(adapted)
            best = weights if _chosen(epochs) is epochs[-1] else best
            state = {"weights": weights, "optimiser": optimiser.state_dict(), "best": best}
            torch.save(state | {"epochs": list(map(tuple, epochs))}, file.with_suffix(".part"))
            file.with_suffix(".part").replace(file)
        adapted.unload()
        return Outcome(epochs, _chosen(epochs), best)

    def _run_epoch(self, number: int, heads: list[Head], optimiser: Any, rate: float) -> float:
        """The rate rises over the first steps, and then falls in a line to 0."""
        rng, scores = np.random.default_rng([self._settings.seed, number]), []
        n_steps = self._settings.epochs * len(self._steps)
        order = with_progress(
            rng.permutation(len(self._steps)).tolist(), f"steps of epoch {number}"
        )
        for step, at in enumerate(order, start=(number - 1) * len(self._steps)):
            share = (step + 0.5) / n_steps
            optimiser.param_groups[0]["lr"] = rate * min(
                share / _WARM_UP, (1 - share) / (1 - _WARM_UP)
            )
            optimiser.zero_grad()
            scores.append(self._score(heads, rng, *self._steps[at]))
            if not np.isfinite(scores[-1]):
                raise InputError(
                    f"the loss is no longer finite in epoch {number}. Lower learning_rate; if the "
                    "network's dtype is float16, choose bfloat16 or float32."
                )
            optimiser.step()
        return float(np.mean(scores))

    def _score(
        self, heads: list[Head], rng: np.random.Generator, at: int, excerpt: Excerpt
    ) -> float:
        """Where gradients are on, it also adds those of the loss."""
        score = 0.0
        for loss in self._losses(heads, rng, at, excerpt):
            if loss.requires_grad:
                loss.backward()  # type: ignore[no-untyped-call]
            score -= loss.item()
        return score

    def _losses(
        self, heads: list[Head], rng: np.random.Generator, at: int, excerpt: Excerpt
    ) -> Iterator[Tensor]:
        """One at a time, so that each one's states are freed before the next."""
        if heads:
            vectors = self._reader.vectors(excerpt.text)
            yield -heads[at].mean_r(excerpt, vectors, self._audiences[at].targets(excerpt))
        if self._text_weight:
            yield from (
                self._text_weight * loss for loss in self._reader.text_losses(excerpt.text, rng)
            )

    @torch.no_grad()
    def _validate(self, heads: list[Head]) -> float:
        if not self._held_out:
            return np.nan
        score = partial(self._score, heads, np.random.default_rng(0))  # with the same masks
        sizes = [len(excerpt.samples) for _, excerpt in self._held_out]
        return float(np.average([score(*step) for step in self._held_out], weights=sizes))

    def _fit_heads(self, name: str = "latest") -> list[Head]:
        audiences = [] if self._settings.target == "text" else self._audiences
        return [audience.fit_head(self._reader, name, self._threads) for audience in audiences]


def _chosen(epochs: Sequence[Epoch]) -> Epoch:
    """Without validation, the last."""
    return max(reversed(epochs), key=lambda epoch: np.nan_to_num(epoch.validation))


def _resumed(file: Path) -> dict[str, Any]:
    try:
        return dict(torch.load(file, "cpu", weights_only=True))
    except (OSError, RuntimeError, EOFError, UnpicklingError):
        return {}
