"""A task for each subject and feature set, word rate among them, and the tables."""

from dataclasses import dataclass
from pathlib import Path

from brainalign.analyses.controls.plan import plain_model, simplest_rival
from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, NamedSet
from brainalign.core.keys import Count, Positive, Some, key, only
from brainalign.core.validation import true_as_defaults
from brainalign.encoding.settings import Search
from brainalign.io.formats.npy import stored_shape
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import named_or_usual
from brainalign.study.sizes import fit_mb, fit_seconds
from brainalign.study.task import Needs, Task, call

_PACKAGE = "brainalign.analyses.identification"
_SHARES = (0.1, 0.25, 0.5, 2)  # of `seconds`, for the curve


@dataclass(frozen=True, kw_only=True)
class Identification:
    for_: Some[NamedSet] | None = key(
        None, "A list of the feature sets to test. `null` is each model's middle layer."
    )
    seconds: Positive = key(20, "The length of a passage. It is rounded to whole samples.")
    channels: Count = key(
        2000, "The most channels to use. They are those predicted best within the training runs."
    )


@dataclass(frozen=True, kw_only=True)
class Keys:
    identification: Identification | None = key(
        None,
        "Tell from a recording which of all test passages it is of. `true` takes the defaults.",
        more="It needs `encoding.test_runs`. See [Identify](interpreting.md#identify).",
        short_form=true_as_defaults,
    )


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    if not (settings := study.settings(Keys).identification):
        return
    if planner.modality.samples_are_words:
        raise InputError("identification needs a recording with a clock, such as fMRI. Remove it.")
    if planner.is_cross_validated:
        raise InputError("identification needs encoding.test_runs. Name the runs to test on.")
    sets = named_or_usual("identification.for", settings.for_, study.models)
    names = simplest_rival(planner)
    rival = planner.models[plain_model(planner, *names)].variants[0].at(0) if names else None
    ranks = {
        features: [_plan_ranks(planner, name, features, settings) for name in planner.subjects]
        for features in filter(None, [*sets, rival])
    }
    work = call(
        f"{_PACKAGE}.tables:write_tables",
        subjects=planner.subjects,
        ranks=[(features, ranks[features]) for features in sets],
        rival=ranks[rival] if rival else [],
        dataset=study.kind,
    )
    table, by_length = study.table("identification"), study.table("identification_by_length")
    study.add(Task("identification_tables", work, {"table": table, "by_length": by_length}))
    called = {"rate": "word rate", "envelope": "the envelope", "": ""}["".join(names)]
    work = call(f"{_PACKAGE}.tables:draw", table=by_length, rival=called)
    how = {"figure": study.figure("identification", work), "channels": settings.channels}
    study.report_parts.append(call(f"{_PACKAGE}.tables:present", table=table, rival=called, **how))


def _plan_ranks(
    planner: EncodingPlan, subject: str, features: FeatureSet, settings: Identification
) -> Path:
    recording, designs = planner.recording(subject), planner.designs.of(subject, features.variant)
    search, shared = only(Search, planner.study.config.encoding), None
    if planner.models[features.model].kind != "joined":
        shared = planner.designs.decompositions(subject, features.variant)
    work = call(
        f"{_PACKAGE}.compute:rank_passages",
        recording=recording,
        alignment=planner.alignment(subject),
        designs=designs,
        decompositions=shared,
        fits=planner.fits(subject, features.variant),
        layer=features.layer,
        search=search,
        seconds=[settings.seconds, *(share * settings.seconds for share in _SHARES)],
        n_channels=settings.channels,
    )

    def memory(threads: int) -> float:
        n_samples, n_channels = stored_shape(recording, "data")
        used = min(n_channels, settings.channels)
        return fit_mb(recording, designs, search, threads) + 32e-6 * used * (used + n_samples)

    guess = 2 * planner.fit_seconds(subject, features.variant)
    needs = Needs(memory, guess, lambda: 2 * fit_seconds(recording, designs), can_use_gpu=True)
    name = f"{subject}/{features.variant}/{features.layer}"
    writes = {"ranks": planner.study.cache / f"identification/{name}.npz"}
    return planner.study.add(Task("identification", work, writes, name, subject, "torch", needs))
