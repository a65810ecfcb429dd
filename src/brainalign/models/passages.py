"""Keeping what a slow model has embedded, passage by passage.

A passage is a stretch of words that context does not leave: a story, or one of its runs. Its rows
lie either in the study's folder of embeddings, or in a spare folder of the same form. So nothing is
stored twice, a killed job resumes, and a story that has left the study can return.
"""

import hashlib
import json
import logging
import shutil
import uuid
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

import numpy as np

from brainalign.core.timeline import run_ranges
from brainalign.io.npz import EMBEDDED_TEXT, layer_file, load_arrays, save_arrays
from brainalign.io.provenance import PROVENANCE, write_provenance
from brainalign.models.embedding import embed_text, embed_together
from brainalign.models.kind import Machine, ModelKind
from brainalign.models.remote import MOST_WORDS_AT_ONCE
from brainalign.models.text import Embedded, Text

NOTES = "notes.npz"

Layers = list[int] | None  # those to keep; None is all

log = logging.getLogger(__name__)


class Store(NamedTuple):
    """Where one model's passages are kept at one attention and context."""

    model: ModelKind
    spares: Path
    stamp: str  # of the model, the context and the code
    layers: Layers = None


@dataclass(frozen=True)
class _Folder:
    path: Path
    stamp: str
    passages: list[tuple[str, int]]  # each one's hash and number of words
    files: list[str]
    layers: Layers = None

    @classmethod
    def read(cls, path: Path, stamp: str, layers: Layers) -> "_Folder | None":
        """None unless it is whole, and has this stamp and these layers."""
        try:
            index = json.loads((path / EMBEDDED_TEXT).read_text())
            if index["stamp"] != stamp or not (path / PROVENANCE).read_text():
                return None
            held = index["layers"]
            if held is not None and (layers is None or not set(layers) <= set(held)):
                return None
            if index["checksums"] != _checksums(path, index["files"]):
                return None
            for name in index["files"]:
                with zipfile.ZipFile(path / name) as archive:
                    if archive.testzip():
                        return None
            passages = [(name, n) for name, n in index["passages"]]
            return cls(path, stamp, passages, index["files"], held)
        except (OSError, EOFError, ValueError, KeyError, zipfile.BadZipFile):
            return None

    def close(self, stories: Mapping[str, int]) -> "_Folder":
        """Written last, so that it vouches for the other files."""
        index = {"stories": stories, "passages": self.passages, "files": self.files}
        checksums = _checksums(self.path, self.files)
        made = {"stamp": self.stamp, "layers": self.layers, "checksums": checksums}
        (self.path / EMBEDDED_TEXT).write_text(json.dumps(index | made) + "\n")
        return self

    def rows(self) -> dict[str, slice]:
        ranges = run_ranges([length for _, length in self.passages])
        return {
            passage[0]: slice(r.start, r.stop)
            for passage, r in zip(self.passages, ranges, strict=True)
        }


def write_embeddings(
    folder: Path, model: ModelKind, text: Text, machine: Machine, layers: Layers = None
) -> None:
    """All of the text anew."""
    shutil.rmtree(folder, ignore_errors=True)
    files = _save(folder, embed_text(model, text, machine), machine, layers)
    _Folder(folder, "", [], files, layers).close(text.stories)


def update_embeddings(
    folder: Path, store: Store, text: Text, machine: Machine, companions: Sequence[Store] = ()
) -> None:
    """Embed only the passages that neither `folder` nor a spare one holds.

    companions: those that the same pass serves. They get its new passages as spares.
    """
    model, spares, stamp, layers = store
    parts = [
        (_hash(cut := _excerpt(text, [part], model)), part, len(cut.words)) for part in text.parts()
    ]
    wanted = [(name, length) for name, _, length in parts]
    held = _Folder.read(folder, stamp, layers)
    if held and held.passages == wanted:
        held.close(text.stories)
        return
    spares.mkdir(parents=True, exist_ok=True)
    sources = []
    for path in list(spares.glob("[0-9a-f]" * 32)):  # Anything else is a user's.
        if spare := _Folder.read(path, stamp, layers):
            sources.append(spare)
        else:
            shutil.rmtree(path, ignore_errors=True)
    if held:
        sources.append(replace(held, path=folder.rename(spares / uuid.uuid4().hex)))
    shutil.rmtree(folder, ignore_errors=True)

    known = {name for source in sources for name, _ in source.passages}
    new = {name: part for name, part, _ in parts if name not in known}
    log.info("%d of %d words are new", sum(map(len, new.values())), len(text.words))
    for names in _portions(new):
        excerpt = _excerpt(text, [new[name] for name in names], model)
        passages = [(name, len(new[name])) for name in names]
        sources.append(_new_spares([store, *companions], excerpt, passages, machine)[0])

    folder.parent.mkdir(parents=True, exist_ok=True)
    if whole := next((source for source in sources if source.passages == wanted), None):
        sources.remove(whole)
        replace(whole, path=whole.path.rename(folder)).close(text.stories)
    else:
        _gather(folder, wanted, sources).close(text.stories)
    for source in sources:
        rest = [passage for passage in source.passages if passage not in wanted]
        if rest != source.passages:
            if rest:
                _gather(spares / uuid.uuid4().hex, rest, [source]).close({})
            shutil.rmtree(source.path)


def _checksums(folder: Path, files: Sequence[str]) -> list[int]:
    """Those that the archives hold, by which one is told from another valid one."""
    found = []
    for name in files:
        with zipfile.ZipFile(folder / name) as archive:
            found += [member.CRC for member in archive.infolist()]
    return found


def _new_spares(
    stores: Sequence[Store], text: Text, passages: list[tuple[str, int]], machine: Machine
) -> list[_Folder]:
    made, models = [], [store.model for store in stores]
    if all(store.layers for store in stores):
        machine = replace(machine, deepest_layer=max(max(store.layers or []) for store in stores))
    for target, embedded in zip(stores, embed_together(models, text, machine), strict=True):
        path = target.spares / uuid.uuid4().hex
        files = _save(path, embedded, machine, target.layers)
        made.append(_Folder(path, target.stamp, passages, files, target.layers).close({}))
    return made


def _save(folder: Path, embedded: Embedded, machine: Machine, layers: Layers) -> list[str]:
    folder.mkdir(parents=True, exist_ok=True)
    for layer, vectors in embedded.layers.items():
        if layers is None or layer in layers:
            save_arrays(
                layer_file(folder, layer),
                vectors=vectors,
                is_summed=embedded.is_summed,
                places=embedded.places if layer else None,
            )
    if embedded.notes:
        save_arrays(folder / NOTES, **embedded.notes)
    write_provenance(folder, machine.device)
    return sorted(path.name for path in folder.glob("*.npz"))


def _gather(folder: Path, passages: list[tuple[str, int]], sources: Sequence[_Folder]) -> _Folder:
    """One layer at a time, of those that all the sources have."""
    places = {name: (source, rows) for source in sources for name, rows in source.rows().items()}
    used = [places[name] for name, _ in passages]
    paths, latest = {source.path for source, _ in used}, used[-1][0]
    files = sorted(set.intersection(*(set(source.files) for source, _ in used)))
    subsets = [set(source.layers) for source, _ in used if source.layers is not None]
    for file in files:
        stored = {path: load_arrays(path / file) for path in paths}
        arrays = stored[latest.path].copy()
        for name in arrays.keys() - {"is_summed"}:
            arrays[name] = np.concatenate(
                [stored[folder.path][name][rows] for folder, rows in used]
            )
        save_arrays(folder / file, **arrays)
    shutil.copy(latest.path / PROVENANCE, folder)
    layers = sorted(set.intersection(*subsets)) if subsets else None
    return _Folder(folder, latest.stamp, passages, files, layers)


def _portions(passages: Mapping[str, range]) -> Iterator[list[str]]:
    """So that memory does not grow with the number of stories."""
    names: list[str] = []
    for name, part in passages.items():
        if names and sum(len(passages[name]) for name in names) + len(part) > MOST_WORDS_AT_ONCE:
            yield names
            names = []
        names.append(name)
    if names:
        yield names


def _excerpt(text: Text, parts: Sequence[range], model: ModelKind) -> Text:
    def cut(cells: Sequence[str]) -> list[str]:
        return [cell for part in parts for cell in cells[part.start : part.stop]]

    columns = {
        name: cut(text.columns[name]) for name in model.read_columns() if name in text.columns
    }
    restarts = list(accumulate(map(len, parts[:-1])))
    return Text(cut(text.words), text.context, restarts, columns)


def _hash(passage: Text) -> str:
    return hashlib.sha256(json.dumps([passage.words, passage.columns]).encode()).hexdigest()[:32]
