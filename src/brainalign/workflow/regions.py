"""The section `regions`: each subject's files, and what is known of the subjects' space."""

import os
import re
from collections.abc import Mapping
from typing import Any

from brainalign.datasets.dataset import Dataset
from brainalign.datasets.patterns import existing_file, fill
from brainalign.errors import InputError


class RegionSources:
    def __init__(self, settings: Mapping[str, Any], dataset: Dataset) -> None:
        for key in (key for key, value in settings.items() if value):
            if dataset.is_meg:
                raise InputError(f"regions.{key} does not apply to MEG or EEG. Remove it.")
        if settings["names"] and not settings["labels"]:
            raise InputError("regions.names names the labels of regions.labels, which is missing.")
        self._dataset = dataset
        self._by_subject = {name: self._files_of(name, settings) for name in dataset.subjects}

    @property
    def files(self) -> list[str]:
        """The user's."""
        paths = (
            path
            for own in self._by_subject.values()
            for key, value in own.items()
            for path in (value.values() if key == "masks" else [value])
        )
        return sorted(
            {path for path in paths if path not in (None, "nilearn", self._dataset.regions)}
        )

    def settings(self) -> dict[str, Any]:
        dataset = self._dataset
        geometry = [
            [list(subject.companions.get(key, [])) for key in ("mask", "labels", "mesh", "affine")]
            for subject in dataset.subjects.values()
        ]
        return {
            "sources": self._by_subject,
            "channels": dataset.settings.get("channels"),
            "space": dataset.settings.get("space"),
            "shares_geometry": any(geometry[0]) and all(own == geometry[0] for own in geometry),
        }

    def _files_of(self, subject: str, settings: Mapping[str, Any]) -> dict[str, Any]:
        def located(key: str, pattern: str | None) -> str | None:
            return pattern and existing_file(
                key, fill(pattern, {"subject": subject}), section="regions"
            )

        files: dict[str, Any] = {
            key: located(key, settings[key]) for key in ("labels", "names", "channels")
        }
        files["channels"] = files["channels"] or self._dataset.regions
        files["masks"] = {
            name: located(f"masks.{name}", path) for name, path in settings["masks"].items()
        }
        if settings["aal"] in (None, "nilearn"):
            return files | {"aal": settings["aal"], "aal_names": None}
        image = located("aal", settings["aal"]) or ""
        return files | {"aal": image, "aal_names": _names_beside(image)}


def _names_beside(image: str) -> str:
    stem = re.sub(r"\.(nii|img|hdr)(\.gz)?$", "", image)
    for ending in (".xml", ".txt", ".nii.txt", ".tsv", ".csv"):
        if os.path.isfile(stem + ending):
            return stem + ending
    raise InputError(f"regions.aal: {image} needs its names beside it, as {stem}.xml or .txt.")
