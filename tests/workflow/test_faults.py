"""What a user sees when something is wrong."""

import pytest
import torch

from small_study import SCORES, only_error, planned_jobs, read_table, run_script, snakemake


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
    message = only_error(snakemake(folder, config, check=False))
    assert "of 700 words lie outside data/{subject}.npy" in message
    assert "dataset.start_time" in message
    assert not (folder / "new/cache/embeddings").exists()


def test_fewer_uncovered_words_and_folds_without_words_are_counted(study):
    folder, config = study
    config["dataset"]["start_time"] = 72  # The last words spill over into the fourth fold.
    output = snakemake(folder, config, SCORES)
    n_early = (read_table(folder / "results", "words")["onset"] < 72).sum()
    assert output.count(f"warning: {n_early} of 700 words lie outside") == 1
    assert "warning: 1 of the 4 folds" in output
    quality = read_table(folder / "results", "quality")
    assert quality[["n_words_uncovered", "n_folds"]].to_numpy().tolist() == [[n_early, 3]] * 2


@pytest.mark.slow
def test_a_layer_that_a_hub_model_lacks_stops_the_run_before_embedding(study):
    folder, config = study
    config["models"]["bert"] = {"source": "google-bert/bert-base-uncased", "layers": [7, 13]}
    message = only_error(snakemake(folder, config, check=False))
    assert message.startswith("models.bert.layers: this model has no layer 13. Choose from 0")
    assert not (folder / "results/cache/embeddings/bert").exists()


def test_trimmed_samples_cover_no_words(study):
    folder, config = study
    config["dataset"]["trim"] = [30, 30]
    config["scoring"]["set_size"] = 5
    assert "before dataset.trim" in only_error(snakemake(folder, config, check=False))


def test_a_failed_check_costs_no_embeddings(study):
    folder, config = study
    snakemake(folder, {**config, "dataset": {**config["dataset"], "tr": 0.1}}, check=False)
    jobs = planned_jobs(folder, config)
    assert (jobs["align"], jobs["embed"]) == (1, 0)


def test_a_model_that_cannot_be_fetched_says_how_to_use_a_copy(study, monkeypatch):
    folder, config = study
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    config["models"]["tiny"]["source"] = "nobody/nothing"
    message = only_error(snakemake(folder, config, check=False))
    assert message.startswith("models.tiny.source: nobody/nothing")
    assert "save_pretrained" in message


@pytest.mark.skipif(torch.cuda.is_available(), reason="needs a machine without a GPU")
def test_cuda_without_a_gpu_is_one_error(study):
    folder, config = study
    output = snakemake(folder, {**config, "device": "cuda"}, "--forcerun", "fit", check=False)
    assert only_error(output).startswith("device: cuda was asked for")


def test_the_words_table_needs_no_model(study):
    folder, config = study
    config |= {"output": "new", "models": {"absent": {"source": "nobody/nothing"}}}
    snakemake(folder, config, "new/tables/words.tsv")
    assert len(read_table(folder / "new", "words")) == 700
