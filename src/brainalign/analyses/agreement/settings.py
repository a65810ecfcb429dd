"""The section `agreement`."""

from dataclasses import dataclass
from typing import Literal

from brainalign.core.keys import Count, Distinct, Filled, Natural, Share, Url, key
from brainalign.io.json_lines import JSON_SUFFIXES
from brainalign.study.variants import VariantKeys

PAIR_SUFFIXES = (".tsv", ".csv", *JSON_SUFFIXES)
ITEM_KEYS = {
    "marvin_linzen": ("folder", "url"),
    "blimp": ("folder", "url"),
    "generated": ("templates",),
    "file": ("path",),
}


@dataclass(frozen=True, kw_only=True)
class Items:
    kind: Literal["marvin_linzen", "blimp", "generated", "file"] = key(
        "marvin_linzen",
        "The published `marvin_linzen` or `blimp`, pairs `generated` from templates, or a `file`.",
    )
    folder: str | None = key(
        None, "A local copy of the published files, read in place of downloading."
    )
    url: Url | None = key(
        None, "Where the published files are downloaded from.", unset="a fixed commit on GitHub"
    )
    templates: str | None = key(
        None, "A YAML file with your own templates and word lists.", unset="the project's"
    )
    path: Filled | None = key(
        None,
        "A table with the columns `good` and `bad`, or a file of BLiMP or of its relatives, "
        "or a folder or ZIP archive of such files.",
        unset="required",
    )


@dataclass(frozen=True, kw_only=True)
class Sample:
    conditions: Literal["all"] | Distinct[str] = key(
        "all", "`all`, or a list of the conditions to test."
    )
    per_condition: Literal["all"] | Count = key(
        "all",
        "`all`, or the number of pairs to sample from each condition.",
        more="The sample is drawn before pairs are skipped.",
    )
    seed: Natural = key(0, "Seeds the sample and the resampled intervals.")


@dataclass(frozen=True, kw_only=True)
class Agreement(VariantKeys, Sample):
    model: str | None = key(
        None,
        "The name, under `models`, of the model to test.",
        more="It is a masked or a causal language model.",
        unset="the only one of kind `huggingface`",
    )
    masked_scoring: Literal["auto", "word", "sentence"] = key(
        "auto",
        "A masked model compares the one `word` that differs, or each whole `sentence`. `auto` "
        "takes the sentences for a condition in which any pair differs in more than one word.",
        more="See [Scoring](agreement.md#scoring).",
    )
    items: Items = key({}, "Where the sentence pairs come from.")
    q: Share = key(0.01, "The false discovery rate at which gains and losses are marked.")


@dataclass(frozen=True, kw_only=True)
class Keys:
    agreement: Agreement | None = key(
        None,
        "The test of whether a model prefers the grammatical sentence of a pair.",
        more="`agreement: {}` takes every default, and `agreement: null` leaves the test "
        "out. See [the agreement test](agreement.md).",
    )
