"""The subjects of a summary: their regions, and their results channel by channel."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet, ModelVariant, usual_layer
from brainalign.io.maps import write_map
from brainalign.io.npz import stored_layers
from brainalign.io.regions.matching import channel_names, match_channels
from brainalign.io.regions.space import CommonSpace
from brainalign.io.stored_inputs import load_layout, load_regions, load_without_data
from brainalign.io.tsv import write_tsv
from brainalign.study.arguments import Group


class Cohort:
    def __init__(self, group: Group) -> None:
        self.subjects, self.dataset = list(group.subjects), group.dataset
        self.regions = [load_regions(group.regions, subject) for subject in group.subjects]
        # Each region's name, and where it comes from
        self._sources = {
            name: regions.source_of(name) for regions in self.regions for name in regions.masks
        }
        self.region_names = list(self._sources)
        self._memberships: dict[tuple[int, int], sparse.csr_array] = {}

    def means(self, subject: int, values: np.ndarray) -> np.ndarray:
        """From (..., channels) to (regions, ...), over the channels that are not NaN."""
        members = self._members(subject, values.shape[-1])[:, is_scored := _is_scored(values)]
        sums = members @ values.reshape(-1, len(is_scored)).T[is_scored]
        counts = members.sum(axis=1)
        return np.asarray(sums / np.where(counts, counts, np.nan)[:, None]).reshape(
            -1, *values.shape[:-1]
        )

    def counts(self, subject: int, is_counted: np.ndarray) -> list[int]:
        return list(map(int, self._members(subject, len(is_counted)) @ is_counted))

    def _members(self, subject: int, n_channels: int) -> sparse.csr_array:
        """(regions, channels)"""
        if (subject, n_channels) not in self._memberships:
            masks, every = self.regions[subject].masks, np.arange(n_channels)
            members = [every[masks.get(name, slice(0))] for name in self.region_names]
            edges = np.cumsum([0, *map(len, members)])
            self._memberships[subject, n_channels] = sparse.csr_array(
                (np.ones(edges[-1]), np.concatenate(members), edges), (len(members), n_channels)
            )
        return self._memberships[subject, n_channels]

    def rows(
        self, features: FeatureSet | None, subject: int | None = None, **columns: Any
    ) -> pd.DataFrame:
        """A row for each region of the group, or of one subject. `columns` run over all regions."""
        named = {} if subject is None else {"subject": self.subjects[subject]}
        labels = features._asdict() if features else {}
        origin = {"dataset": self.dataset, "region_source": list(self._sources.values())}
        rows = pd.DataFrame({**named, **labels, "region": self.region_names, **columns, **origin})
        return rows if subject is None else rows[rows["region"].isin(self.regions[subject].masks)]


def each_layer(
    results: Mapping[ModelVariant, Sequence[Path]],
    wanted: Mapping[ModelVariant, Sequence[int]] | None = None,
    key: str = "",
) -> Iterator[tuple[FeatureSet, Sequence[Path]]]:
    """With each subject's folder. wanted: from `layers_by_variant`, as the config's key says."""
    for variant, folders in results.items():
        stored = stored_layers(folders[0])
        if wanted is None:
            yield from ((variant.at(layer), folders) for layer in stored)
        elif variant in wanted:
            for layer in wanted[variant] or [usual_layer(stored)]:
                if layer not in stored:
                    raise InputError(f"{key}: its model has no layer {layer}. Choose another.")
                yield variant.at(layer), folders


class Channels:
    def __init__(self, cohort: Cohort, group: Group) -> None:
        self._cohort = cohort
        self._geometries = [load_layout(path).geometry for path in group.layouts]
        self._recorded = [len(load_without_data(path).is_kept) for path in group.recordings]
        self._counts = [
            len(self.as_scored(n, np.zeros(count))) for n, count in enumerate(self._recorded)
        ]

    def as_scored(self, subject: int, values: np.ndarray) -> np.ndarray:
        return self._geometries[subject].as_scored(values)

    @cached_property
    def common(self) -> CommonSpace | None:
        return match_channels(self._geometries, self._cohort.regions, self._counts)

    @property
    def common_as_recorded(self) -> CommonSpace | None:
        """In MEG by sensor, where `common` is by location."""
        return match_channels(self._geometries, self._cohort.regions, self._recorded)

    def write(self, folder: Path, subject: int | None, **columns: np.ndarray) -> None:
        """A table for one subject or the group, and a map of each column if there is a geometry."""
        cohort, first = self._cohort, subject or 0
        geometry, stem = self._geometries[first], folder / "subjects" / cohort.subjects[first]
        names = channel_names(geometry, cohort.regions[first], self._counts[first])
        if subject is None and self.common:
            geometry, stem = self.common.geometry, folder / "group"
        size = len(next(iter(columns.values())))
        labels = names if len(names) == size else range(size)
        table = pd.DataFrame({"channel": labels, **columns, "dataset": cohort.dataset})
        stem.parent.mkdir(parents=True, exist_ok=True)
        write_tsv(table, Path(f"{stem}.tsv"))
        for name, values in columns.items():
            write_map(values, np.nan, geometry, Path(f"{stem}_{name}"), cohort.dataset, name)


def layer_folder(root: Path, features: FeatureSet) -> Path:
    return root / f"{features.variant}/layer-{features.layer}"


def by_fold(values: Sequence[np.ndarray], folds: Sequence[np.ndarray]) -> np.ndarray:
    """From each subject's (..., own folds) to (..., subjects, folds), with NaN for the others."""
    table = np.full((*values[0].shape[:-1], len(values), max(map(max, folds))), np.nan)
    for subject, (of_subject, numbers) in enumerate(zip(values, folds, strict=True)):
        table[..., subject, numbers - 1] = of_subject
    return table


def _is_scored(values: np.ndarray) -> np.ndarray:
    """By the first of several measures, in any of its folds."""
    first = values[0] if values.ndim > 1 else values
    return np.asarray(~np.isnan(first.reshape(-1, values.shape[-1])).all(axis=0))
