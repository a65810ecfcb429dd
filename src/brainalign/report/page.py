"""The report's one page. Each analysis adds its findings, tables, figures and methods."""

import base64
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import pandas as pd

from brainalign.core.feature_set import AND, BEST, FEATURES
from brainalign.core.regions import EVERY_CHANNEL
from brainalign.core.spelling import listed
from brainalign.report.tables import software_table
from brainalign.report.wording import features_text, layer_text

CHOSEN_ONLY = "It has only the layer and context that stand for each model in the figures."

Table = list[list[str]]  # The first row is the header.
Columns = Mapping[str, tuple[str, str]]  # each one's title and format

_MOST_ROWS = 3000  # A browser sorts so many within a second.
_MOST_IMAGE_BYTES = 5_000_000  # With the viewer and the tables, the page stays under 20 MB.
_MOST_FOLDED_IMAGES = 12


class Rank(IntEnum):
    """How soon a reader needs a finding."""

    BEST = 0
    CHOICE = 1
    OWN_QUESTION = 2  # one that the config asks, or that is the point of its kind of study
    CONTROL = 3
    COMPARISON = 4
    DESCRIPTION = 5


class Picture(NamedTuple):
    files: Sequence[Path]
    caption: str
    is_main: bool
    fold: str


class Part(NamedTuple):
    heading: str
    rows: Table
    note: str
    file: str
    omitted: str = ""  # a sentence on the file's rows that are not among these


@dataclass
class Page:
    folder: Path  # the study's output
    findings: list[str] = field(default_factory=list)  # all of them, which are folded away
    ranked: dict[object, tuple[Rank, str]] = field(default_factory=dict)  # those that open the page
    evidence: list[Part] = field(default_factory=list)
    knowledge: list[Part] = field(default_factory=list)  # tests of a network by itself
    figures: list[Picture] = field(default_factory=list)
    methods: dict[str, list[str]] = field(default_factory=dict)  # sentences, by paragraph
    references: set[str] = field(default_factory=set)
    software: list[tuple[str, str]] = field(default_factory=list)  # a stage and its provenance
    seeds: list[str] = field(default_factory=list)
    sections: dict[str, Any] = field(default_factory=dict)  # further values of the template
    # What the first analysis chooses to show, for the others to follow:
    q: float = 0.05
    n_subjects: int = 0  # who have the region `voxels`
    voxels: str = EVERY_CHANNEL
    chosen: pd.DataFrame = field(default_factory=pd.DataFrame)  # a feature set for each model
    layered: Collection[str] = ()  # the models that have a layer beyond 0

    @property
    def headlines(self) -> list[str]:
        return [text for _, text in sorted(self.ranked.values(), key=lambda item: item[0])]

    def headline(self, rank: Rank, sentence: str, about: object = None) -> None:
        """It gives the measure, its size and interval, and says whether a test backs it.

        about: its subject. A later sentence on the same one takes its place.
        """
        self.ranked[about or sentence] = rank, sentence

    def conclude(self, rank: Rank, sentence: str) -> None:
        """A finding that also opens the page."""
        self.findings.append(sentence)
        self.headline(rank, sentence)

    def state(self, sentence: str) -> None:
        """A finding that only describes the items at hand."""
        self.findings.append(sentence)
        self.headline(Rank.DESCRIPTION, f"{sentence.removesuffix('.')} (not tested).")

    def name_of(self, row: Any, suffix: str = "") -> str:
        """A feature set in a sentence. A model without layers goes by its name alone."""
        labels = {key: row[key + suffix] for key in FEATURES}
        if labels["model"] not in self.layered:
            return str(labels["model"])
        if AND in f"{labels['layer']}{labels['context']}":
            layers, contexts = (listed(str(labels[key]).split(AND)) for key in ("layer", "context"))
            text = layer_text(labels | {"layer": layers, "context": contexts})
            return f"the mean of {text.replace('layer', 'layers', AND in str(labels['layer']))}"
        return (
            f"the best layer of {labels['model']}"
            if labels["layer"] == BEST
            else layer_text(labels)
        )

    def describe(self, paragraph: str, *sentences: str, cites: Iterable[str] = ()) -> None:
        self.methods.setdefault(paragraph, []).extend(sentences)
        self.references.update(cites)

    def show_figure(
        self, files: Sequence[Path], caption: str, is_main: bool = False, fold: str = ""
    ) -> None:
        """files: as `Study.figure` gives them. fold: the heading that it is folded away under."""
        self.figures.append(Picture(files, caption, is_main, fold))

    def show_table(
        self,
        heading: str,
        rows: pd.DataFrame,
        columns: Columns,
        note: str,
        file: Path,
        is_main: bool = False,
        omitted: str = "",
    ) -> None:
        """Under "Does it hold?". Each row has a `name`. omitted: as in `Part`."""
        if len(rows) > _MOST_ROWS:
            omitted += f" Of {len(rows):,} rows, only the first {_MOST_ROWS:,} are here."
        body = [
            [
                row["name"],
                *("" if pd.isna(row[k]) else f.format(row[k]) for k, (_, f) in columns.items()),
            ]
            for row in rows[:_MOST_ROWS].to_dict("records")
        ]
        header = ["Features", *(title for title, _ in columns.values())]
        if body:
            part = Part(heading, [header, *body], note, self._named(file), omitted.strip())
            self.evidence.insert(0 if is_main else len(self.evidence), part)

    def show_by_region(
        self,
        heading: str,
        group: pd.DataFrame,
        columns: Columns,
        note: str,
        file: Path,
        omitted: str = "",
    ) -> None:
        """A feature set has all its regions, so that sorting finds its best, or the main one."""
        rows = group.assign(name=[features_text(row) for row in group.to_dict("records")])
        is_main = rows["region"] == self.voxels
        n_rows = is_main.sum() + rows[~is_main].groupby("name", sort=False).size().cumsum()
        if len(left_out := n_rows.index[1:][n_rows.iloc[1:] > _MOST_ROWS]):
            rows = rows[is_main | ~rows["name"].isin(left_out)]
            omitted += (
                f" For the last {len(left_out):,} of the {len(n_rows):,} feature sets, it has only "
                f"the region {self.voxels}."
            )
        columns = {"region": ("Region", "{}"), **columns}
        # A region that few subjects have may top the table by chance.
        if "n_subjects" in rows and rows["n_subjects"].nunique() > 1:
            columns["n_subjects"] = "Subjects", "{:.0f}"
        self.show_table(heading, rows, columns, note, file, omitted=omitted)

    def show_knowledge(self, heading: str, scores: pd.DataFrame, note: str, file: Path) -> None:
        """Under "What the networks know". The index names the rows."""
        rows = [[str(scores.index.name), *map(str, scores.columns)]]
        for name, *cells in scores.itertuples():
            rows.append([str(name), *("" if pd.isna(cell) else f"{cell:.3f}" for cell in cells)])
        self.knowledge.append(Part(heading, rows, note, self._named(file)))

    def main_rows(self, table: pd.DataFrame) -> list[dict[str, Any]]:
        """Those of the region that the findings are about."""
        return list(table[table["region"] == self.voxels].to_dict("records"))

    def other_regions(self, table: pd.DataFrame) -> str:
        """What a table of the main rows omits."""
        return f"It has only the region {self.voxels}." * (len(set(table["region"])) > 1)

    def rendered(self, template: Path, **more: Any) -> str:
        environment = jinja2.Environment(autoescape=True, trim_blocks=True)
        parts = vars(self) | self.sections | more
        parts |= {"headlines": self.headlines, "figures": list(self._pictures())}
        parts["methods"] = [" ".join(sentences) for sentences in self.methods.values()]
        parts["references"] = sorted(self.references)
        parts["software"] = software_table(self.software)
        return environment.from_string(template.read_text(encoding="utf-8")).render(**parts)

    def _pictures(self) -> Iterator[dict[str, str]]:
        """By importance. Those for which the page has no room are only linked."""
        n_bytes, n_folded = 0, Counter[str]()
        for picture in sorted(
            self.figures, key=lambda picture: (bool(picture.fold), not picture.is_main)
        ):
            n_folded[picture.fold] += bool(picture.fold)
            content = (
                picture.files[0].read_bytes()
                if n_folded[picture.fold] <= _MOST_FOLDED_IMAGES
                else b""
            )
            n_bytes += len(content)
            image = base64.b64encode(content).decode() if n_bytes <= _MOST_IMAGE_BYTES else ""
            links = {"pdf": self._named(picture.files[1]), "table": self._named(picture.files[2])}
            yield {"image": image, "caption": picture.caption, "fold": picture.fold, **links}

    def _named(self, file: Path) -> str:
        return file.relative_to(self.folder).as_posix()
