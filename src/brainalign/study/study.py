"""A checked config, and the tasks that its analyses have asked for so far."""

import os
import re
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet
from brainalign.core.files import File, Label
from brainalign.core.keys import Schema, built
from brainalign.core.validation import validated
from brainalign.datasets.registry import DATASET_KINDS
from brainalign.io.public import PublicData
from brainalign.models.layers import LayerRequest
from brainalign.models.model import Model
from brainalign.models.networks.architecture import read_architecture
from brainalign.models.registry import MODEL_KINDS
from brainalign.models.remote import HubModel
from brainalign.study.families import with_members
from brainalign.study.feature_sets import usual_set
from brainalign.study.settings import Config, for_modality
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tuned_models import with_adapters
from brainalign.study.wordless import describe

_Settings = TypeVar("_Settings")
_MOST_TRIALS = 10  # in a window by default, the trial itself included
JOBS = "brainalign.study.jobs"


def output_folder(given: str) -> str:
    """pathlib drops a leading `./`, and the rules' paths must be spelt as the tasks' are."""
    folder = os.path.normpath(os.path.expanduser(given))
    return os.getcwd() if folder == os.curdir else folder


class Study:
    def __init__(self, given: Mapping[str, Any], schema: Schema) -> None:
        """schema: that of `Config`, with the keys of the analyses."""
        self.values: dict[str, Any] = validated(given, schema)
        output = output_folder(self.values["output"])
        if re.search("[{}]", output) or os.path.isfile(output):
            raise InputError(f"output: {output} cannot be used. Name a folder, without braces.")
        self.output, self.cache = Path(output), Path(output, "cache")
        self.notebook = Label(self.cache / "models/_notes")  # as in `Machine`
        self.kind, self.dataset = "", None
        if self.values["dataset"] is not None:
            self.kind, settings = DATASET_KINDS.parse(self.values["dataset"], "dataset")
            self.values = validated(for_modality(given, settings.used_modality()), schema)
            self.dataset = describe(settings, f"{output}/dataset", self.values["models"])
        self.config = self.settings(Config)
        columns = cache(self.dataset.word_columns) if self.dataset else tuple
        members, self.families = with_members(self.config.models)
        declared = {name: self.model(name, keys, columns) for name, keys in members.items()}
        self.models = with_adapters(declared, self.output)
        for name in (name for name, model in self.models.items() if model.tuning):
            if not self.dataset:
                raise InputError(f"dataset is missing. models.{name} is tuned on its recordings.")
        self.tasks: list[Task] = []
        self.makers: dict[str, Task] = {}  # by each path that one writes
        self.checks: list[Path] = []  # what reads the inputs without running a network or a fit
        self.report_parts: list[Call] = []  # Each gets the report's `Page`.
        self.used_models: dict[str, Model] = {}
        self.credits: dict[str, str] = {}  # for each public data set that it uses

    def model(
        self, name: str, given: Mapping[str, Any], columns: Callable[[], Collection[str]] = tuple
    ) -> Model:
        """With the defaults that follow from the data set."""
        first = self.dataset and next(iter(self.dataset.subjects.values()))
        if not (self.dataset and first and first.timing.texts):
            return Model.of(name, given, columns)
        if given.get("rows") == "samples":  # In a table a sample is a word.
            given = {**given, "rows": "words"}
        kind, settings = MODEL_KINDS.parse(given, f"models.{name}")
        if self.dataset.modality.has_trials and "phrases" not in settings.without:
            given = {**given, "phrases": True}
            if kind != "imported" and "contexts" not in settings.without:
                context = (
                    min(max(first.timing.texts), _MOST_TRIALS) if settings.reads_phrases else 1
                )
                given = {"contexts": [context], **given}
        return Model.of(name, given, columns)

    def settings(self, kind: type[_Settings]) -> _Settings:
        """The keys that a class declares at the config's top."""
        return built(kind, self.values)

    def add(self, task: Task) -> Path:
        """Returns its first output. A task for the same output is added only once."""
        if not self.makes(first := task.outputs[0]):
            self.tasks.append(task)
            self.makers |= dict.fromkeys(map(str, task.outputs), task)
        return first

    def makes(self, path: Path) -> bool:
        """Whether a task so far writes it."""
        return str(path) in self.makers

    def displayed_sets(self) -> list[FeatureSet]:
        """Each model's in the figures. A setting that it lacks is refused where they are drawn."""
        found, figure_keys = [], self.config.figures
        for name, model in self.models.items():
            features = usual_set(model)
            layer, context = (
                k.get(name) if isinstance(k, Mapping) else k
                for k in (figure_keys.layer, figure_keys.context)
            )
            if layer in (model.scored_layers or []) or (layer and model.scored_layers is None):
                features = features._replace(layer=layer)
            found.append(
                features._replace(context=context) if context in model.contexts else features
            )
        return found

    def table(self, name: str, suffix: str = "tsv") -> Path:
        return self.output / f"tables/{name}.{suffix}"

    def figure(
        self, name: str, work: Call, memory_mb: float = 500, is_on_request: bool = False
    ) -> list[Path]:
        """The function gets `files`, as they are returned: the two images and the table."""
        files = [self.output / f"figures/{name}.{suffix}" for suffix in ("png", "pdf", "tsv")]
        needs = Needs(memory_mb, seconds=3)
        work = call("brainalign.report.canvas:styled", work=work, units=self._context_units)
        writes = {"files": files}
        self.add(Task("figure", work, writes, name, needs=needs, is_on_request=is_on_request))
        return files

    def in_own_units(self, work: Call) -> Call:
        """For work that names feature sets in words."""
        return call("brainalign.report.wording:in_units", work=work, units=self._context_units)

    @property
    def _context_units(self) -> dict[str, str]:
        """Of the models whose contexts are no words."""
        units = {name: model.settings.context_unit() for name, model in self.models.items()}
        return {name: unit for name, unit in units.items() if unit != "word"}

    def description(self, model: Model) -> Path | None:
        """The architecture and commit of a model of Hugging Face. Other kinds need none."""
        self.used_models.setdefault(model.origin, self.models.get(model.origin, model))
        if not isinstance(model.settings, HubModel):
            return None
        name, origin = model.origin, model.settings.origin()
        work = call(
            f"{JOBS}.describe:describe_model",
            model=name,
            origin=origin,
            kind=self.used_models[name].kind,
        )
        writes = {"description": self.cache / f"models/{name}/description.json"}
        return self.add(
            Task("describe_model", work, writes, name, name, "torch", builds_on_outputs=True)
        )

    def selection(self, model: Model, use: str, request: LayerRequest) -> Path:
        """The layers for one use, such as `learned`, once the model's depth is known."""
        path = self.cache / f"models/{model.name}/{use}-layers.json"
        if not self.makes(path):
            folder = model.settings.folder if isinstance(model.settings, HubModel) else None
            request.resolve(read_architecture(Path(folder, "config.json")) if folder else None)
            description = self.description(model)
            work = call(f"{JOBS}.describe:select_layers", request=request, description=description)
            self.add(
                Task("select_layers", work, {"selection": path}, f"{model.name}/{use}", model.name)
            )
            self.checks.append(path)
        return path

    def download(
        self, folder: str, checksums: Mapping[str, str], url: str, folder_key: str
    ) -> list[File]:
        """folder: within the output. checksums: by each file's path there, and under the URL.

        folder_key: the key that takes a local copy.
        """
        paths = {name: self.output / folder / name for name in checksums}
        if new := [name for name, path in paths.items() if not self.makes(path)]:
            work = call(
                f"{JOBS}.download:download",
                url=Label(url),
                checksums={name: checksums[name] for name in new},
                folder_key=folder_key,
            )
            writes, name = {"files": [paths[name] for name in new]}, f"{folder}/{new[0]}"
            needs = Needs(seconds=0.5 * len(new))
            self.add(
                Task("download", work, writes, name, name, needs=needs, builds_on_outputs=True)
            )
        return list(map(File, paths.values()))

    def download_public(
        self, data: PublicData, names: Iterable[str], folder_key: str, url: str | None = None
    ) -> list[File]:
        """Some of the set's files, for which the report then credits it."""
        self.credits[data.name] = data.credit
        checksums = {name: data.checksums[name] for name in names}
        return self.download(data.name, checksums, url or data.url, folder_key)
