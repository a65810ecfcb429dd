"""Interactive views of the brain, each a whole page by nilearn that needs no network.

Those pages hold colours alone. So a view also has the value and the regions at each of its voxels
or vertices, which the report's script looks up at a click.
"""

import base64
import gc
import warnings
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

import nibabel as nib
import numpy as np
from nilearn import datasets, image, plotting

from brainalign.core.geometry import Geometry
from brainalign.core.volume import Volume
from brainalign.io.regions.atlas import resampled
from brainalign.io.regions.space import is_mni
from brainalign.report.cortex import BrainMap, on_fsaverage5
from brainalign.report.inflated import fsaverage5


class View(TypedDict):
    label: str
    measure: str
    decimals: int
    side: str  # the hemisphere of a surface, and empty for a volume
    page: str
    values: str  # packed, as are the next
    regions: str  # numbers among `names`
    names: list[str]


def views(
    maps: Iterable[BrainMap], geometry: Geometry, space: str, regions: Sequence[str], whose: str
) -> Iterator[View]:
    """One for each map of a volume, or for each hemisphere of a surface. regions: by channel."""
    # The last is that of a voxel without a channel.
    names, numbers = np.unique([*regions, ""], return_inverse=True)
    if isinstance(geometry, Volume):
        anatomy = _anatomy(geometry, space)
        channels = {"": resampled(geometry, Volume(anatomy, np.empty(anatomy.shape, int)))}
    else:
        channels = on_fsaverage5(np.arange(len(regions)), geometry)
    for brain_map in maps:
        for side, at in channels.items():
            values = np.append(brain_map.values, np.nan)[at].astype(np.float32)
            # nilearn leaves 0 out, and so layer 0 is raised by less than it shows.
            drawn = np.nan_to_num(values + 0.001 * (not brain_map.has_sign))
            with warnings.catch_warnings(action="ignore"), _quick_collection():
                if isinstance(geometry, Volume):
                    view = plotting.view_img(
                        nib.Nifti1Image(drawn, anatomy.affine),
                        bg_img=anatomy,
                        cut_coords=geometry.positions[np.nanargmax(brain_map.values)],
                        black_bg=not is_mni(space),
                        opacity=0.85,
                        resampling_interpolation="nearest",
                        **_scale(brain_map),
                    )
                else:
                    mesh = fsaverage5()["inflated"].parts[side]
                    view = plotting.view_surf(
                        mesh, drawn, hemi=side, view=side, threshold=1e-6, **_scale(brain_map)
                    )
            heading = brain_map.heading + f", {side}" * bool(side)
            yield View(
                label=f"{brain_map.measure}: {heading}; {whose}",
                measure=brain_map.measure,
                decimals=3 * brain_map.has_sign,
                side=side,
                page=view.get_standalone(),
                values=_packed(values.round(3)),
                regions=_packed(numbers[at]),
                names=names.tolist(),
            )


def _anatomy(volume: Volume, space: str) -> nib.Nifti1Image:
    """On the grid that nilearn shows, whose axes run right, forward and up."""
    with warnings.catch_warnings(action="ignore"), _quick_collection():
        outline = nib.Nifti1Image(volume.inside.astype(np.float32), volume.millimetres)
        anatomy = datasets.load_mni152_template(resolution=2) if is_mni(space) else outline
        upright: nib.Nifti1Image = image.reorder_img(anatomy, resample="nearest")
    return upright


def _scale(brain_map: BrainMap) -> dict[str, Any]:
    scale = brain_map.scale | {"symmetric_cmap": brain_map.has_sign}
    scale["vmax"] = round(scale["vmax"], 2)
    if brain_map.has_sign:
        del scale["vmin"]
    return scale


def _packed(numbers: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(numbers.astype("<f4").tobytes())).decode()


@contextmanager
def _quick_collection() -> Iterator[None]:
    """nilearn collects garbage whenever it reads an image. Frozen objects are not searched."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
