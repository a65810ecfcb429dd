"""A value per channel as an image: NIfTI for a volume, GIFTI for a surface."""

from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.gifti.gifti import GiftiDataArray, GiftiMetaData

from brainalign.prepare.layout import Layout
from brainalign.prepare.surface import STRUCTURE


def write_layer_maps(
    accuracy: np.ndarray,
    r: np.ndarray,
    significant: np.ndarray,
    layout: Layout,
    stem: Path,
    dataset: str,
    q: float,
) -> None:
    maps = {
        "accuracy": (accuracy, np.nan, "accuracy"),
        "r": (r, np.nan, "Pearson r"),
        "fdr": (np.where(significant, accuracy, 0), 0, f"accuracy at FDP <= {q:g}"),
    }
    for name, (values, outside, content) in maps.items():
        write_map(values, outside, layout, Path(f"{stem}_{name}"), dataset, content)


def write_map(
    values: np.ndarray, outside: float, layout: Layout, stem: Path, dataset: str, content: str
) -> None:
    description = f"brainalign, dataset {dataset}: {content}"
    stem.parent.mkdir(parents=True, exist_ok=True)
    if volume := layout.volume:
        volume.to_image(values, outside, description).to_filename(f"{stem}.nii.gz")
        return
    parts = np.split(values.astype(np.float32), np.cumsum(layout.n_vertices)[:-1])
    endings = [f"_hemi-{name}" for name in layout.hemispheres] or [""]
    for part, ending, structure in zip(parts, endings, layout.structures, strict=True):
        meta = {"Description": description} | ({STRUCTURE: structure} if structure else {})
        arrays = [GiftiDataArray(part)]
        image = nib.GiftiImage(meta=GiftiMetaData(meta), darrays=arrays)
        image.to_filename(f"{stem}{ending}.func.gii")
