"""Drawing one of a study's figures again, in a figure of the user's own."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from brainalign.api.options import as_config_keys
from brainalign.core.errors import InputError
from brainalign.core.spelling import suggestion
from brainalign.report.canvas import CANVAS, Canvas
from brainalign.workflow.jobs import paths_read, require_current
from brainalign.workflow.plan import plan_study


def draw_figure(
    config: str | os.PathLike[str] | Mapping[str, Any],
    name: str,
    onto: Axes | Sequence[Axes] | FigureBase | None = None,
) -> Figure:
    """Draw a figure of a study that has been run, and return the Matplotlib figure that holds it.

    config: the study's config, or its file. Its relative paths start from the working directory.
    name: the figure's name in the folder `figures`, such as `models_by_depth` or `maps/s01`.
    onto: axes of your own, one for each of its panels, or a figure or subfigure to fill. If the
        panels are more than your axes, or are brains or heads, they take the place of your first
        axes. Without `onto`, there is a new figure.
    """
    study = plan_study(as_config_keys(config))
    figures = {task.name: task for task in study.tasks if task.rule == "figure"}
    if name not in figures:
        raise InputError(f"name: the config has no figure {name}. {suggestion(name, figures)}")
    require_current(study, paths_read(task := figures[name]))
    is_whole = onto is None or isinstance(onto, FigureBase)
    axes = [] if is_whole else np.ravel(np.array(onto)).tolist()
    place: Any = axes[0].figure if axes else onto
    earlier = CANVAS.set(canvas := Canvas(axes or place))
    try:
        task.work(**task.writes)
    finally:
        CANVAS.reset(earlier)
    drawn: Any = place or canvas.drawn
    root: Figure = drawn.get_figure(root=True)
    return root
