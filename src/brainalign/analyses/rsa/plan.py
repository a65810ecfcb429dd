"""One task for all layers and subjects."""

from dataclasses import replace

from brainalign.analyses.rsa.settings import Keys
from brainalign.core.errors import InputError
from brainalign.core.keys import only
from brainalign.core.spelling import suggestion
from brainalign.encoding.settings import Reduction
from brainalign.io.formats.npy import stored_shape
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import design_mb, held_mb, megabytes
from brainalign.study.task import Needs, Task, call

_PRESENT = "brainalign.analyses.rsa.present"


def plan(planner: EncodingPlan) -> None:
    study, group = planner.study, planner.group
    if not (settings := study.settings(Keys).rsa):
        return
    if planner.dataset.is_by_response:
        raise InputError("rsa compares patterns over channels, which a response is not. Remove it.")
    names = settings.models or list(study.models)
    for name in names:
        if name not in study.models:
            raise InputError(f"rsa.models: {name} is unknown. {suggestion(name, study.models)}")
    if tuned := [name for name in names if study.models[name].tuning]:
        if settings.models:
            raise InputError(
                f"rsa.models: RSA uses the runs that {tuned[0]} is tuned on. Remove it."
            )
        names = [name for name in names if name not in tuned]
    of_words = [name for name in names if study.models[name].settings.reads() == "words"]
    if not of_words or (settings.models and of_words != names):
        raise InputError("rsa.models: RSA takes only models that embed the study's list of words.")
    layers = {
        variant: (planner.embeddings(variant), planner.selection(variant))
        for variant in planner.embedded
        if variant.model in of_words
    }
    if not layers:
        raise InputError(
            "rsa.models: a joined or residual model has no vectors of its own. Name its parts."
        )
    alignments = [planner.alignment(subject) for subject in planner.subjects]
    folders = [path for path, _ in layers.values()]
    work = call(
        "brainalign.analyses.rsa.jobs:compare_geometries",
        group=group,
        layers=layers,
        alignments=alignments,
        settings=settings,
        reduction=replace(only(Reduction, study.config.encoding), components=None),
    )

    def memory(_: int) -> float:
        n_layers = sum(len(list(folder.glob("layer-*"))) for folder in folders)
        widest = max(
            design_mb([folder], alignment, None)
            for folder in folders
            for alignment in set(alignments)
        )
        shapes = [stored_shape(recording, "data") for recording in group.recordings]
        patterns = max(32e-6 * min(n, settings.items) * channels for n, channels in shapes)
        held = max(map(held_mb, group.recordings))
        return 3 * widest + held + patterns + (20 + n_layers) * settings.items**2 / 2e5

    tables = {"means": study.table("rsa_group"), "between": study.table("rsa_layers")}
    needs = Needs(memory, 10, lambda: megabytes(*folders, *group.recordings) / 2)
    study.add(Task("rsa", work, {"table": study.table("rsa"), **tables}, needs=needs))
    figure_keys = study.config.figures
    figure = study.figure(
        "rsa",
        call(f"{_PRESENT}:draw", **tables, voxels=figure_keys.voxels, regions=figure_keys.regions),
    )
    study.report_parts.append(
        call(f"{_PRESENT}:present", means=tables["means"], figure=figure, settings=settings)
    )
