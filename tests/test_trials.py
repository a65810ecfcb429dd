"""One response to each sentence, on SIMULATED data and on Tuckute's."""

from contextlib import chdir

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import torch
import transformers as hf
from scipy.signal import lfilter

import brainalign
from brainalign.core.errors import InputError
from brainalign.io.trials import TrialColumns, read_trials
from brainalign.study.stored_fits import load_placement
from many_stories import table
from small_study import AFFINE, VOCABULARY
from tasks import run_tasks

SCORES = "results/tables/scores.tsv"
COUNTS = {"counts": {"kind": "one_hot", "layers": [0]}}


def sentences_of(count, seed=0):
    """Distinct ones, and what their words add up to, each with an effect of its own."""
    rng, effects = np.random.default_rng(seed), np.linspace(-1, 1, len(VOCABULARY))
    drawn = {
        tuple(rng.integers(len(VOCABULARY), size=rng.integers(3, 7))): 0 for _ in range(2 * count)
    }
    kinds = list(drawn)[:count]
    signal = np.array([effects[list(words)].mean() for words in kinds])
    return [" ".join(VOCABULARY[at] for at in words) for words in kinds], signal / signal.std()


def study(folder, rows, models=COUNTS, encoding=None, **dataset):
    pd.DataFrame(rows).to_csv(folder / "trials.csv", index=False)
    given = {"responses": ["bold"]} if "recordings" not in dataset else {}
    dataset = {"kind": "trials", "table": "trials.csv", **given, **dataset}
    encoding = {"inner_folds": 3, **(encoding or {})}
    return {"dataset": dataset, "models": models, "encoding": encoding, "scoring": {"trials": 50}}


def noisy(signal, seed=1):
    return signal + np.random.default_rng(seed).standard_normal(np.shape(signal))


def placement_of(folder):
    return load_placement(next(folder.glob("results/cache/alignments/*.npz")))[0]


def test_a_planted_response_is_found_beyond_length_and_noise_is_not(tmp_path):
    sentences, signal = sentences_of(240)
    rows = {"sentence": sentences, "bold": noisy(signal), "noise": noisy(0 * signal, 2)}
    run_tasks(tmp_path, study(tmp_path, rows, responses=["bold", "noise"]))
    group = pd.read_csv(tmp_path / "results/tables/group.tsv", sep="\t").set_index("region")
    assert group["r"]["bold"] == pytest.approx(np.sqrt(0.5), abs=0.08)
    assert group["p"]["bold"] == pytest.approx(1 / 220, abs=1e-5)
    assert group["p"]["noise"] > 0.05
    assert table(tmp_path, "controls_group")["controls"].tolist() == ["length"]
    report = (tmp_path / "results/report.html").read_text()
    assert "random folds of the trials" in report
    assert "delayed" not in report


@pytest.mark.parametrize("pooling", ["last", "mean"])
def test_a_sentence_has_its_last_token_or_their_mean_after_its_passage(
    tmp_path, tiny_models, pooling
):
    sentences, signal = sentences_of(120)
    rows = {"sentence": sentences, "bold": signal, "passage": np.arange(120) // 2}
    source = tiny_models["gpt2"]
    models = {"net": {"source": str(source), "layers": [2], "pooling": pooling}}
    folder = "results/cache/embeddings/net/learned/context-2"
    run_tasks(tmp_path, study(tmp_path, rows, models, group_column="passage"), folder)
    found = np.load(tmp_path / folder / "layer-2.npz")["vectors"]
    tokenizer, network = (
        hf.AutoTokenizer.from_pretrained(source),
        hf.AutoModel.from_pretrained(source),
    )
    for at, before in ((2, ""), (3, sentences[2])):
        n_before, tokens = (
            tokenizer(f" {text}".rstrip(), add_special_tokens=False)["input_ids"]
            for text in (before, f"{before} {sentences[at]}".strip())
        )
        ids = torch.tensor([[tokenizer.bos_token_id, *tokens]])
        states = network(ids, output_hidden_states=True).hidden_states[2][0, 1 + len(n_before) :]
        expected = states[-1] if pooling == "last" else states.mean(0)
        np.testing.assert_allclose(found[at], expected.detach(), atol=1e-5)


def test_folds_keep_passages_whole_and_never_train_on_a_tested_sentence(tmp_path):
    sentences, signal = sentences_of(150)
    sentences[140] = sentences[3].upper() + "!"
    order = np.arange(150).reshape(50, 3).T.ravel()  # A passage's rows lie apart.
    rows = pd.DataFrame({"sentence": sentences, "bold": signal, "passage": np.arange(150) // 3})
    run_tasks(tmp_path, study(tmp_path, rows.iloc[order], group_column="passage"), SCORES)
    assert table(tmp_path, "words")["word"].tolist() == sentences
    for split in placement_of(tmp_path).splits:
        assert not {at // 3 for at in split.test} & {at // 3 for at in split.train}
        assert not ({3, 140} & set(split.test) and {3, 140} & set(split.train))


def test_repeats_cannot_be_recalled_and_give_the_ceiling_of_their_mean(tmp_path):
    """Each sentence has a response of its own that no feature could predict, but only recall."""
    sentences, _ = sentences_of(400)
    own, repeats = (
        noisy(np.zeros(400), 3),
        np.random.default_rng(0).permutation(np.r_[0:400, 0:400, 0:100]),
    )
    np.save(tmp_path / "random.npy", noisy(np.zeros((400, 500)), 4))
    rows = {"sentence": np.array(sentences)[repeats], "bold": noisy(own[repeats])}
    models = {"random": {"kind": "imported", "source": "random.npy"}}
    run_tasks(tmp_path, study(tmp_path, rows, models), "ceiling")
    (row,) = table(tmp_path, "ceiling").itertuples()
    means = pd.Series(rows["bold"]).groupby(repeats).mean()
    assert row.ceiling == pytest.approx(np.corrcoef(own, means)[0, 1], abs=0.04)
    assert abs(row.r) < 0.15


def test_images_of_betas_in_each_subjects_order_give_maps_and_a_ceiling(tmp_path):
    sentences, signal = sentences_of(160)
    planted = np.zeros((4, 3, 2))
    planted[:2] = 1
    for seed, subject in enumerate(("a", "b", "c")):
        order = np.random.default_rng(seed).permutation(160)[: 160 - 10 * seed]
        pd.DataFrame({"sentence": np.array(sentences)[order]}).to_csv(
            tmp_path / f"{subject}.csv", index=False
        )
        # Their mean is far above 0 in some voxels, which is no sign of a head and its background.
        betas = noisy(planted[..., None] * signal[order], seed + 5) + 20 * (1 - planted[..., None])
        image = nib.Nifti1Image(betas.astype(np.float32), AFFINE)
        image.header.set_zooms((3, 4, 3, 2.5))
        image.to_filename(tmp_path / f"{subject}.nii.gz")
    files = {
        "table": "{subject}.csv",
        "recordings": "{subject}.nii.gz",
        "subjects": ["a", "b", "c"],
    }
    config = study(tmp_path, {"unused": []}, space="MNI", **files) | {
        "noise_ceiling": True,
        "rsa": {},
    }
    maps = "results/maps/c/counts/learned/context-1"
    run_tasks(tmp_path, config, maps, "ceiling", "contrasts", "rsa")
    (file,) = (tmp_path / maps).glob("*_r.nii.gz")
    r = nib.load(file).get_fdata()
    assert r[:2].min() > 0.5 > 0.3 > np.abs(r[2:]).max()
    assert table(tmp_path, "quality")["n_samples"].tolist() == [160, 150, 140]
    assert table(tmp_path, "ceiling")["ceiling"].tolist() == pytest.approx(
        [np.sqrt(0.5)] * 3, abs=0.06
    )


def test_an_exported_model_predicts_the_test_trials_as_the_study_did(tmp_path, tiny_models):
    sentences, signal = sentences_of(150)
    rows = {"sentence": sentences, "bold": noisy(signal), "half": ["old"] * 110 + ["new"] * 40}
    models = {"net": {"source": str(tiny_models["bert"]), "layers": [1]}}
    config = study(tmp_path, rows, models, {"test_runs": ["new"]}, run_column="half")
    run_tasks(tmp_path, config, SCORES)
    with chdir(tmp_path):
        held_out = brainalign.open_fit(config, subject="all", model="net").predictions()["bold"]
        model = brainalign.export_model(config, subject="all", model="net")
    predicted = model.predict_sentences(sentences[110:])[:, 0]
    # The study scales the test trials' features by those of all trials, and not of the training.
    np.testing.assert_allclose(predicted - predicted.mean(), held_out, atol=0.05)
    np.testing.assert_allclose(model.predict(sentences[110])[:, 0], predicted[:1], atol=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoding": {"delays": [1, 2]}}, "encoding.delays does not apply to trials"),
        ({"responses": None}, "either responses.* or recordings"),
        ({"sentence_column": "text"}, "dataset.sentence_column: trials.csv has no header"),
        ({"group_column": "gap"}, "line 3 has nothing under gap"),
        ({"recordings": "{subject}.npy"}, "s.npy has 90 samples, but the table has 100 rows"),
        ({"models": {"c": {"kind": "one_hot", "contexts": [3]}}}, "reads each trial alone"),
    ],
)
def test_faults_are_named(tmp_path, change, message):
    sentences, signal = sentences_of(100)
    np.save(tmp_path / "s.npy", noisy(np.zeros((90, 2))))
    rows = {"sentence": sentences, "bold": signal, "gap": ["a", "", *"a" * 98]}
    with pytest.raises(InputError, match=message):
        run_tasks(tmp_path, study(tmp_path, rows, **change), SCORES)


@pytest.mark.slow
@pytest.mark.full_size
def test_tuckute_comes_near_a_plain_script_with_no_setting_changed(public_data, tmp_path):
    models = {"gpt": {"source": "distilbert/distilgpt2", "layers": [3], "pooling": "last"}}
    run_tasks(tmp_path, {"dataset": {"kind": "tuckute"}, "models": models}, SCORES)
    assert table(tmp_path, "group")["r"].item() == pytest.approx(0.328, abs=0.03)


def test_a_cycle_of_conditions_passes_the_test_and_a_drift_over_blocks_does_not(tmp_path):
    """The features tell the condition, and the block of 30 trials. All noise drifts."""
    sentences, _ = sentences_of(240)
    condition, rng = np.arange(240) % 2, np.random.default_rng(0)
    np.save(
        tmp_path / "f.npy",
        np.c_[condition, np.eye(8).repeat(30, axis=0)] + 0.1 * rng.standard_normal((240, 9)),
    )
    data = noisy(lfilter([0.3], [1, -0.95], rng.standard_normal((400, 301)), axis=0)[160:])
    data[:, 0] = noisy(2 * condition)
    np.save(tmp_path / "s.npy", data)
    models = {"f": {"kind": "imported", "source": "f.npy"}}
    config = study(
        tmp_path, {"sentence": sentences}, models, recordings="{subject}.npy", subjects=["s"]
    )
    run_tasks(tmp_path, config, "time_shift")
    p = np.load(tmp_path / "results/cache/time_shift/s/f/learned/context-1/layer-0.npz")["p"]
    assert p[0] < 0.01
    assert np.mean(p[1:] <= 0.05) < 0.1


@pytest.mark.parametrize(
    ("said", "trials"),
    [("abac", [0, 1, 2, 3]), ("abab", [0, 1, 0, 1]), ("aabb", [0, 0, 1, 1]), ("aba", [0, 1, 2])],
)
def test_a_sentence_that_recurs_in_a_passage_is_a_repeat_only_with_all_of_it(
    tmp_path, said, trials
):
    (file := tmp_path / "t.csv").write_text("g,sentence\n" + "".join(f"p,{s}\n" for s in said))
    found = read_trials({"all": str(file)}, TrialColumns(group_column="g"))
    assert [row[0] for row in found.rows["all"]] == trials


@pytest.mark.parametrize(
    "text", ['"sentence"\n"1","Well, no."\n"2","Yes."', 'sentence\r\n"Well, no."\r\nYes.']
)
def test_a_single_column_is_read_as_r_and_excel_save_it(tmp_path, text):
    (file := tmp_path / "t.csv").write_text(text)
    assert read_trials({"all": str(file)}, TrialColumns()).sentences == ["Well, no.", "Yes."]


def test_subjects_cannot_have_a_sentence_in_different_runs(tmp_path):
    (file := tmp_path / "t.csv").write_text("who,run,sentence\nx,r1,A\ny,r2,A")
    with pytest.raises(InputError, match=r"line 2 and .*line 3 hold one passage or sentence"):
        read_trials({"all": str(file)}, TrialColumns(run_column="run", subject_column="who"))
