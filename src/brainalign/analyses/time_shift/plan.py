"""Each subject's shifted fits, and the tables and the figure of the test."""

from functools import partial
from itertools import chain
from pathlib import Path

from brainalign.analyses.accuracy.plan import thresholds
from brainalign.analyses.time_shift.settings import Keys
from brainalign.core.feature_set import Condition, FeatureSet
from brainalign.encoding.settings import Classification
from brainalign.study.brain import Brain
from brainalign.study.feature_sets import feature_set, layers_by_condition
from brainalign.study.sizes import fit_size, largest_mb, megabytes, score_mb
from brainalign.study.study import Study
from brainalign.study.task import Needs, Task, call

_JOBS, _PRESENT = "brainalign.analyses.time_shift.jobs", "brainalign.analyses.time_shift.present"


def tested_sets(study: Study) -> list[FeatureSet]:
    named = study.settings(Keys).significance.time_shift
    return [feature_set("significance.time_shift", own, study.models) for own in named]


def plan(brain: Brain) -> None:
    study = brain.study
    if not (layers := layers_by_condition(tested_sets(study))):
        return
    n_shifts, q = study.settings(Keys).significance.shifts, study.config.significance.q
    shifted = brain.of_subjects(
        lambda name, own: plan_shifted(brain, name, own, layers[own], n_shifts), layers
    )
    significance = brain.of_subjects(partial(thresholds, brain), layers)
    work = call(
        f"{_JOBS}:gather_tests", group=brain.group, shifted=shifted, significance=significance, q=q
    )
    tables = {"table": study.table("time_shift"), "means": study.table("time_shift_group")}
    curves, folder = study.table("time_shift_curves"), study.output / "channels/time_shift"
    needs = Needs(lambda _: 500 + 12 * largest_mb(*chain(*shifted.values())))
    study.add(
        Task("time_shift_tables", work, {**tables, "curves": curves, "folder": folder}, needs=needs)
    )
    voxels, unit = study.config.figures.voxels, brain.modality.shift_unit
    work = call(f"{_PRESENT}:draw", means=tables["means"], curves=curves, voxels=voxels, unit=unit)
    figure = study.figure("time_shift", work)
    how = {"q": q, "n_shifts": n_shifts, "is_refitted": not study.config.encoding.test_runs}
    study.report_parts.append(call(f"{_PRESENT}:present", **tables, figure=figure, **how))


def plan_shifted(
    brain: Brain,
    subject: str,
    condition: Condition,
    layers: list[int],
    n_shifts: int,
    purpose: str = "time_shift",
) -> Path:
    recording = brain.recording(subject)
    designs = brain.designs.of(subject, condition)
    name = f"{subject}/{condition}"
    has_test_runs = bool(brain.study.config.encoding.test_runs)
    folder = brain.fits(subject, condition) if has_test_runs else designs
    work = call(
        f"{_JOBS}:score_shifted",
        recording=recording,
        layout=brain.layout(subject),
        folder=folder,
        holds_fits=has_test_runs,
        layers=layers,
        n_shifts=n_shifts,
    )

    def memory(_: int) -> float:
        (n_samples, _, n_channels), _ = fit_size(recording, designs)
        result = 12e-6 * min(n_shifts, n_samples) * n_channels
        if has_test_runs:
            return score_mb(recording, designs, Classification(trials=1), False) + result
        return 2 * megabytes(recording) + 100 * largest_mb(designs) + result

    def seconds() -> float:
        per_megabyte = 0.01 if has_test_runs else 1.5 * largest_mb(designs)
        return max(1, len(layers)) * megabytes(recording) * per_megabyte

    needs = Needs(memory, 15 * len(layers) * brain.fit_seconds(subject, condition), seconds)
    label = name if purpose == "time_shift" else f"{purpose}/{name}"
    writes = {"shifted": brain.study.cache / f"{purpose}/{name}"}
    return brain.study.add(Task("time_shift", work, writes, label, subject, needs=needs))
