"""fMRI in the user's own files."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from brainalign.core.errors import InputError
from brainalign.core.keys import REQUIRED, Filled, Natural, Positive, Two, key, limits
from brainalign.core.timing import SETTLING_SECONDS, Timing
from brainalign.datasets.dataset import Dataset, Subject, cleaning_sentence
from brainalign.datasets.modality import FmriReading
from brainalign.datasets.own_files import OwnFiles
from brainalign.datasets.shapes import peek
from brainalign.datasets.subjects import check_alike, find_runs, make_subject
from brainalign.datasets.timing_keys import high_pass_key, tr_key
from brainalign.io.delimited import read_lines
from brainalign.io.formats.suffixes import CIFTI, GIFTI, is_format
from brainalign.io.patterns import existing_file
from brainalign.io.recordings.steady_state import has_flags

_SHORTEST_TR = 0.3  # seconds. Faster samples are hardly those of fMRI.

Shapes = Mapping[str, tuple[int | None, int | None]]  # samples and channels, by file


@dataclass(frozen=True, kw_only=True)
class _Cleaning:
    heading: ClassVar[str] = "Cleaning fMRI"

    detrend: bool = key(False, "`true` removes a straight line from each run.")
    high_pass: Positive | None = high_pass_key(1 / 128)
    confounds: Literal["all"] | list[str] | None = key(
        None,
        "`all`, or a list of the columns to regress out of each run. A name may hold "
        "`*`, as in `[trans_*, csf]`.",
    )
    confounds_file: str | None = key(
        None,
        "A table of confounds with a row for each sample.",
        more="`bids` finds fMRIPrep's by itself.",
    )
    smoothing: Annotated[float, limits(minimum=0, maximum=50)] | None = key(
        None, "The full width at half maximum of spatial smoothing, in millimetres."
    )


@dataclass(frozen=True, kw_only=True)
class ChannelKeys:
    heading: ClassVar[str] = "The channels of fMRI"

    mask: str | None = key(
        None,
        "A 3-D NIfTI image whose non-zero voxels are the channels. It brings "
        "searchlights and maps.",
        more="See [Channels](fmri.md#channels).",
    )
    mask_order: Literal["numpy", "matlab"] = key(
        "numpy", "The order of a matrix's columns, as `numpy` or `matlab` takes them from the mask."
    )
    labels: str | None = key(
        None, "A 3-D NIfTI image whose labels, in ascending order, are the channels."
    )
    mesh: str | None = key(
        None, "The .surf.gii file of surface data. It brings searchlights and smoothing."
    )
    neighbourhoods: str | None = key(
        None, "An array with each channel's searchlight as a row of indices from 0, padded with -1."
    )
    channels: list[Filled] | str | None = key(
        None,
        "A list with a region's name for each channel, or a file with one a line. Each "
        "region gets its rows in the tables.",
        more="Names may repeat.",
    )
    space: str | None = key(
        None,
        "The space that all subjects share, such as `MNI152NLin2009cAsym` or "
        "`fsaverage5`, or `native`.",
        more="`bids` reads the files of this space, or of the only one, and `native` those "
        "that name none.",
        unset="[by the headers](regions.md#spaces)",
    )


@dataclass(frozen=True, kw_only=True)
class Files(OwnFiles, ChannelKeys, _Cleaning):
    """The kind `files`, from which a preset derives. Its fields are its keys in the config."""

    cleaned_already: ClassVar[str] = ""  # what a preset's authors have done, for the report

    tr: Positive = tr_key(REQUIRED)
    trim: Literal["auto"] | Two[Natural] = key("auto")  # type: ignore[assignment]
    pretrimmed: Two[Natural] = key(
        [0, 0],
        "Two numbers, the samples that the files already lack at the start and at the "
        "end of each run.",
        more="They count towards `trim`.",
    )
    recorded: str | None = key(
        None,
        "What was recorded, as the report's methods should call it, such as `fNIRS`.",
        unset="`fMRI`, or `recordings` at a TR under 0.3 s",
    )
    flags_volumes: bool = False  # found, and no key: whether any are marked as non-steady-state
    is_short: bool = False  # found: whether `auto` trims any recording by less than usual

    def describe(self, folder: str) -> Dataset:
        """Find the subjects and their files. Downloads may be planned into `folder`."""
        dataset = self.with_stimulus().with_planned({})
        return replace(dataset, may_be_transposed=type(self) is Files and not self.channels)

    def with_planned(self, planned: Shapes) -> Dataset:
        """The `planned` files need not exist yet."""
        runs = find_runs(self, planned)
        check_alike(runs, None if self.run_column else self.words)
        subjects = {
            name: make_subject(self, name, of_subject, planned) for name, of_subject in runs.items()
        }
        return self.with_timelines(subjects, planned)

    def with_timelines(self, subjects: Mapping[str, Subject], shapes: Shapes) -> Dataset:
        """Check what can be checked of the recordings, whose `shapes` are read unless given."""
        channels = listed_channels(self.channels)
        tables = (subject.companions.get("confounds_file", []) for subject in subjects.values())
        flags_volumes = any(subject.flags for subject in subjects.values()) or any(
            has_flags(table) for of_subject in tables for table in of_subject
        )
        timed = {name: self._timed(subject, shapes, channels) for name, subject in subjects.items()}
        is_short = any(
            s.timeline and s.timeline.trim != s.timing.whole_trim for s in timed.values()
        )
        return Dataset(
            replace(self, channels=channels, flags_volumes=flags_volumes, is_short=is_short),
            timed,
            FmriReading(
                self.variable, self.mask_order, self.smoothing, self.detrend, self.confounds
            ),
            self.word_format(),
            self.recordings,
            channels,
            space=self.space,
            timed_apart=self.timed_apart(subjects),
            has_repeats=any(subject.repeats for subject in subjects.values()),
        )

    def data_name(self) -> str:
        is_too_fast = (self.tr or _SHORTEST_TR) < _SHORTEST_TR
        return self.recorded or ("recordings" if is_too_fast else self.methods)

    def companions(self) -> dict[str, str]:
        names = ("mask", "labels", "neighbourhoods", "mesh", "confounds_file")
        return {name: getattr(self, name) for name in names if getattr(self, name)}

    def timing(self) -> Timing:
        return replace(
            super().timing(), tr=self.tr, pretrimmed=self.pretrimmed, high_pass=self.high_pass
        )

    def methods_details(self) -> list[str]:
        smoothed = f"smoothed with a full width at half maximum of {self.smoothing or 0:g} mm"
        named = f" ({', '.join(self.confounds)})" if isinstance(self.confounds, list) else ""
        later = {
            "linearly detrended": self.detrend,
            f"high-pass filtered at {self.high_pass or 0:.3g} Hz": self.high_pass,
            f"freed of confounds{named} by regression": self.confounds,
            "freed of flagged non-steady-state volumes by regression": self.flags_volumes,
        }
        first, trim = [smoothed] * bool(self.smoothing), [0, 0]
        if self.trim == "auto" and not any(self.pretrimmed):
            at_most = " or at most a quarter of the recording" * self.is_short
            first.append(f"trimmed by its first {SETTLING_SECONDS} s{at_most}")
        else:
            trim = self.timing().whole_trim
        steps = first, trim, [step for step in later if later[step]]
        averaged = ["Repeats of a run were then averaged."] * ("{repeat}" in self.recordings)
        parcels = f"The channels were the parcels of the atlas {Path(self.labels or '').name}."
        return [
            *[parcels] * bool(self.labels),
            *[self.cleaned_already] * bool(self.cleaned_already),
            cleaning_sentence(*steps),
            *averaged,
            *super().methods_details(),
        ]

    def _timed(self, subject: Subject, shapes: Shapes, channels: list[str] | None) -> Subject:
        self._check_companions(subject)
        files, timing = [run[0] for run in subject.runs], subject.timing
        sizes = (shapes.get(file) or peek(file, timing.left_to_trim) for file in files)
        lengths, widths = zip(*sizes, strict=True)
        if None in lengths and timing.runs:
            stored = [length - sum(timing.pretrimmed) for length in timing.runs]
            lengths = tuple(stored) if len(files) > 1 else (sum(stored),)
        timeline = None if None in lengths else timing.timeline(lengths, files)
        if channels and not subject.hemispheres and widths[0] not in (None, len(channels)):
            raise InputError(
                f"dataset.channels names {len(channels)} channels, but {files[0]} has {widths[0]} "
                "columns. Give one name per column, and check that the matrix is not transposed."
            )
        n_values = timeline.n_samples * widths[0] if timeline and widths[0] else subject.n_values
        return replace(subject, timeline=timeline, n_values=n_values)

    def _check_companions(self, subject: Subject) -> None:
        keys, first = subject.companions.keys(), subject.runs[0][0]
        if self.mask and self.labels:
            raise InputError(
                "dataset.labels: the channels are parcels or voxels. Remove it or mask."
            )
        if is_format(first, CIFTI):
            self._check_cifti(subject)
        if is_format(first, GIFTI) and (placed := keys & {"mask", "labels"}):
            raise InputError(f"dataset.{min(placed)} needs a volume, but {first} is a surface.")
        if "mesh" in keys and keys & {"mask", "labels"}:
            raise InputError("dataset.mesh: the channels lie in a volume. Remove the key.")
        if self.confounds and "confounds_file" not in keys:
            raise InputError(
                f"dataset.confounds: {first} has no table of them. Set confounds_file."
            )
        if self.confounds_file and self.confounds is None:
            raise InputError(
                "dataset.confounds is missing. List columns of confounds_file, or all."
            )

    def _check_cifti(self, subject: Subject) -> None:
        first = subject.runs[0][0]
        if subject.hemispheres:
            raise InputError(f"dataset.recordings: {first} is CIFTI, which takes no {{hemi}}.")
        for name in ("mask", "labels", "mesh", "smoothing"):
            if getattr(self, name):
                raise InputError(
                    f"dataset.{name} does not apply to CIFTI, such as {first}. Remove the key. "
                    "wb_command can smooth or parcellate the files beforehand."
                )


def folder_key(default: str | None = REQUIRED) -> Any:
    return key(
        default,
        "The folder that holds the data set: fMRIPrep's output, or a local copy of a preset.",
    )


def listed_channels(channels: str | list[str] | None) -> list[str] | None:
    if isinstance(channels, str):
        lines = read_lines(Path(existing_file("channels", channels)))
        channels = [line.strip() for line in lines if line.strip()]
    if "all" in (channels or []):
        raise InputError("dataset.channels: the region all is every channel. Use another name.")
    return channels
