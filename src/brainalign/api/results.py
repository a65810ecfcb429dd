"""Reading a folder that the workflow wrote."""

import logging
import os
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import nibabel as nib
import pandas as pd

from brainalign.core.errors import InputError
from brainalign.encoding.scores import Scores
from brainalign.io.npz import load_arrays
from brainalign.io.tsv import read_tsv

# Beside the names that the workflow itself reads back.
_TEXT = (
    *("word", "file", "files", "shapes", "space", "first", "second", "controls"),
    *("commonest_unknown", "good", "bad", "subject_noun", "items"),
)
_NUMBERS_OR_WORDS = ("layer", "layer_b", "context", "context_b")

_ANALYSIS = r"(?P<subject>[^/]+)/(?P<model>[^/]+)/(?P<attention>\w+)/context-(?P<context>\w+)"
_GROUP = r"group/(?P<model>[^/]+)/(?P<attention>[a-z]+)_context-(?P<context>\w+)"
_LAYER = r"/layer-(?P<layer>\d+)"
_IMAGE = r"_(?P<measure>[a-z]+)(_hemi-(?P<hemisphere>\w+))?\.(nii\.gz|func\.gii|[dp]scalar\.nii)"

_Labels = Mapping[str, str | None]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Results:
    """A results folder, from `open_results`. Each call reads the files as they are then."""

    folder: Path

    @property
    def tables(self) -> list[str]:
        """The names that `table` takes."""
        return sorted(path.stem for path in (self.folder / "tables").glob("[!.]*.tsv"))

    def table(self, name: str) -> pd.DataFrame:
        """Read one of `tables/`, such as `scores` or `group`.

        Names and words are text, even `01` and `NA`. Layers and contexts are integers, beside any
        that are `full` or `best`.
        """
        if name not in self.tables:
            raise InputError(f"{self.folder} has no table {name!r}. It has {self.tables}.")
        path = self.folder / "tables" / f"{name}.tsv"
        self._warn_if_outdated(path)
        table = read_tsv(path, _TEXT)
        for column in table.columns.intersection(_NUMBERS_OR_WORDS):
            table[column] = pd.Series(map(_as_number, table[column]), table.index)
        return table

    def map(
        self,
        measure: Literal["accuracy", "r", "fdr"],
        *,
        subject: str | None,
        model: str,
        layer: int,
        context: int | Literal["full"],
        attention: Literal["learned", "uniform"] = "learned",
        hemisphere: str | None = None,
    ) -> nib.Nifti1Image | nib.GiftiImage | nib.Cifti2Image:
        """Read a volume, CIFTI, or a surface's `hemisphere`. The `subject` None is the group.

        `fdr` is the accuracy where it is significant, and 0 elsewhere.
        """
        patterns = [start + _LAYER + _IMAGE for start in (_ANALYSIS, _GROUP)]
        wanted = {"subject": subject, "model": model, "attention": attention, "context": context}
        path = _find(
            self.folder / "maps",
            patterns,
            **wanted,
            layer=layer,
            measure=measure,
            hemisphere=hemisphere,
        )
        self._warn_if_outdated(path)
        if path.name.endswith("scalar.nii"):
            return nib.Cifti2Image.from_filename(path)
        kind = nib.GiftiImage if path.suffix == ".gii" else nib.Nifti1Image
        return kind.from_filename(path)

    def scores(
        self,
        *,
        subject: str,
        model: str,
        layer: int,
        context: int | Literal["full"],
        attention: Literal["learned", "uniform"] = "learned",
    ) -> Scores:
        """A subject's scores for each channel, whether or not the channels have places."""
        wanted = {"subject": subject, "model": model, "attention": attention, "context": context}
        patterns = [_ANALYSIS + _LAYER + r"\.npz"]
        stored = load_arrays(_find(self.folder / "cache/scores", patterns, **wanted, layer=layer))
        folds = tuple(stored["folds"].tolist())
        return Scores(
            stored["accuracy"], stored["r"], folds, stored["fold_accuracy"], stored["fold_r"]
        )

    def _warn_if_outdated(self, path: Path) -> None:
        """An unfinished run has no index, and nor has a folder of the first release."""
        index, name = self.folder / "index.tsv", path.relative_to(self.folder).as_posix()
        if index.is_file() and name not in read_tsv(index, ["file"])["file"].tolist():
            log.warning("%s belongs to an earlier config, since %s does not list it.", path, index)


def open_results(folder: str | os.PathLike[str] = "results") -> Results:
    """Open the folder that a config names as its `output`."""
    path = Path(folder).expanduser().absolute()
    if not any((path / part).is_dir() for part in ("tables", "maps", "cache/scores")):
        beside = path if path.is_dir() else path.parent
        found = sorted(str(tables.parent) for tables in beside.glob("*/tables"))
        remedy = " or ".join(found) or "the folder that your config names as its output"
        raise InputError(f"{path} holds no results. Give {remedy}.")
    return Results(path)


def _as_number(cell: object) -> object:
    is_whole = isinstance(cell, str) and re.fullmatch(r"\d+(\.0)?", cell)
    return int(float(str(cell))) if is_whole else cell


def _find(folder: Path, patterns: Sequence[str], **wanted: object) -> Path:
    """Narrow the files down label by label, so that an error can name the one that fails."""
    files, matched = dict(_labelled_files(folder, patterns)), ""
    if not files:
        raise InputError(
            f"{folder} is empty or absent. The workflow may not have finished, and it writes maps "
            "only where the channels have places."
        )
    for key, value in wanted.items():
        label = None if value is None else str(value)
        if not (matching := {path: has for path, has in files.items() if has.get(key) == label}):
            labels = {has.get(key) for has in files.values()}
            choices = sorted((_shown(key, each) for each in labels), key=_natural_order)
            raise InputError(
                f"{folder} has no {key} {value!r}{matched}. It has {', '.join(choices)}."
            )
        files, matched = matching, f"{matched}{',' if matched else ' for'} {key} {value}"
    if len(files) > 1:
        raise InputError(f"{' and '.join(map(str, files))} both match. Delete the outdated one.")
    return next(iter(files))


def _labelled_files(folder: Path, patterns: Sequence[str]) -> Iterator[tuple[Path, _Labels]]:
    for depth in ("*/*/*/layer-*", "*/*/*/*/layer-*"):
        for path in folder.glob(depth):
            name = path.relative_to(folder).as_posix()
            for match in filter(None, (re.fullmatch(pattern, name) for pattern in patterns)):
                yield path, match.groupdict()


def _shown(key: str, label: str | None) -> str:
    if key == "subject" and label is None:
        return "None (the group)"
    return repr(_as_number(label) if key in _NUMBERS_OR_WORDS else label)


def _natural_order(choice: str) -> tuple[float, str]:
    return int(choice) if choice.isdecimal() else float("inf"), choice
