"""The core's types as the arrays that docs/cache.md describes."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from brainalign.core.features import Features
from brainalign.core.geometry import Cifti, Geometry, SensorBins, SensorSeries, Surface
from brainalign.core.layout import Layout
from brainalign.core.limits import MOST_VALUES_IN_MEMORY
from brainalign.core.recording import Recording
from brainalign.core.regions import Regions
from brainalign.core.timeline import Timeline, run_ranges
from brainalign.io.formats.npy import stored_shape
from brainalign.io.large import StoredMatrix, appending_rows
from brainalign.io.npz import EMBEDDED_TEXT, layer_file, load_arrays, save_arrays


def save_recording(path: Path, recording: Recording) -> None:
    arrays = vars(recording) | {"is_observed": None}
    if recording.is_observed is not None:
        arrays["is_present"] = recording.present(np.arange(len(recording.runs)))
        arrays["is_observed"] = recording.is_observed if recording.is_by_response else None
    save_arrays(path, **arrays)


def writing_recording(
    path: Path, recording: Recording
) -> AbstractContextManager[Callable[[np.ndarray], object]]:
    """For one without its data, which is then given run by run."""
    save_recording(path, replace(recording, data=cast(np.ndarray, None)))
    return appending_rows(path, "data", (len(recording.runs), int(recording.is_kept.sum())))


def load_recording(path: Path) -> Recording:
    if math.prod(stored_shape(path, "data")) <= MOST_VALUES_IN_MEMORY:
        return _recording(load_arrays(path))
    return _recording(load_arrays(path, without=["data"]) | {"data": StoredMatrix(path, "data")})


def load_without_data(path: Path) -> Recording:
    """What a recording says of its samples and channels, which is quick to read."""
    no_rows = np.empty((0, stored_shape(path, "data")[-1]))
    return _recording(load_arrays(path, without=["data"]) | {"data": no_rows})


def _recording(arrays: dict[str, Any]) -> Recording:
    arrays.setdefault("is_observed", arrays.pop("is_present", None))
    return Recording(**arrays)


def save_layout(path: Path, layout: Layout) -> None:
    save_arrays(
        path,
        timeline=layout.timeline.to_json(),
        shapes=layout.shapes,
        regions=layout.regions,
        signatures=layout.signatures,
        header=layout.header or None,
        **geometry_arrays(layout.geometry),
    )


def load_layout(path: Path) -> Layout:
    stored = load_arrays(path)
    timeline = Timeline.from_json(stored["timeline"])
    shapes, regions = stored["shapes"].tolist(), stored["regions"].tolist()
    header = list(map(str, stored.get("header", [])))
    return Layout(timeline, shapes, geometry_of(stored), regions, stored.get("signatures"), header)


def geometry_arrays(geometry: Geometry) -> dict[str, Any]:
    lists = ("hemispheres", "n_vertices", "structures", "sensor_names", "sensor_locations", "times")
    return {name: [] for name in lists} | geometry.arrays()


def geometry_of(stored: Mapping[str, np.ndarray]) -> Geometry:
    if "voxels" in stored:
        from brainalign.core.volume import Volume  # The environment of the fits has no nibabel.

        return Volume.of_arrays(stored["voxels"], stored["nifti_header"])
    if "cifti_header" in stored:
        return Cifti(stored["cifti_header"].tobytes())
    for kind, sign in (
        (Surface, "n_vertices"),
        (SensorBins, "times"),
        (SensorSeries, "sensor_names"),
    ):
        if stored[sign].size:
            names = (entry.name for entry in fields(kind) if entry.name in stored)
            return kind(**{name: stored[name].tolist() for name in names})
    return Geometry()


def save_regions(folder: Path, subject: str, regions: Regions) -> None:
    save_arrays(
        folder / f"{subject}.npz",
        names=list(regions.members),
        sizes=[len(channels) for channels in regions.members.values()],
        channels=np.concatenate([[], *regions.members.values()]).astype(np.int32),
        space=regions.space,
        from_aal=regions.from_aal,
    )


def load_regions(folder: Path, subject: str) -> Regions:
    stored = load_arrays(folder / f"{subject}.npz")
    parts = np.split(stored["channels"], np.cumsum(stored["sizes"], dtype=int)[:-1])
    members = dict(zip(stored["names"].tolist(), parts, strict=False))
    return Regions(members, str(stored["space"]), stored["from_aal"].tolist())


def load_features(folder: Path, layer: int, stories: Sequence[str] | None = None) -> Features:
    """The rows of these stories one after the other, or else of all."""
    stored = load_arrays(layer_file(folder, layer))
    vectors = stored["vectors"]
    if "rows" in stored:  # They were put together for one timeline.
        return Features(vectors, is_by_sample=str(stored["rows"]) == "samples")
    lengths = json.loads((folder / EMBEDDED_TEXT).read_text())["stories"] if stories else {}
    if (places := stored.get("places")) is not None:
        places = rows_of_stories(places, lengths, stories or [])
    vectors = rows_of_stories(vectors, lengths, stories or [])
    return Features(vectors, stored.get("is_summed"), places=places)


def rows_of_stories(
    vectors: np.ndarray, lengths: Mapping[str, int], stories: Sequence[str]
) -> np.ndarray:
    """lengths: the number of rows of each story that `vectors` holds."""
    if list(stories) == list(lengths):
        return vectors
    rows = dict(zip(lengths, run_ranges(lengths.values()), strict=True))
    return np.concatenate([vectors[rows[story].start : rows[story].stop] for story in stories])
