"""Where a recording's channels lie. `Volume` has a module of its own, since it needs nibabel."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from scipy import sparse

from brainalign.core.errors import InputError
from brainalign.core.spelling import composed

STRUCTURE = "AnatomicalStructurePrimary"  # GIFTI's name for what a surface shows


@dataclass(frozen=True)
class Geometry:
    """Channels without places. The subclasses have some."""

    has_maps: ClassVar[bool] = False

    @property
    def is_individual(self) -> bool:
        """Whether no channel can stand for another subject's, whatever its name."""
        return False

    def as_scored(self, values: np.ndarray) -> np.ndarray:
        """From (..., channels) to the channels that the scores have."""
        return values

    def channel_names(self, n_channels: int) -> list[str]:
        """Of the channels as recorded or as scored, whichever are as many. Empty without names."""
        return []

    def write_map(self, values: np.ndarray, outside: float, stem: str, description: str) -> None:
        """Write a value per channel as an image, if they have places."""

    def write_series(self, values: np.ndarray, tr: float, stem: str, description: str) -> None:
        """Likewise for (samples, channels)."""

    def arrays(self) -> dict[str, Any]:
        """As they are stored in a layout."""
        return asdict(self)


@dataclass(frozen=True)
class Surface(Geometry):
    """The vertices of one hemisphere after those of the other."""

    hemispheres: list[str]  # empty if one file holds all
    n_vertices: list[int]
    structures: list[str]

    has_maps: ClassVar[bool] = True

    def write_map(self, values: np.ndarray, outside: float, stem: str, description: str) -> None:
        self.write_series(values[None], 0, stem, description)

    def write_series(self, values: np.ndarray, tr: float, stem: str, description: str) -> None:
        from nibabel.gifti.gifti import GiftiDataArray, GiftiImage, GiftiMetaData

        parts = np.split(values.astype(np.float32), np.cumsum(self.n_vertices)[:-1], axis=1)
        endings = [f"_hemi-{name}" for name in self.hemispheres] or [""]
        for part, ending, structure in zip(parts, endings, self.structures, strict=True):
            meta = {"Description": description} | ({STRUCTURE: structure} if structure else {})
            image = GiftiImage(meta=GiftiMetaData(meta), darrays=list(map(GiftiDataArray, part)))
            image.to_filename(f"{stem}{ending}.func.gii")


@dataclass(frozen=True)
class Cifti(Geometry):
    """Vertices and voxels, or parcels of them. It is loaded without nibabel, which fits lack."""

    header: bytes  # the XML of a file with one map of these channels

    has_maps: ClassVar[bool] = True

    @classmethod
    def of_axis(cls, places: Any) -> "Cifti":
        from nibabel import cifti2

        return cls(cifti2.Cifti2Header.from_axes((cifti2.ScalarAxis(["map"]), places)).to_xml())

    @cached_property
    def axis(self) -> Any:
        """nibabel's BrainModelAxis or ParcelsAxis."""
        from nibabel.cifti2.parse_cifti2 import Cifti2Parser

        parser = Cifti2Parser()
        parser.parse(string=self.header)
        return parser.header.get_axis(1)

    @property
    def is_parcellated(self) -> bool:
        return b"CIFTI_INDEX_TYPE_PARCELS" in self.header

    def columns_in(self, other: Geometry) -> np.ndarray | None:
        """Where the other has each of these channels. None unless it has just the same ones.

        Parcels correspond by name, even if each subject has its own borders.
        """
        if not isinstance(other, Cifti) or self.is_parcellated != other.is_parcellated:
            return None
        if self == other or (self.is_parcellated and list(self.axis.name) == list(other.axis.name)):
            return np.arange(len(self.axis))
        if len(self.axis) != len(other.axis):
            return None
        places, columns = self._places(), {place: at for at, place in enumerate(other._places())}
        if columns.keys() != set(places) or len(columns) < len(places):
            return None
        found = np.array([columns[place] for place in places])
        return found if self.is_parcellated or other.axis[found] == self.axis else None

    def _places(self) -> list[Any]:
        if self.is_parcellated:
            return list(map(composed, self.axis.name))
        voxels = map(tuple, self.axis.voxel.tolist())
        return list(zip(self.axis.name, self.axis.vertex.tolist(), voxels, strict=True))

    def write_map(self, values: np.ndarray, outside: float, stem: str, description: str) -> None:
        from nibabel import cifti2

        axes = (cifti2.ScalarAxis([description]), self.axis)
        image = cifti2.Cifti2Image(values[None].astype(np.float32), axes)
        intent, suffix = (
            ("ConnParcelScalr", "p") if self.is_parcellated else ("ConnDenseScalar", "d")
        )
        image.nifti_header.set_intent(intent, name=intent)
        image.to_filename(f"{stem}.{suffix}scalar.nii")

    def write_series(self, values: np.ndarray, tr: float, stem: str, description: str) -> None:
        from nibabel import cifti2

        axes = (cifti2.SeriesAxis(0, tr, len(values)), self.axis)
        image = cifti2.Cifti2Image(values.astype(np.float32), axes)
        intent, suffix = (
            ("ConnParcelSries", "p") if self.is_parcellated else ("ConnDenseSeries", "d")
        )
        image.nifti_header.set_intent(intent, name=intent)
        image.to_filename(f"{stem}.{suffix}tseries.nii")

    def arrays(self) -> dict[str, Any]:
        return {"cifti_header": np.frombuffer(self.header, np.uint8)}


@dataclass(frozen=True)
class SensorBins(Geometry):
    """Channel c is sensor c // bins in bin c % bins. Scores are by location, not by sensor."""

    sensor_names: list[str]
    sensor_locations: list[str]  # Sensors in one place share one.
    sensor_places: list[list[float]]  # right and front, seen from above; NaN if unknown
    times: list[float]  # of each bin's middle
    is_implanted: bool = False
    positions: Sequence[Sequence[float]] = ()  # of implanted electrodes, in millimetres, or NaN
    is_in_mni: bool = False

    @property
    def is_individual(self) -> bool:
        return self.is_implanted

    def as_scored(self, values: np.ndarray) -> np.ndarray:
        """The mean of a location's sensors."""
        rows = values.reshape(-1, values.shape[-1])
        has_value = ~np.isnan(rows[0])
        members = Locations.of([self]).members(self, has_value)
        counts = members.sum(axis=1)
        means = (members @ rows[:, has_value].T).T / np.where(counts, counts, np.nan)
        return np.asarray(means.reshape(*values.shape[:-1], -1), values.dtype)

    def channel_names(self, n_channels: int) -> list[str]:
        is_by_sensor = n_channels == len(self.sensor_names) * len(self.times)
        places = self.sensor_names if is_by_sensor else dict.fromkeys(self.sensor_locations)
        return [f"{name} {time:g}" for name in places for time in self.times]


@dataclass(frozen=True)
class SensorSeries(Geometry):
    """A continuous recording, in which each sensor is a channel."""

    sensor_names: list[str]
    is_implanted: bool = False

    @property
    def is_individual(self) -> bool:
        return self.is_implanted

    def channel_names(self, n_channels: int) -> list[str]:
        return self.sensor_names


@dataclass(frozen=True)
class Locations:
    """What MEG and EEG are scored by. Output o is location o // bins in bin o % bins."""

    names: list[str]
    places: np.ndarray  # (locations, 2)
    times: list[float]
    number_of_sensor: dict[str, int]

    @classmethod
    def of(cls, subjects: Sequence[SensorBins]) -> "Locations":
        """All that any subject has. Those that share a sensor's name are one."""
        if len(subjects) > 1 and any(sensors.is_implanted for sensors in subjects):
            raise InputError(
                "scoring.pool_subjects: implanted electrodes lie elsewhere in each patient, so "
                "they cannot be pooled. Set it to false."
            )
        numbered = {
            len(sensors.sensor_names) for sensors in subjects if sensors.sensor_names[0] == "1"
        }
        if len(numbered) > 1:
            raise InputError(
                f"scoring.pool_subjects: arrays of {min(numbered)} and {max(numbered)} sensors "
                "cannot be matched. Keep a lost sensor as NaN, or set it to false."
            )
        names: list[str] = []
        places, numbers = [], dict[str, int]()
        for subject in subjects:
            for name in dict.fromkeys(subject.sensor_locations):
                rows = [
                    at for at, location in enumerate(subject.sensor_locations) if location == name
                ]
                sensors = [subject.sensor_names[row] for row in rows]
                number = next(
                    (numbers[sensor] for sensor in sensors if sensor in numbers), len(names)
                )
                if number == len(names):
                    names.append(name)
                    places.append(subject.sensor_places[rows[0]])
                numbers = dict.fromkeys(sensors, number) | numbers
        return cls(names, np.array(places), subjects[0].times, numbers)

    def outputs_of(self, subject: SensorBins) -> np.ndarray:
        """For each output, the one that it is when the subject is scored alone, or -1."""
        alone, lone_locations = (
            Locations.of([subject]).number_of_sensor,
            np.full(len(self.names), -1),
        )
        lone_locations[[self.number_of_sensor[name] for name in alone]] = list(alone.values())
        outputs = lone_locations[:, None] * len(self.times) + np.arange(len(self.times))
        return np.where(lone_locations[:, None] < 0, -1, outputs).ravel()

    def members(self, subject: SensorBins, is_kept: np.ndarray) -> sparse.csr_array:
        """(outputs, a subject's kept channels)."""
        sensors = np.array([self.number_of_sensor[name] for name in subject.sensor_names])
        outputs = (sensors[:, None] * len(self.times) + np.arange(len(self.times))).ravel()[is_kept]
        marks = np.ones(len(outputs), np.float32), (outputs, np.arange(len(outputs)))
        return sparse.csr_array(marks, shape=(len(self.names) * len(self.times), len(outputs)))
