"""The keys of the config that belong to no single analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, Count, Distinct, Filled, Name, Share, key, limits
from brainalign.core.validation import is_off
from brainalign.datasets.modality import Modality
from brainalign.encoding.settings import Encoding, Scoring
from brainalign.io.regions.sources import RegionKeys


@dataclass(frozen=True, kw_only=True)
class Significance:
    rule: Literal["time_shift", "paper"] = key(
        "time_shift",
        "What decides which channels are significant: the `time_shift` test of r, or the `paper`'s "
        "threshold on accuracies.",
        more="With `paper`, only the feature sets under `time_shift` get that test.",
    )
    q: Share = key(0.05, "The false discovery rate to allow.")

    @property
    def test_name(self) -> str:
        """For a title."""
        test = "the paper's rule" if self.rule == "paper" else "the time-shift test"
        return f"{test} at q ≤ {self.q:g}"


@dataclass(frozen=True, kw_only=True)
class Figures:
    layer: dict[str, Count] | Count | None = key(
        None,
        "The layer to compare with the word embedding, or one under each model's name. "
        "`null` is the middle one.",
        more="For example `7` or `{bert: 7}`. With all layers scored, the default is the "
        "paper's choice for its four networks.",
    )
    context: Literal["full"] | dict[str, int | str] | Count | None = key(
        None,
        "Its context, or one under each model's name. `null` is the nearest to 10 words"
        " that is above 1.",
    )
    voxels: str = key("all", "The region whose channels the curves and findings average.")
    regions: Distinct[str] | None = key(
        None, "A list of the regions to draw.", unset="the paper's, or the first 12"
    )
    threshold: Annotated[float, limits(exclusiveMinimum=0.5, maximum=1)] | None = key(
        None,
        "The accuracy from which a channel counts as explained. `null` takes the significant ones.",
        more="The paper has about 0.7.",
    )
    subject: str | None = key(
        None,
        "Whose brain is drawn. `null` is the group's where the subjects share a space, "
        "else the first subject's.",
    )


@dataclass(frozen=True, kw_only=True)
class Config:
    output: Filled = key("results", "The folder for all results.")
    device: Literal["auto", "cpu", "cuda"] = key(
        "auto", "Where networks, ridge and fMRI scoring run. `auto` takes a GPU if there is one."
    )
    # Which keys these two take depends on their `kind`.
    dataset: dict[str, Any] | None = key(
        None,
        "The words and the recordings.",
        more="`files` and `bids` are for [your own fMRI](fmri.md), `meg` and `eeg` for\n"
        "[MEG or EEG](meg.md), `ieeg` for [implanted electrodes](ieeg.md), `responses` for\n"
        "[reading times](reading.md), and `trials` for [sentences](trials.md).\n"
        "The column Kinds says which of these take a key, and\n"
        "[the presets](#presets) follow below.",
    )
    models: Annotated[dict[Name, dict[str, Any]], limits(minProperties=1)] = key(
        REQUIRED,
        "The models to score, each under a name of your choice.",
        more="A name is made of letters, digits, dashes, dots and underscores. "
        "[Models](models.md) describes the kinds.",
    )
    encoding: Encoding = key(
        {},
        "The ridge regression from words to recordings.",
        more="[Method](method.md#encoding-model) describes its steps.",
    )
    scoring: Scoring = key(
        {},
        "The classification test on held-out samples.",
        more="[Method](method.md#accuracy-and-r) describes it.",
    )
    significance: Significance = key({}, "Which channels and regions are predicted above chance.")
    regions: RegionKeys = key(
        {},
        "Sets of channels that get their own rows in the tables. Paths may hold `{subject}`.",
        more="See [Regions](regions.md).",
    )
    figures: Figures = key(
        {},
        "What the figures and the report show.",
        more="No default depends on a score, and each figure prints the settings that it follows.",
    )


def for_modality(given: Mapping[str, Any], modality: Modality) -> dict[str, Any]:
    """The config with the modality's defaults where it has no value."""
    sections = {name: given.get(name) or {} for name in ("encoding", "scoring", "regions")}
    is_in_seconds = not is_off(sections["encoding"].get("delay_seconds"))
    if not is_off(sections["encoding"].get("delays")) and is_in_seconds:
        raise InputError("encoding.delay_seconds takes the place of delays. Remove one of them.")
    for section, names in modality.refused.items():
        for name in names:
            value = sections[section].get(name)
            if value and value != modality.defaults.get(section, {}).get(name):
                raise InputError(f"{section}.{name} does not apply to {modality.name}. Remove it.")
    if (
        any(str(delay).startswith("-") for delay in sections["encoding"].get("delays") or [])
        and not modality.has_kernels
    ):
        raise InputError(
            "encoding.delays: a delay must be at least 0. Only a continuous recording of MEG, EEG "
            "or iEEG takes negative ones."
        )
    if is_off(sections["encoding"].get("delays")):
        sections["encoding"] = {
            k: value for k, value in sections["encoding"].items() if k != "delays"
        }
    return {
        **given,
        **{name: {**defaults, **sections[name]} for name, defaults in modality.defaults.items()},
    }
