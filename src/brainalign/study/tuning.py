"""The task that tunes each tuned model."""

from dataclasses import replace
from pathlib import Path

from brainalign.core.errors import InputError
from brainalign.core.files import Label
from brainalign.core.keys import only
from brainalign.core.spelling import suggestion
from brainalign.datasets.responses import ResponseTable
from brainalign.encoding.settings import Reduction
from brainalign.models.huggingface import HuggingFace
from brainalign.models.model import Model
from brainalign.models.networks.architecture import Architecture
from brainalign.models.networks.description import known_architecture
from brainalign.models.tuned import Training, Tuned
from brainalign.study.arguments import TunedNetwork
from brainalign.study.encoding_plan import EncodingPlan
from brainalign.study.sizes import embedding_needs, held_mb
from brainalign.study.study import JOBS
from brainalign.study.task import Needs, Task, call
from brainalign.study.tuned_models import adapter_folder

_HEAD_MB = 2200  # the head's matrices, or the states for a backward pass
_PASSES_PER_EPOCH = 3  # one for the head, one forward and one backward


def tuned_subjects(planner: EncodingPlan, model: Model) -> list[str]:
    assert model.tuning
    for subject in model.tuning.subjects or []:
        if subject not in planner.subjects:
            raise InputError(
                f"models.{model.name}.subjects: there is no subject {subject}. "
                f"{suggestion(subject, planner.subjects)}"
            )
    return [name for name in planner.subjects if name in (model.tuning.subjects or [name])]


def untuned_network(planner: EncodingPlan, model: Model) -> TunedNetwork:
    study, (variant,) = planner.study, model.variants
    settings, description = study.models[model.origin].settings, study.description(model)
    assert isinstance(settings, HuggingFace)
    assert description
    subjects = [*tuned_subjects(planner, model), *planner.subjects]
    return TunedNetwork(
        replace(settings.narrowed("learned", 1), device_map=None),
        description,
        int(model.settings.layers[0]),
        variant.context,
        planner.stories.words,
        planner.stories.restarts(settings),
        list(dict.fromkeys(map(planner.alignment, subjects))),
        replace(only(Reduction, study.config.encoding), components=None),
    )


def plan_tuning(planner: EncodingPlan, model: Model) -> None:
    study, tuning, name = planner.study, model.tuning, model.name
    assert tuning
    if not (
        planner.modality.is_haemodynamic or isinstance(planner.dataset.settings, ResponseTable)
    ):
        raise InputError(f"models.{name}: only fMRI and tables of responses can be tuned on.")
    if not study.config.encoding.test_runs:
        raise InputError(
            f"models.{name} needs encoding.test_runs, since folds would test on what was tuned "
            "on. Name the runs to test on."
        )
    network = untuned_network(planner, model)
    recordings: dict[Path, list[Path]] = {}
    for subject in tuned_subjects(planner, model):
        recordings.setdefault(planner.alignment(subject), []).append(planner.recording(subject))
    work = call(
        f"{JOBS}.tune:tune_network",
        network=network,
        recordings=list(recordings.values()),
        regions=planner.group.regions if tuning.region != Tuned.region else None,
        region=tuning.region,
        settings=only(Training, tuning),
        penalties=study.config.encoding.penalties,
        name=Label(name),
        progress=Label(study.cache / f"tuning/{name}"),
    )
    embedding = embedding_needs(network.model, network.words, network.description, network.context)
    n_passes = _PASSES_PER_EPOCH * tuning.epochs * len(tuning.rank) * len(tuning.learning_rate)

    def memory(_: int) -> float:
        facts = known_architecture(network.description) or Architecture("")
        largest = max((held_mb(path) for paths in recordings.values() for path in paths), default=0)
        return network.model.network_mb(facts, 0) + _HEAD_MB + largest

    def seconds() -> float:
        assert embedding.measured_seconds
        return n_passes * embedding.measured_seconds()

    writes = {"adapters": adapter_folder(study.output, name)}
    needs = Needs(memory, n_passes * embedding.seconds, seconds, can_use_gpu=True)
    after = [planner.selection(model.variants[0])]  # It checks that the network has the layer.
    study.add(Task("tune", work, writes, name, name, "tuning", needs, after))
