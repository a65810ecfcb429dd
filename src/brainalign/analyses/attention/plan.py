"""The figure of the altered layers, which are scored as any others are."""

from brainalign.models.huggingface import HuggingFace
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.task import call

FIGURE = "uniform_attention"

_PRESENT = "brainalign.analyses.attention.present"


def plan(planner: EncodingPlan) -> None:
    study = planner.study
    alterations = {
        name: str(model.settings.uniform)
        for name, model in study.models.items()
        if isinstance(model.settings, HuggingFace) and model.altered
    }
    if alterations:
        voxels = study.config.figures.voxels
        work = call(
            f"{_PRESENT}:draw", scores=study.table("scores"), alterations=alterations, voxels=voxels
        )
        study.report_parts.append(call(f"{_PRESENT}:present", figure=study.figure(FIGURE, work)))
