"""Where a figure is drawn: in files of a journal's width, or among a user's own axes."""

import textwrap
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase

from brainalign.io.tsv import write_tsv
from brainalign.report.wording import in_units

WIDTH = 7.08  # inches, or 180 mm: both columns of most journals

STYLE: Any = {
    "font.size": 8,
    "figure.titlesize": 9,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # Users' names stay text.
    "pdf.fonttype": 42,  # A PDF's text can be edited.
}
_TITLE_CHARACTERS = 100


@dataclass
class Canvas:
    """While one is set, a figure is kept in `drawn`, and no file is written."""

    onto: FigureBase | list[Axes] | None = None
    drawn: Figure | None = None


CANVAS = ContextVar[Canvas | None]("canvas", default=None)


def styled(work: Callable[..., None], units: Mapping[str, str], **more: Any) -> None:
    """Call a function that draws. units: as for `in_units`."""
    with matplotlib.rc_context(STYLE):
        in_units(work, units, **more)


def new_figure(height: float) -> Figure:
    """For one that lays itself out. Among a user's axes, it takes the place of the first."""
    canvas = CANVAS.get()
    if canvas is None or canvas.onto is None:
        return Figure(figsize=(WIDTH, height), layout="constrained")
    if isinstance(canvas.onto, FigureBase):
        return cast(Figure, canvas.onto)
    axes: Any = canvas.onto[0]
    part = axes.figure.add_subfigure(axes.get_subplotspec())
    axes.remove()
    return cast(Figure, part)


def new_panels(
    height: float, n_rows: int = 1, n_columns: int = 1, **how: Any
) -> tuple[Figure, Any]:
    """A figure and its (rows, columns) of axes, which are the user's if those are as many."""
    onto = getattr(CANVAS.get(), "onto", None)
    if isinstance(onto, list) and len(onto) == n_rows * n_columns:
        return Figure(), np.reshape(np.array(onto), (n_rows, n_columns))  # It takes the title.
    figure = new_figure(height)
    return figure, figure.subplots(n_rows, n_columns, squeeze=False, **how)


def save_figure(figure: Figure, *paths: Path) -> None:
    _wrap_title(figure)
    for path in paths:
        figure.savefig(path, dpi=220, metadata={"Title": figure.get_suptitle()})


def write_figure(figure: Figure, rows: pd.DataFrame, files: Sequence[Path]) -> None:
    """Its images, and its numbers as a table."""
    if canvas := CANVAS.get():
        _wrap_title(figure)
        canvas.drawn = figure
        if not (figure.axes or figure.subfigs) and "SIMULATED" in figure.get_suptitle():
            cast(list[Axes], canvas.onto)[0].set_title("SIMULATED", loc="right")
        return
    save_figure(figure, *files[:-1])
    write_tsv(rows, files[-1])


def _wrap_title(figure: Figure) -> None:
    for title in figure.texts:
        lines = title.get_text().splitlines()
        title.set_text("\n".join(textwrap.fill(line, _TITLE_CHARACTERS) for line in lines))
