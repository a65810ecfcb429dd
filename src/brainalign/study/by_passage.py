"""Stored scores with their deviations by passage, and their intervals channel by channel."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from brainalign.core.blocks import split
from brainalign.core.volume import OUTSIDE
from brainalign.io.npz import layer_file, load_arrays, load_layer
from brainalign.stats.intervals import Bounding, Spread, estimate, with_deviations
from brainalign.study.cohort import Channels, Cohort

_CHANNELS_AT_ONCE = 2048


def r_by_passage(stored: Mapping[str, np.ndarray]) -> np.ndarray:
    """(1 + passages, channels), from a layer's scores."""
    return with_deviations(stored["r"].astype(np.float32), stored["passage_r"])


def r_by_region(cohort: Cohort, folders: Sequence[Path], layer: int) -> np.ndarray:
    """(regions, subjects, 1 + passages), from each subject's folder of scores."""
    scores = (r_by_passage(load_layer(folder, layer)) for folder in folders)
    return np.stack([cohort.means(*of_subject) for of_subject in enumerate(scores)], axis=1)


def stored_spread(folders: Sequence[Path], layer: int, is_cross_validated: bool) -> Spread:
    files = (layer_file(folder, layer) for folder in folders)
    shares = [load_arrays(file, without=["passage_r"])["passage_shares"] for file in files]
    return spread_of(shares, is_cross_validated)


def difference_columns(name: str, values: np.ndarray, spread: Spread) -> dict[str, np.ndarray]:
    """Its mean and its interval, for a table."""
    columns = name, f"{name}_low", f"{name}_high"
    return dict(zip(columns, estimate(values, spread)[:3], strict=True))


def spread_of(fold_shares: Sequence[np.ndarray], is_cross_validated: bool) -> Spread:
    """fold_shares: each subject's `PassageSums.fold_shares`."""
    return Spread(
        np.array([of_subject.sum(axis=0) / of_subject.sum() for of_subject in fold_shares]),
        is_cross_validated,
    )


def write_intervals(
    channels: Channels,
    folder: Path,
    name: str,
    values: Sequence[np.ndarray],
    spread: Spread,
    bounded: Bounding = lambda found: found,
    further: Mapping[str, Sequence[np.ndarray]] = {},
) -> None:
    """Each subject's table and maps, and the group's where the channels correspond.

    values: each subject's (1 + passages, channels). further: other columns, by subject.
    """

    def columns(by_subject: np.ndarray, of_subjects: Spread) -> dict[str, np.ndarray]:
        parts = (
            by_subject[..., part].transpose(2, 0, 1)
            for part in split(by_subject.shape[2], _CHANNELS_AT_ONCE)
        )
        found = np.hstack([bounded(estimate(part, of_subjects))[:3] for part in parts])
        found[:, 2 * np.isfinite(by_subject[:, 0]).sum(axis=0) < len(by_subject)] = np.nan
        return dict(zip((name, f"{name}_low", f"{name}_high"), found, strict=True))

    for subject, of_subject in enumerate(values):
        found = columns(of_subject[None], spread.among([subject]))
        others = {key: column[subject] for key, column in further.items()}
        channels.write(folder, subject, **{name: found[name]} | others | found)
    if channels.common and len(values) > 1:
        matched = zip(values, channels.common.channels, strict=True)
        stacked = np.array(
            [
                np.where(at == OUTSIDE, np.float32("nan"), of_subject[:, at])
                for of_subject, at in matched
            ]
        )
        channels.write(folder, None, **columns(stacked, spread))
