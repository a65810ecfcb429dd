"""A checked config, and the tasks that its analyses have asked for so far."""

import os
import re
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from brainalign.core.errors import InputError
from brainalign.core.feature_set import FeatureSet
from brainalign.core.files import Label
from brainalign.core.keys import Schema, built
from brainalign.core.validation import validated
from brainalign.datasets.registry import DATASET_KINDS
from brainalign.datasets.responses import ResponseTable
from brainalign.models.layers import LayerRequest
from brainalign.models.model import Model
from brainalign.models.networks.architecture import read_architecture
from brainalign.models.remote import HubModel
from brainalign.study.feature_sets import usual_set
from brainalign.study.settings import Config, for_modality
from brainalign.study.task import Call, Needs, Task, call
from brainalign.study.tuned_models import with_adapters
from brainalign.study.wordless import describe

_Settings = TypeVar("_Settings")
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
        declared = {
            name: Model.of(name, self._by_word(keys), columns)
            for name, keys in self.config.models.items()
        }
        self.models = with_adapters(declared, self.output)
        for name in (name for name, model in self.models.items() if model.tuning):
            if not self.dataset:
                raise InputError(f"dataset is missing. models.{name} is tuned on its recordings.")
        self.tasks: list[Task] = []
        self.makers: dict[str, Task] = {}  # by each path that one writes
        self.checks: list[Path] = []  # what reads the inputs without running a network or a fit
        self.report_parts: list[Call] = []  # Each gets the report's `Page`.
        self.used_models: dict[str, Model] = {}

    def _by_word(self, model: Mapping[str, Any]) -> Mapping[str, Any]:
        """In a table of responses a sample is a word, so imported rows follow their words."""
        is_table = self.dataset and isinstance(self.dataset.settings, ResponseTable)
        return {**model, "rows": "words"} if is_table and model.get("rows") == "samples" else model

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

    def download(self, file: str, url: str, name: str, sha256: str, folder_key: str) -> None:
        """name: the file's path under the URL. folder_key: the key that takes a local copy."""
        work = call(
            f"{JOBS}.download:download",
            url=Label(url),
            name=name,
            sha256=sha256,
            folder_key=folder_key,
        )
        self.add(Task("download", work, {"file": Path(file)}, name, name, builds_on_outputs=True))
