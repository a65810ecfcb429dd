import re

import numpy as np
import pytest
import yaml

from brainalign.core.errors import InputError
from brainalign.io.yaml_file import read_yaml
from brainalign.models.networks.architecture import Architecture
from brainalign.models.networks.description import Description
from brainalign.workflow.plan import plan_study
from small_study import ROOT, write_study
from tasks import run_tasks


@pytest.fixture
def config(tmp_path, tiny_bert, monkeypatch):
    monkeypatch.chdir(tmp_path)
    config = write_study(tmp_path, tiny_bert) | {"encoding": {"components": 6}}
    del config["dataset"]["high_pass"], config["dataset"]["trim"], config["controls"]
    return config


def changed(config, key, value):
    *sections, last = key.split(".")
    section = config
    for name in sections:
        section = section.setdefault(name, {})
    section[last] = value
    if value is ...:
        del section[last]
    return config


def tasks_of(study, rule):
    return [task for task in study.tasks if task.rule == rule]


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("encoding.fold", 4, "encoding.fold is not a known key. Did you mean folds?"),
        ("models.tiny.layer", [1], "models.tiny.layer is not a known key. Did you mean layers?"),
        ("colour", 1, "colour is not a known key. Use one of: output, device"),
        ("models", ..., "models is missing"),
        ("models.tiny.source", ..., "models.tiny.source is missing"),
        ("models.a/b.source", "bert", 'models: "a/b" is not allowed'),
        ("models.tiny.source", "./nowhere", "models.tiny.source: there is no folder ./nowhere"),
        ("models.tiny.layers", [0, 4], "models.tiny.layers: this model has no layer 4"),
        ("models.tiny.layers", [-1], "models.tiny.layers: [-1] is not allowed"),
        ("models.tiny.contexts", [0], "models.tiny.contexts: 0 is not allowed. A list of"),
        ("models.tiny.contexts", 10, "models.tiny.contexts: 10 is not allowed, it must be of"),
        ("device", "gpu", 'device: "gpu" is not allowed, it must be auto or cpu or cuda'),
        ("dataset.tr", ..., "dataset.tr is missing"),
        ("dataset.tr", float("nan"), 'dataset.tr: "nan" is not allowed'),
        ("dataset.folder", "data", "dataset.folder does not apply to kind files"),
        ("dataset.words", "lost.tsv", "dataset.words: there is no file lost.tsv"),
        ("dataset.mask", "lost.nii", "dataset.mask: there is no file lost.nii"),
        ("dataset.recordings", "x/{subject}.npy", "dataset.recordings: no file matches x/"),
        ("dataset.recordings", "data/01.npy", "dataset.recordings: data/01.npy lacks {subject}"),
        ("dataset.subjects", [1], "dataset.subjects: there is no file data/1.npy. Choose from 01"),
        ("dataset.runs", [90, 90], "dataset.runs adds up to 180 samples, but data/01.npy has 200"),
        ("dataset.trim", [50, 50], "dataset.trim: [50, 50] leaves under two samples"),
        ("dataset.high_pass", 128, "dataset.high_pass: 128 Hz would remove everything"),
        ("dataset.channels", ["a"], "dataset.channels names 1 channels, but data/01.npy has 92"),
        ("dataset", {"kind": "alice", "folder": "data"}, "dataset.folder: data holds no alice_"),
        ("dataset", {"kind": "simulated", "subjects": ["a"]}, "dataset.subjects: a is no simul"),
        ("scoring.set_size", 26, "fold 1 of data/01.npy has only 43 samples. Lower scoring.set"),
        ("scoring.set_size", 21, "fold 2 of data/01.npy has only 43 samples in 2 runs"),
        ("encoding.gap", 76, "encoding.inner_folds: fold 2 of data/01.npy leaves 10 training"),
        ("encoding.delays", [2000], "encoding.delays: 2000 is beyond the longest run"),
        (
            "models.a",
            {"kind": "elmo", "untrained": True},
            "a.untrained does not apply to kind elmo",
        ),
        ("models.a", {"kind": "elmo", "layers": [3]}, "models.a.layers: this model has no layer 3"),
        ("models.a", {"kind": "use", "source": "lost"}, "a.source: there is no folder lost"),
        ("models.a", {"kind": "use", "contexts": ["full"]}, "a.contexts: full needs a causal"),
        ("models.a", {"kind": "static", "source": "a.vec"}, "a.source: there is no file a.vec"),
        ("models.a", {"kind": "properties"}, "models.a.properties is missing"),
        ("models.a", {"kind": "imported", "source": "a.npy"}, "a.source: no file matches a.npy"),
        ("models.a", {"source": "a", "contexts": ["full"], "pooling": "window"}, "a.pooling: at"),
        ("dataset.start_time", [0], "dataset.start_time lists 1 times"),
        ("dataset.start_time", [0, 0], "the runs of data/01.npy overlap"),
        ("dataset.per_subject.1.tr", 2, "dataset.per_subject: there is no file data/1.npy"),
        ("dataset.per_subject.01.mask", "a", "dataset.per_subject.01.mask is not a known key"),
        ("dataset.confounds", ["a"], "dataset.confounds: data/01.npy has no table"),
        ("dataset.labels", "mask.nii.gz", "dataset.labels: the channels are parcels or voxels"),
        ("dataset.pretrimmed", [1, 1], "dataset.runs less dataset.pretrimmed adds up to 196"),
        ("dataset", {"kind": "harry_potter", "folder": "data"}, "harry_potter_original"),
        ("dataset", {"kind": "bids", "folder": "data"}, "dataset.folder: data holds no sub-"),
        ("encoding", {"delays": [1], "delay_seconds": [2]}, "delay_seconds takes the place"),
        ("encoding.delay_seconds", [4000], "encoding.delays: 2667 is beyond the longest run"),
        ("shared.a", ["tiny", "tyni"], "shared.a: the layer of tiny is missing"),
        ("shared.a", ["tinny", "tiny"], "shared.a: tinny is not under models. Did you mean tiny?"),
        ("shared.a", [{"model": "tiny", "layer": 1}] * 2, "tiny is not scored at layer 1"),
        ("shared.a", [{"model": "tiny", "layer": 2}] * 2, "its two feature sets are the same"),
        ("shared.a", [{"model": "tiny", "layr": 2}] * 2, "shared.a.layr is not a known key"),
        ("shared.a", ["tiny"], 'shared.a: ["tiny"] is not allowed. A list of two'),
        ("regions.labels", "lost.nii", "regions.labels: there is no file lost.nii"),
        ("regions.aal", "mask.nii.gz", "regions.aal: mask.nii.gz needs its names beside it"),
        ("figures.subject", "03", "figures.subject: 03 is not analysed"),
        ("figures.layer", {"bert": 7}, "figures.layer: bert is not analysed"),
        ("dataset", ..., "dataset is missing. Add it, or agreement"),
        ("models.tiny.uniform_attention", [0], "models.tiny.uniform_attention: [0] is not allowed"),
        ("models.tiny.uniform_attention", [4], "uniform_attention: this model has no layer 4"),
        (
            "agreement.uniform_attention",
            [4],
            "agreement.uniform_attention: this model has no layer",
        ),
        ("agreement.model", "bert", "agreement.model is bert, which is not under models"),
        ("agreement.conditions", ["perp"], "have no condition perp. Did you mean prep?"),
        ("agreement.per_condition", 0, "agreement.per_condition: 0 is not allowed"),
        ("agreement.items.path", "a.tsv", "items.path does not apply to kind marvin_linzen"),
        ("agreement.items.folder", "data", "items.folder: there is no file data/simple_agrmt.pi"),
        ("agreement.items.kind", "file", "agreement.items.path is missing"),
        ("agreement.items", {"kind": "file", "path": "data"}, "items.path: data holds no file in"),
    ],
)
def test_a_fault_names_its_key_or_file(config, key, value, message):
    with pytest.raises(InputError, match=re.escape(message)):
        plan_study(changed(config, key, value))


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros(200), "has the shape"),
        (np.zeros((200, 2), complex), "not real numbers"),
        (np.array([{"a": 1}]), "pickled objects are never loaded"),
    ],
)
def test_a_recording_that_is_no_matrix_is_refused(config, array, message):
    np.save("data/02.npy", array)
    with pytest.raises(InputError, match=rf"data/02\.npy .*{message}"):
        plan_study(config)


def test_the_defaults(config):
    study = plan_study({"dataset": config["dataset"], "models": config["models"], "encoding": None})
    encoding, scoring = study.config.encoding, study.config.scoring
    assert (encoding.folds, encoding.gap, encoding.components) == (4, 5, "auto")
    assert study.dataset.subjects["01"].timeline.trim == [14, 0]  # 20 s at a TR of 1.5 s
    assert encoding.penalties == pytest.approx(np.logspace(-6, 9, 16))
    assert (scoring.set_sizes[0], scoring.trials, scoring.sampler) == (20, 1000, "contiguous")
    assert list(study.dataset.subjects) == ["01", "02"]


def test_values_typed_as_text_are_understood(config):
    config["dataset"]["high_pass"] = "1e-2"
    config["encoding"] = {"components": "none", "delays": ["1", 2.0], "keep_fits": "false"}
    study = plan_study(config)
    assert study.dataset.settings.high_pass == 0.01
    assert [getattr(study.config.encoding, key) for key in config["encoding"]] == [
        None,
        [1, 2],
        False,
    ]


def test_subjects_share_a_timeline_only_if_they_are_as_long(config):
    np.save("data/03.npy", np.zeros((180, 92)))
    study = plan_study(changed(config, "dataset.runs", None))
    assert [own.timeline.runs for own in study.dataset.subjects.values()] == [[200], [200], [180]]
    assert [task.name for task in tasks_of(study, "align")] == [
        "200-samples",
        "180-samples",
        "matched",
    ]


def test_a_subjects_name_may_stand_twice_in_an_unusual_path(config, tmp_path):
    for folder, name in [("sub-a b", "a b"), ("sub-c", "other")]:
        (tmp_path / "[raw]" / folder).mkdir(parents=True)
        np.save(tmp_path / "[raw]" / folder / f"{name}.npy", np.zeros((200, 92)))
    study = plan_study(changed(config, "dataset.recordings", "./[raw]/sub-{subject}/{subject}.npy"))
    assert {name: own.runs[0] for name, own in study.dataset.subjects.items()} == {
        "a b": ["[raw]/sub-a b/a b.npy"]
    }


def test_a_head_that_the_model_lacks_is_refused(config):
    config["models"]["tiny"] |= {"uniform_attention": [1], "uniform_heads": [1, 5]}
    with pytest.raises(InputError, match=r"tiny\.uniform_heads: this model has no head 5"):
        plan_study(config)


@pytest.mark.parametrize("section", ["models.tiny", "agreement"])
def test_another_architecture_is_never_altered(config, tiny_models, section):
    config["models"]["tiny"]["source"] = str(tiny_models["electra"])
    message = f"{section}.uniform_attention: the model tiny is of type electra"
    with pytest.raises(InputError, match=message):
        plan_study(changed(config, f"{section}.uniform_attention", [1]))


@pytest.mark.parametrize(
    ("section", "expected"),
    [({}, [2]), ({"uniform_attention": "none"}, []), ({"uniform_attention": ["1", 3]}, [1, 3])],
)
def test_agreement_alters_the_models_layers_unless_it_names_its_own(config, section, expected):
    config["models"]["tiny"]["uniform_attention"] = [2]
    study = plan_study({**config, "agreement": section})
    selection = study.makers["results/cache/models/tiny/agreement-layers.json"]
    assert selection.work.arguments["request"].layers == expected
    assert any("brain_and_agreement" in path for path in study.makers) == (expected == [2])


@pytest.mark.parametrize("off", [None, "none"])
def test_agreement_can_be_switched_off(config, off):
    assert tasks_of(plan_study({**config, "agreement": {}}), "agreement_scores")
    assert not tasks_of(plan_study({**config, "agreement": off}), "agreement_scores")


def test_part_of_speech_takes_a_column_if_there_is_one_and_else_spacy(config, tmp_path):
    config["models"]["tags"] = {"kind": "properties", "properties": ["part_of_speech"]}
    embeddings = "results/cache/embeddings/tags/learned/context-1"
    assert plan_study(config).makers[embeddings].environment == "spacy"
    (tmp_path / "story.tsv").write_text("word\tonset\tPart of speech\nthe\t0\tDET\n")
    task = plan_study(config).makers[embeddings]
    assert task.environment == "analysis"
    assert task.work.arguments["model"].tag_column == "part_of_speech"


@pytest.mark.parametrize(("dtype", "weights_mb"), [("float32", 32_000), ("bfloat16", 16_000)])
def test_memory_follows_the_parameter_count_and_the_output(config, tmp_path, dtype, weights_mb):
    task = tasks_of(plan_study(changed(config, "models.tiny.dtype", dtype)), "embed")[0]
    description = task.work.arguments["description"]
    description.parent.mkdir(parents=True)

    def declared_mb(n_words, n_parameters):
        (tmp_path / "story.tsv").write_text(
            "word\tonset\n" + "".join(f"bell\t{at / 100}\n" for at in range(n_words))
        )
        run_tasks(tmp_path, config, "words")
        facts = Architecture("llama", depth=24, n_parameters=n_parameters, n_outputs=100_000)
        Description("unused", None, None, facts).save(description)
        return task.needs.memory_mb(1)

    small, large, long = (declared_mb(*size) for size in [(50, 0), (50, 8e9), (5050, 8e9)])
    assert weights_mb < large - small < 1.3 * weights_mb
    output_mb = 4 * 5000 * 100_000 / 1e6
    assert output_mb < long - large < 1.3 * output_mb


@pytest.mark.parametrize("text", ["encoding:\n  gap: 1\n  gap: 2\n", '{\n\t"gap": 1,\n\t"gap": 2}'])
def test_a_key_given_twice_is_refused(tmp_path, text):
    (tmp_path / "study.yaml").write_text(text)
    with pytest.raises(InputError, match="line 3: the key gap is given twice"):
        read_yaml(tmp_path / "study.yaml")


def test_the_alice_example_has_26_subjects_and_a_checksum_for_each_file(config):
    dataset = plan_study(yaml.safe_load((ROOT / "examples" / "alice.yaml").read_text())).dataset
    assert len(dataset.subjects) == 26
    assert not {"s33", "s40"} & set(dataset.subjects)
    read = {file for own in dataset.subjects.values() for file in (*own.words, *own.files)}
    assert read <= set(dataset.checksums)
