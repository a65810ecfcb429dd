"""Reading times, eye movements or ERP amplitudes: a table with a response to each word."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

from brainalign.core.errors import InputError
from brainalign.core.files import File
from brainalign.core.keys import REQUIRED, Distinct, Filled, key, only
from brainalign.core.spelling import listed, suggestion
from brainalign.core.timing import Timing
from brainalign.datasets.dataset import Dataset, DatasetKind, Subject
from brainalign.datasets.modality import RESPONSES, ResponseReading
from brainalign.datasets.run_order import Run
from brainalign.io.patterns import existing_file
from brainalign.io.responses import ResponseColumns, read_responses
from brainalign.io.words import READ_ALREADY


class Outline(NamedTuple):
    """What planning must know of a table."""

    texts: Mapping[str, int]  # the number of words in each
    readers: Sequence[str]
    columns: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class ResponseTable(DatasetKind, ResponseColumns):
    heading = "A table of responses"
    modality = RESPONSES
    methods = "word-by-word responses"

    table: Filled = key(
        REQUIRED,
        "A TSV or CSV file with a row for each word, or for each reader and word.",
        more="See [Reading times](reading.md).",
    )
    zeros: Literal["auto", "skipped", "values"] | Distinct[Filled] = key(
        "auto",
        "Whether a response of 0 marks a `skipped` word or is one of the `values`, or a list of "
        "the columns in which it is a skip. `auto` takes it for a skip among milliseconds.",
    )

    def describe(self, folder: str) -> Dataset:
        if "all" in self.responses:
            raise InputError(
                "dataset.responses: the region all is every response. Rename that one."
            )
        for name in self.zeros if isinstance(self.zeros, list) else []:
            if name not in self.responses:
                hint = suggestion(name, self.responses)
                raise InputError(f"dataset.zeros: {name} is none of dataset.responses. {hint}")
        found = self.outline()
        chosen = self.subjects or []
        for name in chosen:
            if name not in found.readers:
                raise InputError(
                    f"dataset.subjects: {self.table} has no reader {name}. "
                    + suggestion(name, found.readers)
                )
        timing = Timing(1, texts=list(found.texts.values()))
        timeline = timing.timeline_of_words([sum(timing.texts)], [self.table])
        subjects = {
            name: Subject(
                [[File(f"{folder}/responses/{name}.npy")]],
                [File(f"{folder}/words{READ_ALREADY}")],
                timing,
                timeline,
                n_values=timeline.n_samples * len(self.responses),
                named_runs=[Run({"run": text}, {}) for text in found.texts],
            )
            for name in chosen or found.readers
        }
        reading, columns = ResponseReading(self.responses), list(found.columns)
        return Dataset(
            self, subjects, reading, recordings=self.table, channels=self.responses, columns=columns
        )

    def outline(self) -> Outline:
        table = Path(existing_file("table", self.table))
        found = read_responses(table, only(ResponseColumns, self))
        return Outline(found.texts, list(found.values), list(found.columns))

    def methods_details(self) -> list[str]:
        return [
            f"The responses were {listed(self.responses)}. Each was z-scored over all texts.",
            "A word without a response was left out for that response, but served as context.",
        ]
