"""The figure of all models, and the opening of the report. Both follow the other analyses."""

from pathlib import Path

from brainalign.analyses.ceiling.plan import is_from_repeats
from brainalign.analyses.controls.settings import Keys as ControlKeys
from brainalign.models.properties import Properties
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.task import call

_PACKAGE = "brainalign.analyses.overview"


def plan(planner: EncodingPlan) -> None:
    study, figure_keys, models = planner.study, planner.study.config.figures, planner.study.models

    def table(name: str) -> Path | None:
        return study.table(name) if study.makes(study.table(name)) else None

    figure = None
    if any(model.scored_layers is None or model.scored_layers[1:] for model in models.values()):
        rates = (
            name
            for name, model in models.items()
            if isinstance(model.settings, Properties)
            and (model.settings.properties, model.settings.columns) == (["rate"], [])
        )
        work = call(
            f"{_PACKAGE}.depth:draw",
            means=study.table("group"),
            ceilings=table("ceiling"),
            depths={
                name: max(known)
                if (known := model.settings.known_layers())
                else study.description(model)
                for name, model in models.items()
            },
            has_repeats=is_from_repeats(planner),
            rate=next(rates, None),
            context=figure_keys.context,
            voxels=figure_keys.voxels,
        )
        figure = study.figure("models_by_depth", work)
    names = (
        "group",
        "best_layers",
        "contrasts",
        "time_shift_group",
        "controls_group",
        "ceiling_group",
    )
    study.report_parts.append(
        call(
            f"{_PACKAGE}.present:present",
            tables={name: path for name in names if (path := table(name))},
            figure=figure,
            lacks_controls=study.settings(ControlKeys).controls.features == [],
            embedded=[name for name, model in models.items() if model.has_word_embedding],
            has_repeats=is_from_repeats(planner),
            tests_lags=bool(table("electrodes")),
        )
    )
