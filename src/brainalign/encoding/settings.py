"""The sections `encoding` and `scoring`. Each class holds the keys that one step reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from brainalign.core.keys import Count, Distinct, Natural, Positive, key, limits
from brainalign.core.split import Folding

PENALTIES = [10.0**power for power in range(-6, 10)]


@dataclass(frozen=True, kw_only=True)
class Lags:
    boundary: Literal["start", "end"] = key(
        "start",
        "A word on the boundary between two samples is at the `start` of the later one,"
        " or at the `end` of the earlier.",
        more="So a sample holds the words in [t, t + TR), or in (t, t + TR].",
    )
    delays: Distinct[int] | None = key(
        None,
        "A list of the delays between words and recording, in samples.",
        more="For [responses](reading.md) they are the spill-over, in words.",
        unset="in fMRI, every sample from 2 to 8 s",
    )
    delay_seconds: Distinct[Annotated[float, limits(minimum=0)]] | None = key(
        None,
        "A list of the delays in seconds, in place of `delays`. Each is rounded to whole samples.",
    )


@dataclass(frozen=True, kw_only=True)
class Reduction:
    resampling: Literal["mean", "sum", "lanczos"] = key(
        "mean", "How a sample gets its features from the words."
    )
    components: Literal["auto"] | Count | None = key(
        "auto",
        "The number of principal components of the word vectors. `null` keeps all dimensions, and "
        "`auto` chooses on the training samples.",
        more="For trials the default is `null`. Narrower features and word properties are kept "
        "whole. See [Components](method.md#the-number-of-components).",
    )
    standardise: bool = key(
        True,
        "`true` regresses a word's place in a long window out of its vector, scales each dimension "
        "before the PCA, and filters the features as the recording is. `false` does none of these, "
        "as in the paper.",
        more="See [the encoding model](method.md#encoding-model).",
    )


@dataclass(frozen=True, kw_only=True)
class Penalties:
    penalties: Distinct[Positive] = key(
        PENALTIES, "A list of the ridge penalties that each channel chooses from."
    )
    inner_folds: Annotated[int, limits(minimum=2)] = key(
        10,
        "The number of contiguous folds of the training samples that choose the penalty.",
        more="With `test_runs`, each holds whole runs.",
    )


@dataclass(frozen=True, kw_only=True)
class Search(Penalties):
    penalty_search: Literal["auto", "shortcut", "himalaya"] = key(
        "auto",
        "The penalties are searched by our `shortcut`, or by `himalaya`, which chooses the same. "
        "`auto` takes the shortcut on a CPU and himalaya on a GPU. Where a GPU lacks the room "
        "for himalaya's search, it always takes the shortcut.",
    )


@dataclass(frozen=True, kw_only=True)
class Encoding(Search, Reduction, Lags, Folding):
    keep_fits: bool = key(
        True,
        "`false` scores each fit at once and does not store it. New scoring settings then refit.",
        more="The fits of `test_runs` and of joined models are always stored.",
    )


@dataclass(frozen=True, kw_only=True)
class Classification:
    set_size: Literal["auto"] | Count = key(
        "auto",
        "Samples on each side of a trial.",
        more="Every test fold must hold two such sets. "
        "`auto` is 20, or in a short fold down to 10.",
    )
    trials: Count = key(1000, "Trials per fold.")
    sampler: Literal["contiguous", "random"] = key(
        "contiguous",
        "`contiguous` chunks as in the paper, or `random` samples as in its released code.",
    )
    radius: Annotated[float, limits(minimum=0)] = key(
        6,
        "The searchlight's radius in millimetres, where there is a mask.",
        more="A sphere of 6 mm holds 33 voxels of 3 mm.",
    )
    seed: Natural = key(
        0, "Seeds the trials, which are the same for every model, layer and context."
    )

    @property
    def set_sizes(self) -> range:
        """Those that a fold may take, the preferred one first."""
        return (
            range(20, 9, -1) if self.set_size == "auto" else range(self.set_size, self.set_size + 1)
        )

    def set_size_for(self, pieces: Sequence[int]) -> int | None:
        """pieces: the lengths of a test fold's runs. None if it holds no two sets."""
        pieces = pieces if self.sampler == "contiguous" else [sum(pieces)]
        return next((n for n in self.set_sizes if sum(length // n for length in pieces) > 1), None)


@dataclass(frozen=True, kw_only=True)
class Scoring(Classification):
    pool_subjects: bool = key(
        True,
        "In MEG and EEG, `true` also sums each trial's distances over all subjects.",
        more="Implanted electrodes are never pooled.",
    )
