"""Pictures of the inflated cortex from the side.

A 3-D plot sorts and draws all its triangles at every saving, which takes a second for each view.
So each view is drawn once, to find the triangle in each pixel, and is then only coloured.
"""

from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PolyCollection
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from nilearn import datasets

_PIXELS_PER_MILLIMETRE = 2


@cache
def fsaverage5() -> Any:
    """nilearn's meshes, by their names."""
    return datasets.load_fsaverage()


def side_view(values: np.ndarray, side: str, view: str, scale: Mapping[str, Any]) -> np.ndarray:
    """(height, width, RGBA) from a value for each vertex. NaN shows the sulci in grey."""
    faces = fsaverage5()["inflated"].parts[side].faces
    # The middle one of the three, since a mean of layers or classes would be none of them.
    middle = np.sort(values[faces], axis=1)[:, 1]
    colours = ScalarMappable(Normalize(scale["vmin"], scale["vmax"]), scale["cmap"]).to_rgba(middle)
    grey = 0.7 - 0.15 * np.tanh(2 * _sulcal_depth()[side][faces].mean(axis=1))
    colours[np.isnan(middle)] = np.column_stack([grey] * 3 + [np.ones_like(grey)])[np.isnan(middle)]
    return np.asarray(np.vstack([colours, np.zeros(4)])[_triangles_seen(side, view)])


@cache
def _sulcal_depth() -> Any:
    return datasets.load_fsaverage_data(data_type="sulcal").data.parts


@cache
def _triangles_seen(side: str, view: str) -> np.ndarray:
    """(height, width): each pixel's triangle, and beyond the brain the number of triangles."""
    mesh = fsaverage5()["inflated"].parts[side]
    from_right = 1 if (side == "right") == (view == "lateral") else -1
    nearness, across, up = (mesh.coordinates * [from_right, from_right, 1]).T
    places = np.column_stack([across - across.min(), up - up.min()]) * _PIXELS_PER_MILLIMETRE
    order = np.argsort(nearness[mesh.faces].mean(axis=1))
    sides = places[mesh.faces[order, 1:]] - places[mesh.faces[order, :1]]
    turn = np.sign(np.linalg.det(sides))
    order = order[turn == turn[-1]]  # The others face away, unlike the nearest.
    # A triangle's colour spells its number. The white around the brain spells a larger one.
    codes = np.column_stack([order // 256, order % 256, np.zeros_like(order)]) / 255
    figure = Figure(figsize=tuple(np.ceil(places.max(axis=0))), dpi=1, facecolor="white")
    figure.add_artist(
        PolyCollection(
            places[mesh.faces[order]],
            facecolors=codes,
            linewidths=0,
            antialiaseds=False,
            transform=figure.dpi_scale_trans,
        )
    )
    (canvas := FigureCanvasAgg(figure)).draw()  # type: ignore[no-untyped-call]
    pixels = np.asarray(canvas.buffer_rgba(), np.int64)  # type: ignore[no-untyped-call]
    return np.asarray(np.minimum(256 * pixels[..., 0] + pixels[..., 1], len(mesh.faces)))
