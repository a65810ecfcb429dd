"""What a user sees when something is wrong."""

import pytest
import torch

from brainalign.core.errors import InputError
from mock_hub import NAME, hub_serving
from small_study import (
    DESCRIPTION,
    SCORES,
    TR,
    only_error,
    read_table,
    run_script,
    snakemake,
)
from tasks import run_tasks, stale_tasks


def test_a_misspelt_key_stops_the_run_before_any_job(study):
    folder, config = study
    output = snakemake(folder, {**config, "output": "new", "scorng": {}}, check=False)
    assert only_error(output) == "scorng is not a known key. Did you mean scoring?"
    assert not (folder / "new").exists()


def test_a_missing_config_is_one_error(tmp_path):
    output = run_script(tmp_path, None, "--configfile", "lost.yaml", check=False)
    assert only_error(output).startswith("there is no config file lost.yaml")


def test_a_recording_that_misses_most_words_stops_the_run_before_embedding(study):
    folder, config = study
    config["output"] = "new"
    config["dataset"]["start_time"] = 170
    del config["controls"]  # The default one needs no network, and may be made meanwhile.
    message = only_error(snakemake(folder, config, check=False))
    assert "of 700 words lie outside data/{subject}.npy" in message
    assert "dataset.start_time" in message
    assert not (folder / "new/cache/embeddings/tiny").exists()


def test_fewer_uncovered_words_and_folds_without_words_are_counted(study):
    folder, config = study
    config["dataset"]["start_time"] = 72  # The last words spill over into the fourth fold.
    output = run_tasks(folder, config, SCORES).log
    n_early = (read_table(folder / "results", "words")["onset"] < 72).sum()
    assert output.count(f"warning: {n_early} of 700 words lie outside") == 1
    assert "warning: 1 of the 4 folds" in output
    quality = read_table(folder / "results", "quality")
    assert quality[["n_words_uncovered", "n_folds"]].to_numpy().tolist() == [[n_early, 3]] * 2


@pytest.mark.parametrize(
    ("family", "change", "message"),
    [
        (
            "bert",
            {"layers": [2, 13]},
            "models.hub.layers: this model has no layer 13. Choose",
        ),
        ("t5", {"uniform_attention": [1]}, "uniform_attention: the model hub is of type t5"),
    ],
    ids=["layer", "architecture"],
)
def test_what_a_hub_model_lacks_stops_the_run_before_embedding(
    study, tiny_models, tmp_path, family, change, message
):
    folder, config = study
    config["models"]["hub"] = {"source": NAME, **change}
    with hub_serving(tiny_models[family], tmp_path / "hub"):
        assert message in only_error(snakemake(folder, config, check=False))
    assert not (folder / "results/cache/embeddings/hub").exists()


def test_trimmed_samples_cover_no_words(study):
    folder, config = study
    config["dataset"]["trim"] = [30, 30]
    config["scoring"]["set_size"] = 5
    run_tasks(folder, config, "check")
    samples = read_table(folder / "results", "words")["onset"] // TR
    n_kept = (samples.between(30, 59) | samples.between(120, 169)).sum()
    quality = read_table(folder / "results", "quality")
    assert quality["n_words_uncovered"].tolist() == [700 - n_kept] * 2


def test_a_failed_check_costs_no_embeddings(study):
    folder, config = study
    with pytest.raises(InputError, match="words lie outside"):
        run_tasks(folder, {**config, "dataset": {**config["dataset"], "tr": 0.1}}, "align")
    stale = stale_tasks(folder, config)
    assert (stale["align"], stale["embed"]) == (1, 0)


def test_a_model_that_cannot_be_fetched_says_how_to_use_a_copy(study, monkeypatch):
    folder, config = study
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    config["models"]["tiny"]["source"] = "nobody/nothing"
    message = only_error(snakemake(folder, config, DESCRIPTION, check=False))
    assert message.startswith("models.tiny.source: nobody/nothing")
    assert "save_pretrained" in message


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_one_error(study):
    folder, config = study
    config["device"] = "cuda"
    output = snakemake(folder, config, SCORES, "--forcerun", "fit", check=False)
    assert only_error(output).startswith("device: cuda was asked for")


def test_the_words_table_needs_no_model(study):
    folder, config = study
    config |= {"output": "new", "models": {"absent": {"source": "nobody/nothing"}}}
    assert run_tasks(folder, config, "new/tables/words.tsv") == {"words": 1}
    assert len(read_table(folder / "new", "words")) == 700
