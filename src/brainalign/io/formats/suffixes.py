"""What a recording's name says of its format."""

from pathlib import Path

ARRAYS = (".npy", ".npz", ".mat", ".h5", ".hdf5", ".hdf", ".hf5")
TEXT = (".csv", ".tsv", ".txt", ".1d", ".par")
NIFTI = (".nii", ".nii.gz")
GIFTI = (".gii", ".gii.gz")
CIFTI = (".dtseries.nii", ".ptseries.nii")  # These end as NIfTI does, so ask for them first.
AUDIO = (".wav", ".flac", ".mp3", ".ogg")


def is_format(path: str | Path, suffixes: tuple[str, ...]) -> bool:
    return str(path).lower().endswith(suffixes)
