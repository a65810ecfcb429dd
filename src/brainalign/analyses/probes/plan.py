"""Each task's sentences, its probes on each network, their table, and the figure."""

import json
from dataclasses import asdict, replace
from pathlib import Path

from brainalign.analyses.probes.benchmarks import LAYOUTS
from brainalign.analyses.probes.examples import EXAMPLES_AT_ONCE, Examples
from brainalign.analyses.probes.settings import TASK_KEYS, Keys, Probes, ProbeTask
from brainalign.core.errors import InputError
from brainalign.core.feature_set import usual_context
from brainalign.core.files import Label
from brainalign.core.spelling import suggestion
from brainalign.io.patterns import existing_file
from brainalign.io.public import COLA, UD_EWT
from brainalign.models.model import Model
from brainalign.study.sizes import megabytes
from brainalign.study.study import Study
from brainalign.study.task import Needs, Task, call
from brainalign.study.tested import (
    architecture_of,
    memory_mb,
    plan_variants,
    seconds,
    tested_models,
)

_PACKAGE = "brainalign.analyses.probes"
_BYTES_PER_WORD = 8  # at least, in the stored examples
_PUBLIC = {  # The first file is trained on.
    "ud_ewt": ["en_ewt-ud-dev.conllu", "en_ewt-ud-test.conllu"],
    "cola": ["in_domain_train.tsv", "in_domain_dev.tsv", "out_of_domain_dev.tsv"],
}


def plan(study: Study) -> None:
    if not (settings := study.settings(Keys).probes):
        return
    models = tested_models("probes", settings.model, study.models)
    tasks = {
        name: _checked(study, f"probes.tasks.{name}", task) for name, task in settings.tasks.items()
    }
    settings = replace(settings, tasks=tasks)
    scores = {
        model.name: {name: _plan_scores(study, model, name, settings) for name in tasks}
        for model in models
    }
    work = call(f"{_PACKAGE}.present:write_table", scores=scores)
    table, figure = study.add(Task("probe_table", work, {"table": study.table("probes")})), None
    if study.dataset and any(task.kind != "swag" for task in tasks.values()):
        work = call(
            f"{_PACKAGE}.brain:draw",
            group=study.table("group"),
            table=table,
            contexts={model.name: str(usual_context(model.contexts)) for model in models},
            voxels=study.config.figures.voxels,
        )
        figure = study.figure("brain_and_probes", work)
    study.report_parts.append(
        call(
            f"{_PACKAGE}.present:present",
            table=table,
            scores=[path for of_task in scores.values() for path in of_task.values()],
            kinds={name: task.kind for name, task in tasks.items()},
            seed=settings.seed,
            figure=figure,
        )
    )


def _plan_examples(study: Study, name: str, settings: Probes) -> Path:
    task, path = settings.tasks[name], study.cache / f"probes/examples/{name}.json"
    if not study.makes(path):
        work = call(
            f"{_PACKAGE}.items:read_examples", name=Label(name), task=task, seed=settings.seed
        )
        needs = Needs(lambda _: 40 * megabytes(*(task.train or ()), *(task.test or ())))
        study.add(Task("probe_items", work, {"examples": path}, name, name, needs=needs))
        study.checks.append(path)
    return path


def _plan_scores(study: Study, model: Model, name: str, settings: Probes) -> Path:
    task, examples = settings.tasks[name], _plan_examples(study, name, settings)
    tested = plan_variants(study, "probes", model, settings)
    selection = study.selection(model, "learned", model.request("learned"))
    work = call(
        f"{_PACKAGE}.scoring:score_task",
        name=Label(name),
        examples=examples,
        kind=task.kind,
        task=task.task or "",
        seed=settings.seed,
        tested=tested,
        selection=selection,
    )

    def n_words() -> float:
        return megabytes(examples) * 1e6 / _BYTES_PER_WORD

    def vectors_mb() -> float:
        """Of the layers to probe, and of the copies that one probe makes."""
        facts = architecture_of(tested)
        n_layers = len(json.loads(selection.read_text())) if selection.exists() else 0
        n_rows = n_words()
        if task.task and examples.exists():
            # A sentence has one vector, but the words of some hundred are held at once.
            n_examples = sum(map(len, Examples.load(examples)))
            n_rows = 4 * n_examples + n_rows * min(1, EXAMPLES_AT_ONCE / n_examples)
        width = facts.n_outputs / ((facts.depth or 0) + 1)
        return 4 * n_rows * width * (n_layers + 5) / 1e6 * (task.kind != "swag")

    needs = Needs(
        lambda _: memory_mb(tested) + 40 * megabytes(examples) + vectors_mb(),
        60,
        lambda: seconds(tested, n_words() * (20 if task.kind == "swag" else 2)),
        True,
    )
    writes = {"scores": study.cache / f"probes/scores/{model.name}/{name}.npz"}
    return study.add(
        Task("probe_scores", work, writes, f"{model.name}/{name}", model.name, "torch", needs)
    )


def _checked(study: Study, section: str, task: ProbeTask) -> ProbeTask:
    """With lists of files under `train` and `test`."""
    of_treebank = task.kind in ("word_label", "structural")
    if not (task.train or task.test) and (of_treebank or str(task.task).lower() == "cola"):
        data = UD_EWT if of_treebank else COLA
        train, *test = study.download_public(data, _PUBLIC[data.name], f"{section}.train and test")
        task = replace(task, train=[train], test=[*test])
    taken, given = TASK_KEYS[task.kind], {name for name, value in asdict(task).items() if value}
    for name in sorted(given - {"kind", "test", *taken}):
        raise InputError(f"{section}.{name} does not apply to kind {task.kind}. Remove it.")
    for name in sorted({"train", "task", "test"}.intersection([*taken, "test"]) - given):
        raise InputError(f"{section}.{name} is missing. The kind {task.kind} needs it.")
    spelt = task.task and task.task.lower().replace("-", "")  # GLUE's folders are SST-2 and so on.
    if spelt and spelt not in (known := LAYOUTS[task.kind]):
        raise InputError(
            f"{section}.task: {task.task} is not a task of {task.kind} that can be probed. "
            + suggestion(spelt, known)
        )

    def files(name: str, paths: str | list[str] | None) -> list[str]:
        listed = [paths] if isinstance(paths, str) else paths or []
        return [existing_file(name, path, study.makers, section) for path in listed]

    return replace(
        task, task=spelt, train=files("train", task.train), test=files("test", task.test)
    )
