"""One response to each sentence or other trial: in a table, or as matrices or images of betas."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import REQUIRED, Filled, key, only
from brainalign.core.spelling import listed, suggestion
from brainalign.core.timing import Timing
from brainalign.datasets.dataset import Dataset, DatasetKind, Subject
from brainalign.datasets.files import ChannelKeys, listed_channels
from brainalign.datasets.modality import TRIALS, TrialReading
from brainalign.datasets.run_order import Run
from brainalign.io.disk import size_on_disk
from brainalign.io.patterns import existing_file, fill, find, placeholders
from brainalign.io.responses import EVERYONE
from brainalign.io.trials import TrialColumns, TrialTable, read_trials
from brainalign.io.words import READ_ALREADY

_COMPANIONS = ("mask", "labels", "mesh", "neighbourhoods")


@dataclass(frozen=True, kw_only=True)
class Trials(DatasetKind, TrialColumns, ChannelKeys):
    heading = "A table of trials"
    modality = TRIALS
    methods = "responses to single trials"

    table: Filled = key(
        REQUIRED,
        "A TSV or CSV file with a row for each trial. It may hold `{subject}`.",
        more="See [Sentences and other trials](trials.md).",
    )
    recordings: str | None = key(
        None,
        "In place of `responses`: each `{subject}`'s matrix or image, with a sample for each of "
        "that subject's rows. It may hold `{hemi}`.",
    )
    variable: str | None = key(
        None,
        "The array to read from a .mat, .npz or HDF5 file that holds several.",
        unset="the only matrix, or `data`",
    )
    tables: Mapping[str, File] = field(default_factory=dict)  # found: by subject, or one for all
    has_repeats: bool = False  # found

    def describe(self, folder: str) -> Dataset:
        if bool(self.responses) == bool(self.recordings):
            raise InputError(
                "dataset: give either responses, which are columns of the table, or recordings."
            )
        for name in (*_COMPANIONS, "channels", "variable") if self.responses else ():
            if getattr(self, name):
                raise InputError(f"dataset.{name} is for recordings, not responses. Remove it.")
        if "all" in (self.responses or []):
            raise InputError(
                "dataset.responses: the region all is every response. Rename that one."
            )
        if "subject" not in placeholders(self.table):
            tables = {EVERYONE: existing_file("table", self.table)}
        else:
            tables = {name: File(paths[""]) for name, paths in self._found("table").items()}
        return self.with_table(read_trials(tables, only(TrialColumns, self)), tables, folder)

    def with_table(self, found: TrialTable, tables: Mapping[str, File], folder: str) -> Dataset:
        scans = self._found("recordings") if self.recordings else {}
        known = scans or found.rows
        for name in self.subjects or known:
            if name not in known or not {name, EVERYONE} & found.rows.keys():
                lacking, others = (self.table, found.rows) if name in known else ("the data", known)
                raise InputError(
                    f"dataset.subjects: {name} is not in {lacking}. {suggestion(name, others)}"
                )
        timing = Timing(1, texts=found.groups)
        timeline = timing.timeline_of_words([len(found.sentences)], [self.table])
        runs, subjects = [Run({"run": name}, {}) for name in found.runs], {}
        for name in self.subjects or known:
            rows, hemispheres = File(f"{folder}/trials/{name}.npy"), sorted(scans.get(name, []))
            files = [existing_file("recordings", scans[name][half]) for half in hemispheres]
            subjects[name] = Subject(
                [files or [rows]],
                [File(f"{folder}/words{READ_ALREADY}")],
                timing,
                timeline,
                {"trials": [rows], **self._companions(name, hemispheres)},
                list(filter(None, hemispheres)),
                n_values=sum(map(size_on_disk, files)) / 4
                + timeline.n_samples * len(self.responses or []),
                named_runs=runs,
            )
        return Dataset(
            replace(self, tables=tables, has_repeats=found.has_repeats),
            subjects,
            TrialReading(self.responses or [], self.variable, self.mask_order),
            recordings=self.table,
            channels=self.responses or listed_channels(self.channels),
            space=self.space,
            has_repeats=found.has_repeats,
            columns=list(found.columns),
        )

    def methods_details(self) -> list[str]:
        return [
            *[f"The responses were {listed(self.responses or [])}."] * bool(self.responses),
            *["The repeats of a trial were averaged."] * self.has_repeats,
            "Each channel was z-scored over all trials.",
        ]

    def _found(self, name: str) -> dict[str, dict[str, str]]:
        """The files of this key, by subject and hemisphere."""
        pattern, found = getattr(self, name), defaultdict[str, dict[str, str]](dict)
        allowed = {"subject", "hemi"} if name == "recordings" else {"subject"}
        if "subject" not in placeholders(pattern) or placeholders(pattern) - allowed:
            raise InputError(
                f"dataset.{name}: write {{subject}} where the subject's name stands in {pattern}, "
                "and give all of a subject's trials in one file."
            )
        others = [getattr(self, other) for other in _COMPANIONS if getattr(self, other)]
        for path, values in find(name, pattern, {"subject": self.subjects}, (), others).items():
            if values["subject"] in (self.subjects or [values["subject"]]):
                found[values["subject"]][values.get("hemi", "")] = path
        return dict(found)

    def _companions(self, subject: str, hemispheres: list[str]) -> dict[str, list[File]]:
        if self.labels and self.mask:
            raise InputError(
                "dataset.labels: the channels are parcels or voxels. Remove it or mask."
            )
        found = {}
        for name in filter(lambda name: getattr(self, name), _COMPANIONS):
            paths = (
                fill(getattr(self, name), {"subject": subject, "hemi": h}) for h in hemispheres
            )
            found[name] = [existing_file(name, path) for path in dict.fromkeys(paths)]
        return found
