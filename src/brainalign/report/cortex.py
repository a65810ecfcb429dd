"""Values by channel on the brain: on fsaverage's surface where that fits, and else in slices."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.figure import Figure, SubFigure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator
from nibabel import Nifti1Image, as_closest_canonical
from nilearn import surface

from brainalign.core.geometry import Geometry, Surface
from brainalign.core.volume import Volume
from brainalign.io.regions.space import is_mni
from brainalign.report.canvas import new_figure
from brainalign.report.inflated import fsaverage5, side_view
from brainalign.report.style import CLASS_COLOURS, CLASSES

_VIEWS = [("left", "lateral"), ("left", "medial"), ("right", "medial"), ("right", "lateral")]
_N_VERTICES = 10242  # of fsaverage5, which are the first of each finer fsaverage
_N_SLICES = 6


class BrainMap(NamedTuple):
    heading: str
    measure: str
    values: np.ndarray  # (channels,). NaN stays grey.
    has_sign: bool = True  # Otherwise its values are whole numbers, such as layers.

    @property
    def scale(self) -> dict[str, Any]:
        low, high = float(np.nanmin(self.values)), float(np.nanmax(self.values))
        if not self.has_sign:
            return {"cmap": "viridis", "vmin": low, "vmax": max(high, low + 1)}
        reach = max(-low, high, 0.01)
        return {"cmap": "RdBu_r", "vmin": -reach, "vmax": reach}


def word_against_context(
    classes: Mapping[str, np.ndarray], geometry: Geometry, space: str, title: str
) -> Figure:
    """The paper's Figure 2, with a row for each heading in `classes`."""
    figure = new_figure(0.9 + 1.6 * len(classes))
    scale = {"cmap": ListedColormap(CLASS_COLOURS), "vmin": 0.5, "vmax": 3.5}
    heights = [1.6] * len(classes) + [0.35]
    *rows, below = figure.subfigures(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for row, (heading, codes) in zip(rows, classes.items(), strict=True):
        row.suptitle(heading, fontsize="medium")
        if isinstance(geometry, Volume) and not is_mni(space):
            _draw_slices(row, np.where(codes, codes, np.nan), geometry, scale)
            continue
        # A vertex is explained if most of the analysed voxels across the cortex there are.
        word, context = (_on_surface(is_marked, geometry) for is_marked in (codes % 2, codes // 2))
        found = {side: (word[side] > 0.5) + 2 * (context[side] > 0.5) for side in word}
        _draw_surfaces(
            row, {side: np.where(values, values, np.nan) for side, values in found.items()}, scale
        )
    keys = [
        Patch(facecolor=c, edgecolor="grey", label=name)
        for c, name in zip(CLASS_COLOURS, CLASSES[1:], strict=True)
    ]
    below.legend(handles=keys, loc="center", ncols=3, frameon=False)
    figure.suptitle(title)
    return figure


def brain_maps(maps: Sequence[BrainMap], geometry: Geometry, space: str, title: str) -> Figure:
    figure = new_figure(0.35 + 1.45 * len(maps))
    rows = figure.subfigures(len(maps), 2, squeeze=False, width_ratios=[6, 1])
    for (row, side), brain_map in zip(rows, maps, strict=True):
        row.suptitle(brain_map.heading, fontsize="medium")
        if isinstance(geometry, Volume) and not is_mni(space):
            _draw_slices(row, brain_map.values, geometry, brain_map.scale)
        else:
            project = _on_surface if brain_map.has_sign else _commonest_on_surface
            _draw_surfaces(row, project(brain_map.values, geometry), brain_map.scale)
        colours = ScalarMappable(
            Normalize(brain_map.scale["vmin"], brain_map.scale["vmax"]), brain_map.scale["cmap"]
        )
        ticks = MaxNLocator(4, integer=not brain_map.has_sign)
        bar = side.colorbar(colours, side.add_axes((0.22, 0.15, 0.09, 0.65)), ticks=ticks)
        bar.set_label(brain_map.measure)
        bar.ax.yaxis.set_label_position("left")  # On the right, long numbers would push it out.
        if np.nanmin(brain_map.values) < np.nanmax(brain_map.values):
            bar.ax.set_ylim(np.nanmin(brain_map.values), np.nanmax(brain_map.values))
    figure.suptitle(title)
    return figure


def on_fsaverage5(values: np.ndarray, surface: Geometry) -> dict[str, np.ndarray]:
    assert isinstance(surface, Surface)
    parts = np.split(values, np.cumsum(surface.n_vertices)[:-1])
    sides = ("left" if name.lower().startswith("l") else "right" for name in surface.hemispheres)
    return {
        side: part[:_N_VERTICES]
        for side, part in zip(sides, parts, strict=True)
        if len(part) >= _N_VERTICES
    }


def _on_surface(values: np.ndarray, geometry: Geometry) -> dict[str, np.ndarray]:
    """From a volume, the mean across the cortex. NaN where most of its voxels there have none."""
    if not isinstance(geometry, Volume):
        return on_fsaverage5(values, geometry)
    shares = _across_cortex(values, np.nan_to_num(values)[:, None], geometry)
    return {side: share[:, 0] for side, share in shares.items()}


def _commonest_on_surface(values: np.ndarray, geometry: Geometry) -> dict[str, np.ndarray]:
    """A mean of layers 2 and 12 would show a layer 7 that is best nowhere."""
    if not isinstance(geometry, Volume):
        return on_fsaverage5(values, geometry)
    levels = np.unique(values[np.isfinite(values)])
    return {
        side: np.where(np.isnan(by_level[:, 0]), np.nan, levels[by_level.argmax(axis=1)])
        for side, by_level in _across_cortex(values, values[:, None] == levels, geometry).items()
    }


def _across_cortex(
    values: np.ndarray, columns: np.ndarray, volume: Volume
) -> dict[str, np.ndarray]:
    """(vertices, columns): their means over the voxels that have a value."""
    stacked = np.column_stack([np.ones(len(values)), np.isfinite(values), columns])
    image = Nifti1Image(volume.fill(stacked, 0), volume.millimetres)
    meshes, projected = fsaverage5(), {}
    for side in ("left", "right"):
        with warnings.catch_warnings(action="ignore"):  # of vertices outside the image
            means = surface.vol_to_surf(
                image, meshes["pial"].parts[side], inner_mesh=meshes["white_matter"].parts[side]
            )
        inside, given, totals = np.split(np.nan_to_num(means), [1, 2], axis=1)
        projected[side] = totals / np.where(given > inside / 2, given, np.nan)
    return projected


def _draw_surfaces(
    row: SubFigure, values: Mapping[str, np.ndarray], scale: Mapping[str, Any]
) -> None:
    for number, (side, view) in enumerate(_VIEWS):
        axes = row.add_axes(((number + 0.04) / 4, 0.12, 0.92 / 4, 0.72))
        axes.imshow(side_view(values.get(side, np.full(_N_VERTICES, np.nan)), side, view, scale))
        axes.set_axis_off()
        row.text(
            (number + 0.5) / 4, 0.02, f"{side.capitalize()}, {view}", ha="center", fontsize="small"
        )


def _draw_slices(
    row: SubFigure, values: np.ndarray, volume: Volume, scale: Mapping[str, Any]
) -> None:
    """Axial, in the image's own space, with its left on the left."""
    both = volume.fill(np.column_stack([np.ones(len(values)), values]), np.nan)
    image = as_closest_canonical(Nifti1Image(both, volume.millimetres))
    inside, filled = np.moveaxis(image.get_fdata(), 3, 0)
    width, depth, *_ = image.header.get_zooms()
    planes = np.flatnonzero(np.isfinite(inside).any(axis=(0, 1)))
    heights = np.unique(
        np.quantile(planes, (np.arange(_N_SLICES) + 0.5) / _N_SLICES, method="nearest")
    )
    how: dict[str, Any] = {"origin": "lower", "aspect": depth / width, "interpolation": "nearest"}
    for axes, height in zip(row.subplots(1, len(heights), squeeze=False)[0], heights, strict=True):
        axes.imshow(inside[:, :, height].T, ListedColormap(["lightgrey"]), **how)
        axes.imshow(filled[:, :, height].T, **how, **scale)
        axes.set_title(f"L     slice {height}     R", fontsize="small")
        axes.set_axis_off()
