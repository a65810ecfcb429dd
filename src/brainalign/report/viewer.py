"""Interactive views of the brain, each a whole page by nilearn that needs no network."""

import gc
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import nibabel as nib
import numpy as np
from nilearn import plotting

from brainalign.core.geometry import Geometry
from brainalign.core.volume import Volume
from brainalign.io.regions.space import is_mni
from brainalign.report.cortex import BrainMap, on_fsaverage5
from brainalign.report.inflated import fsaverage5


def views(own: BrainMap, geometry: Geometry, space: str) -> Iterator[tuple[str, str]]:
    """The label and the page of a volume, or of each hemisphere of a surface."""
    label, scale = f"{own.measure}: {own.heading}", own.scale | {"symmetric_cmap": own.has_sign}
    scale["vmax"] = round(scale["vmax"], 2)
    if own.has_sign:
        del scale["vmin"]
    # The viewer leaves 0 out, and so layer 0 is raised by less than it shows.
    values = np.nan_to_num(own.values + 0.001 * (not own.has_sign))
    with warnings.catch_warnings(action="ignore"), _quick_collection():
        if not isinstance(geometry, Volume):
            for side, part in on_fsaverage5(values, geometry).items():
                mesh = fsaverage5()["inflated"].parts[side]
                view = plotting.view_surf(mesh, part, hemi=side, threshold=1e-6, **scale)
                yield f"{label}, {side}", view.get_standalone()
            return
        outline = nib.Nifti1Image(geometry.inside.astype(np.float32), geometry.millimetres)
        view = plotting.view_img(
            nib.Nifti1Image(geometry.fill(values, 0), geometry.millimetres),
            bg_img="MNI152" if is_mni(space) else outline,
            black_bg=not is_mni(space),
            opacity=0.85,
            resampling_interpolation="nearest",
            **scale,
        )
        yield label, view.get_standalone()


@contextmanager
def _quick_collection() -> Iterator[None]:
    """nilearn collects garbage whenever it reads an image. Frozen objects are not searched."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()
