"""The small study, from its files to its tables and maps."""

import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy.stats import pearsonr
from transformers import AutoModel, AutoTokenizer

import reference
import small_study as small
from brainalign import fdp_threshold
from brainalign.encoding.trials import draw_trials
from brainalign.io.npz import load_arrays
from brainalign.study.jobs import score
from brainalign.workflow.plan import plan_study
from small_study import SCORES, read_table
from tasks import run_tasks

ANALYSIS = "tiny/learned/context-3"


def read_map(folder, subject, name):
    return nib.load(folder / "results/maps" / subject / ANALYSIS / f"{name}.nii.gz")


def test_maps_and_table_equal_the_plain_method(finished, tiny_bert):
    folder = finished[0]
    words = pd.read_csv(folder / "story.tsv", sep="\t")
    network = (
        AutoTokenizer.from_pretrained(tiny_bert),
        AutoModel.from_pretrained(tiny_bert).double(),
    )
    vectors = reference.word_vectors(*network, words["word"].tolist(), 3)[2]
    kept = np.delete(np.arange(len(small.PLANTED)), [small.CONSTANT_CHANNEL, small.NAN_CHANNEL])
    recording = np.load(folder / "data/02.npy")[:, kept]
    positions = np.argwhere(small.INSIDE)[kept] * [3, 4, 3]
    neighbours = [np.linalg.norm(positions - centre, axis=1) <= 4 for centre in positions]
    runs, onsets = np.repeat([0, 1], small.RUNS), words["onset"].to_numpy()
    accuracy, r = [], []
    for fold, test in enumerate(np.arange(200).reshape(4, 50), start=1):
        train = [sample for sample in range(200) if np.abs(test - sample).min() > 5]
        x_train, x_test = reference.design(
            vectors, onsets, runs, small.TR, 0, (0, 0), train, test, [1, 2, 3, 4], 6
        )
        y_train, y_test = reference.split_and_scale(recording, runs, train, test)
        predicted = x_test @ reference.ridge(x_train, y_train)[2]
        trials = draw_trials(runs[test], 10, 200, "contiguous", np.random.default_rng([0, fold]))
        pairs = list(zip(trials.sets[trials.matched], trials.sets[trials.other], strict=True))
        accuracy.append(reference.accuracy(y_test, predicted, neighbours, pairs))
        r.append(pearsonr(y_test, predicted).statistic)

    row = read_table(folder / "results", "scores").query("subject == '02' and layer == 2")
    for name, expected, tolerance in [("accuracy", accuracy, 2e-3), ("r", r, 1e-4)]:
        values = read_map(folder, "02", f"layer-2_{name}").get_fdata()[small.INSIDE]
        np.testing.assert_allclose(values[kept], np.mean(expected, axis=0), atol=tolerance)
        assert row[name].item() == pytest.approx(np.mean(expected), abs=1e-4)


def test_tables_follow_the_contract(finished):
    results = finished[0] / "results"
    scores, group = read_table(results, "scores"), read_table(results, "group")
    assert scores.columns[:10].tolist() == [
        "subject", "model", "attention", "layer", "context",
        "region", "accuracy", "r", "n_channels", "n_significant",
    ]  # fmt: skip
    assert scores.iloc[:, :6].to_numpy().tolist() == [
        [subject, "tiny", "learned", layer, 3, "all"]
        for subject in ("01", "02")
        for layer in (0, 2)
    ]
    np.testing.assert_allclose(group["r"], scores.groupby("layer")["r"].mean(), atol=2e-6)
    words = pd.read_csv(finished[0] / "story.tsv", sep="\t")
    pd.testing.assert_frame_equal(read_table(results, "words")[["word", "onset"]], words)
    figure = results / "figures/layer_by_context"
    pd.testing.assert_frame_equal(pd.read_csv(figure.with_suffix(".tsv"), sep="\t"), group)
    assert figure.with_suffix(".png").read_bytes().startswith(b"\x89PNG")
    assert figure.with_suffix(".pdf").read_bytes().startswith(b"%PDF")


def test_the_thresholded_map_shows_the_planted_voxels(finished):
    image = read_map(finished[0], "01", "layer-0_fdr")
    np.testing.assert_array_equal(image.affine, small.AFFINE)
    significant = image.get_fdata()[small.INSIDE] > 0
    is_clear = read_map(finished[0], "01", "layer-0_r").get_fdata()[small.INSIDE] > 0.25
    assert significant[is_clear].all()
    assert significant[small.PLANTED].mean() > 0.9
    assert significant[~small.PLANTED].sum() <= 0.05 * significant.sum()
    assert read_table(finished[0] / "results", "scores")["n_significant"][0] == significant.sum()


def test_the_papers_rule_thresholds_the_accuracies(study):
    folder, config = study
    run_tasks(folder, config | {"significance": {"rule": "paper"}})
    significant = read_map(folder, "01", "layer-0_fdr").get_fdata() > 0
    accuracy = read_map(folder, "01", "layer-0_accuracy").get_fdata()[small.INSIDE]
    np.testing.assert_array_equal(significant[small.INSIDE], fdp_threshold(accuracy).significant)
    assert significant[small.INSIDE][small.PLANTED].all()
    assert significant[4:].sum() <= 0.15 * significant.sum()
    assert read_table(folder / "results", "scores")["n_significant"][0] == significant.sum()
    entries = (folder / "results/references.bib").read_text()
    assert "@article{barber2015,\n  author = {Barber, R. F. and Cand{\\`{e}}s, E. J.}," in entries


def test_constant_and_nan_channels_are_counted_and_never_scored(finished):
    folder, _, output = finished
    assert "1 are constant throughout a run or fold and 1 hold NaN" in output
    quality = read_table(folder / "results", "quality")
    assert quality[["n_channels", "n_constant", "n_nan"]].to_numpy().tolist() == [
        [92, 0, 0], [90, 1, 1],
    ]  # fmt: skip
    assert read_table(folder / "results", "scores")["n_channels"].tolist() == [92, 92, 90, 90]
    accuracy = read_map(folder, "02", "layer-0_accuracy").get_fdata()[small.INSIDE]
    assert np.flatnonzero(np.isnan(accuracy)).tolist() == [50, 70]


def test_a_test_folds_recordings_leave_its_weights_alone(study):
    folder, config = study
    fits = f"results/cache/fits/01/{ANALYSIS}"

    def weights():
        return [load_arrays(folder / fits / f"layer-2_fold-{n}.npz")["weights"] for n in (1, 2)]

    before = weights()
    recording = np.load(folder / "data/01.npy")
    recording[50:100] = np.random.default_rng(1).normal(105, 4, (50, 92))  # across both runs
    np.save(folder / "data/01.npy", recording)
    run_tasks(folder, config, fits)
    after = weights()
    np.testing.assert_allclose(after[1], before[1], atol=1e-5)
    assert np.abs(after[0] - before[0]).max() > 0.05


def test_the_order_of_subjects_and_layers_changes_no_result(finished, study):
    folder, config = study
    config["output"] = "again"
    config["dataset"]["subjects"] = ["02", "01"]
    config["models"]["tiny"]["layers"] = [2, 0]
    run_tasks(folder, config, "tables")
    again = read_table(folder / "again", "scores")
    pd.testing.assert_frame_equal(
        again.sort_values(["subject", "layer"], ignore_index=True),
        read_table(finished[0] / "results", "scores"),
        atol=1e-6,
    )


def test_a_wide_design_on_named_regions(study):
    folder, config = study
    config["dataset"] |= {"mask": None, "subjects": ["01"]}
    config["dataset"]["channels"] = np.where(small.PLANTED, "NA", "=rest").tolist()
    config["encoding"] = {"components": None, "delays": list(range(8))}
    config["scoring"]["sampler"] = "random"
    run_tasks(folder, config)
    table = pd.read_csv(folder / "results/tables/scores.tsv", sep="\t", keep_default_na=False)
    rows = table.query("layer == 0").set_index("region")
    assert rows["n_channels"].to_dict() == {"all": 92, "NA": 33, "'=rest": 59}
    assert rows.loc["NA", "r"] > 0.4
    assert abs(rows.loc["'=rest", "r"]) < 0.05


def test_a_channel_that_is_flat_in_one_test_fold_is_left_out(study):
    folder, config = study
    recording = np.load(folder / "data/01.npy")
    recording[150:, 3] = 0
    np.save(folder / "data/01.npy", recording)
    config["dataset"]["high_pass"] = 0.01
    run_tasks(folder, config, SCORES)
    assert read_table(folder / "results", "quality")["n_constant"][0] == 1
    assert read_table(folder / "results", "scores")["n_channels"][0] == 91


def test_two_threads_on_each_device_give_the_scores_of_one_on_the_cpu(
    finished, study, array_device, monkeypatch
):
    folder, config = study
    monkeypatch.chdir(folder)
    makers = plan_study(config).makers
    monkeypatch.setattr(score, "resolve_device", lambda device: device)
    for stage in ("fits", "scores"):
        shutil.rmtree(path := f"results/cache/{stage}/02/{ANALYSIS}")
        makers[path].work(**makers[path].writes, device=array_device, threads=2)
    found, expected = (np.load(own / path / "layer-2.npz") for own in (folder, finished[0]))
    np.testing.assert_allclose(found["r"], expected["r"], atol=1e-5)
    np.testing.assert_allclose(found["accuracy"], expected["accuracy"], atol=0.003)
