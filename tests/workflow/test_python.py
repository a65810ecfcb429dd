"""The public functions and their manual, against the small study's results."""

import re

import numpy as np
import pandas as pd
import pytest
import yaml
from nibabel.affines import apply_affine

import brainalign
import small_study as small


@pytest.mark.parametrize(("subject", "layer"), [("01", 0), ("02", 2)])
def test_the_functions_give_the_workflows_numbers(finished, tiny_bert, subject, layer):
    folder, config, _ = finished
    story = pd.read_csv(folder / "story.tsv", sep="\t")
    arrays = (
        brainalign.embed_words(tiny_bert, story["word"], context=3)[layer],
        story["onset"],
        np.load(folder / f"data/{subject}.npy"),
    )
    options = {key: config["dataset"][key] for key in ("tr", "runs", "high_pass", "trim")}
    options |= config["encoding"]
    positions = apply_affine(small.AFFINE, np.argwhere(small.INSIDE))
    scores = brainalign.cross_validate(*arrays, positions=positions, **options, **config["scoring"])
    results = brainalign.open_results(folder / "results")
    which = {"subject": subject, "model": "tiny", "layer": layer, "context": 3}
    stored = results.scores(**which)
    assert scores.folds == stored.folds == (1, 2, 3, 4)
    np.testing.assert_allclose(scores.fold_r, stored.fold_r, atol=1e-5)
    # Other threads round otherwise, which may turn one trial of the 800.
    for measure, tolerance in [("r", 1e-5), ("accuracy", 1.3e-3)]:
        mapped = results.map(measure, **which).get_fdata()[small.INSIDE]
        np.testing.assert_allclose(getattr(scores, measure), mapped, atol=tolerance)
        np.testing.assert_allclose(getattr(stored, measure), mapped, atol=1e-7)
    np.testing.assert_array_equal(
        brainalign.time_shift_test(*arrays, **options).q <= 0.05,
        results.map("fdr", **which).get_fdata()[small.INSIDE] > 0,
    )


def test_every_table_opens_with_all_its_rows(finished):
    results = brainalign.open_results(finished[0] / "results")
    assert {"scores", "group", "words", "quality"} <= set(results.tables)
    for name in results.tables:
        assert results.table(name).shape == small.read_table(results.folder, name).shape


def test_the_manuals_examples_do_what_it_says(study, tiny_bert, monkeypatch):
    (study[0] / "config.yaml").write_text(yaml.safe_dump(study[1]))
    page = (small.ROOT / "docs/python.md").read_text()
    code = "\n".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL))
    stand_ins = {
        '"google-bert/bert-base-uncased"': repr(str(tiny_bert)),
        '"bert"': '"tiny"',
        "layer, context = 7, 10": "layer, context = 2, 3",
    }
    for real, tiny in stand_ins.items():
        assert real in code
        code = code.replace(real, tiny)
    monkeypatch.chdir(study[0])
    exec(code, made := {})

    assert made["rows"][["subject", "layer"]].to_numpy().tolist() == [["01", 0], ["01", 2]]
    assert np.nanmean(made["image"].get_fdata()) == pytest.approx(
        made["rows"]["r"].iloc[1], abs=1e-5
    )
    other = made["results"].scores(subject="02", **made["which"])
    np.testing.assert_allclose(
        made["group_image"].get_fdata()[small.INSIDE],
        np.nanmean([made["stored"].accuracy, other.accuracy], axis=0),
        atol=1e-6,
    )
    by_truth = made["voxels"].groupby(small.PLANTED).mean()
    assert by_truth.loc[True, "r"] > 0.2 > 0.05 > abs(by_truth.loc[False, "r"])
    is_out_of_reach = np.argwhere(small.INSIDE)[:, 0] > 4  # of a searchlight of 6 mm
    assert made["by_paper"].significant[small.PLANTED].all()
    assert made["by_paper"].significant[is_out_of_reach].mean() < 0.15
    assert by_truth.loc[True, "significant"] > 0.8
    assert by_truth.loc[False, "significant"] < 0.1
    assert abs(made["rate"].r.mean()) < 0.05  # The planted tuning has no part for word rate.
    assert list(made["uniform"]) == [1, 2, 3]
    assert np.abs(made["uniform"][2] - made["layers"][2]).max() > 0.1
    unique = made["variance"].unique
    assert unique[small.PLANTED].mean() > 0.05 > unique[~small.PLANTED].mean()
    assert made["ceiling"].shape == (2, len(small.PLANTED))
    assert made["by_bin"].shape == (6, 5)
    assert made["by_bin"][0, 3] == pytest.approx(0.7, abs=0.05)
    assert np.sort(made["by_bin"], axis=None)[-2] < 0.15
    assert made["ridge"].weights[0, 0] == pytest.approx(2, abs=0.15)
    assert made["held_out"].r[0] == pytest.approx(0.9, abs=0.05)
    assert made["held_out"].accuracy[0] > 0.99
