"""A value per channel as an image: NIfTI for a volume, GIFTI for a surface."""

from pathlib import Path

import nibabel as nib
import numpy as np
from nibabel.gifti.gifti import GiftiDataArray, GiftiMetaData

from brainalign.prepare.geometry import Volume
from brainalign.prepare.layout import Layout
from brainalign.prepare.surface import STRUCTURE


def write_map(
    values: np.ndarray, outside: float, layout: Layout, stem: Path, dataset: str, content: str
) -> None:
    description = f"brainalign, dataset {dataset}: {content}"
    stem.parent.mkdir(parents=True, exist_ok=True)
    if layout.voxels is not None:
        header = nib.Nifti1Header(np.asarray(layout.nifti_header).tobytes())
        volume = Volume(
            nib.Nifti1Image(layout.voxels, header.get_best_affine(), header), layout.voxels
        )
        volume.to_image(values, outside, description).to_filename(f"{stem}.nii.gz")
        return
    parts = np.split(values.astype(np.float32), np.cumsum(layout.n_vertices)[:-1])
    endings = [f"_hemi-{name}" for name in layout.hemispheres] or [""]
    for part, ending, structure in zip(parts, endings, layout.structures, strict=True):
        meta = {"Description": description} | ({STRUCTURE: structure} if structure else {})
        arrays = [GiftiDataArray(part)]
        image = nib.GiftiImage(meta=GiftiMetaData(meta), darrays=arrays)
        image.to_filename(f"{stem}{ending}.func.gii")
