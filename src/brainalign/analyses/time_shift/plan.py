"""Each subject's shifted fits, and the tables and the figure of the test."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path

from brainalign.analyses.time_shift.settings import Keys
from brainalign.core.feature_set import FeatureSet, ModelVariant
from brainalign.encoding.costs import shift_count
from brainalign.encoding.settings import Classification
from brainalign.io.formats.npy import stored_shape
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.feature_sets import feature_set, layers_by_variant
from brainalign.study.sizes import fit_size, held_mb, largest_mb, megabytes, score_mb
from brainalign.study.study import Study
from brainalign.study.task import Needs, Task, call

_JOBS, _PRESENT = "brainalign.analyses.time_shift.jobs", "brainalign.analyses.time_shift.present"


def named_sets(study: Study) -> list[FeatureSet]:
    named = study.settings(Keys).significance.time_shift
    return [feature_set("significance.time_shift", keys, study.models) for keys in named]


def tests_every_set(study: Study) -> bool:
    return study.config.significance.rule == "time_shift"


def plan(planner: EncodingPlan) -> None:
    study, named = planner.study, named_sets(planner.study)
    if not (named or tests_every_set(study)):
        return
    q, drawn = study.config.significance.q, layers_by_variant(named or study.displayed_sets())
    if tests_every_set(study):
        shifted = planner.of_subjects(
            lambda *subject_and_condition: plan_shifted(planner, *subject_and_condition),
            planner.variants,
        )
    else:
        shifted = planner.of_subjects(
            lambda name, variant: plan_shifted(planner, name, variant, drawn[variant]), drawn
        )
    work = call(
        f"{_JOBS}:gather_tests",
        group=planner.group,
        shifted=shifted,
        scores=planner.of_subjects(planner.scores, shifted),
        drawn=drawn,
        is_named=bool(named),
        q=q,
    )
    tables = {"table": study.table("time_shift"), "means": study.table("time_shift_group")}
    curves, folder = study.table("time_shift_curves"), study.output / "channels/time_shift"
    files = list(chain(*shifted.values()))
    needs = Needs(
        lambda _: 500 + (8 + 2 * len(drawn)) * largest_mb(*files),
        measured_seconds=lambda: megabytes(*files) / 50,
    )
    study.add(
        Task("time_shift_tables", work, {**tables, "curves": curves, "folder": folder}, needs=needs)
    )
    voxels, unit = study.config.figures.voxels, planner.modality.shift_unit
    work = call(f"{_PRESENT}:draw", means=tables["means"], curves=curves, voxels=voxels, unit=unit)
    figure = study.figure("time_shift", work)
    how = {"q": q, "is_refitted": _refits(planner), "is_named": bool(named), "unit": unit}
    study.report_parts.append(call(f"{_PRESENT}:present", **tables, figure=figure, **how))


def plan_shifted(
    planner: EncodingPlan,
    subject: str,
    variant: ModelVariant,
    layers: Sequence[int] | None = None,
    purpose: str = "time_shift",
) -> Path:
    """layers: None is all, and an empty list the middle one."""
    study, name = planner.study, f"{subject}/{variant}"
    if study.makes(shifted := study.cache / f"{purpose}/{name}"):
        return shifted
    recording, designs = planner.recording(subject), planner.designs.of(subject, variant)
    holds_fits, most = (
        not _refits(planner),
        study.settings(Keys).significance.shifts,
    )
    work = call(
        f"{_JOBS}:score_shifted",
        recording=recording,
        layout=planner.layout(subject),
        alignment=planner.alignment(subject),
        circle=planner.circle(subject),
        folder=planner.fits(subject, variant) if holds_fits else designs,
        holds_fits=holds_fits,
        layers=layers,
        n_shifts=most,
        period=planner.longest_period,
    )

    def n_values() -> float:
        n_samples, n_channels = stored_shape(recording, "data")
        return min(shift_count(most, n_samples, n_channels), n_samples) * n_channels

    def memory(_: int) -> float:
        if holds_fits:  # They are fewer than all samples, and may take more shifts.
            return (
                score_mb(recording, designs, Classification(trials=1), False)
                + 24e-6 * n_values()
                + 200
            )
        return 2 * held_mb(recording) + 16 * largest_mb(designs) + 24e-6 * n_values() + 500

    def seconds() -> float:
        (n_samples, n_columns, _), n_fits = fit_size(recording, designs)
        return (
            n_fits * n_values() * (1e-7 + (0 if holds_fits else 3e-8 * min(n_samples, n_columns)))
        )

    guess = (
        (0.2 if holds_fits else 3) * planner.n_fits(variant) * planner.fit_seconds(subject, variant)
    )
    label = name if purpose == "time_shift" else f"{purpose}/{name}"
    needs = Needs(memory, guess, seconds)
    return study.add(Task("time_shift", work, {"shifted": shifted}, label, subject, needs=needs))


def _refits(planner: EncodingPlan) -> bool:
    """A fit to responses predicts only the words that its reader has, and a shift needs all."""
    return planner.is_cross_validated or planner.dataset.is_by_response
