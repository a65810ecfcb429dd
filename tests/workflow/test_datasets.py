"""fMRI in the layouts that labs have, all simulated, from the files to the maps."""

import copy
import hashlib
import shutil

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

import lab_files as lab
import small_study as small
from brainalign.core.errors import InputError
from brainalign.io.npz import load_arrays
from brainalign.workflow.plan import plan_study
from small_study import ROOT, read_table
from tasks import run_tasks, stale_tasks

# With this one delay, a volume's error in the trimming leaves no signal.
EXACT = {"models": lab.LENGTH, "encoding": {"delays": [lab.LAG]}, "scoring": {"trials": 100}}
MAPS = "results/maps/{}/length/learned/context-1/layer-0_{}"


def scores_of(folder, subject):
    return load_arrays(
        folder / f"results/cache/scores/{subject}/length/learned/context-1/layer-0.npz"
    )


def contents(folder):
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return [(path, hashlib.md5(path.read_bytes()).digest(), path.stat().st_mtime) for path in files]


def test_harry_potter_finds_its_lag_and_uses_the_given_searchlights(tmp_path):
    lab.write_potter(tmp_path / "hp")
    before = contents(tmp_path / "hp")
    geometry = {"mask": "hp/{subject}_mask.npy", "affine": "hp/{subject}_affine.npy"}
    config = {"dataset": {"kind": "harry_potter", "folder": "hp", **geometry}, **EXACT}
    run_tasks(tmp_path, config)
    scores = scores_of(tmp_path, "F")
    assert scores["fold_r"][:, :10].min() > 0.9
    assert np.abs(scores["r"][10:]).max() < 0.1
    assert scores["accuracy"][39] > 0.95 > 0.7 > scores["accuracy"][10:39].max()
    image = nib.load(tmp_path / MAPS.format("F", "r.nii.gz"))
    assert image.shape == (64, 64, 36)
    np.testing.assert_array_equal(image.affine, small.AFFINE)
    np.testing.assert_allclose(image.get_fdata().T[tuple(lab.POTTER_VOXELS.T)], scores["r"], 1e-5)
    assert read_table(tmp_path / "results", "words")["word"][:4].tolist() == [
        "+",
        "Harry",
        '"',
        "sp",
    ]
    assert contents(tmp_path / "hp") == before

    config["dataset"] |= {"pretrimmed": [19, 16], "trim": [0, 0]}
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    assert np.abs(scores_of(tmp_path, "F")["r"]).max() < 0.3


def test_the_released_codes_example_moves_one_word_in_four(tmp_path):
    lab.write_potter(tmp_path / "hp")
    config = yaml.safe_load((ROOT / "examples/released_code.yaml").read_text())
    config |= {"models": lab.LENGTH, "output": "results"}
    with pytest.raises(InputError, match=r"dataset\.folder is missing"):
        run_tasks(tmp_path, config)
    config["dataset"]["folder"] = "hp"
    run_tasks(tmp_path, config, "results/tables/scores.tsv")
    aligned = load_arrays(tmp_path / "results/cache/alignments/1351-samples.npz")
    assert aligned["samples"][:6].tolist() == [9, 10, 10, 10, 10, 11]
    fits = sorted(tmp_path.glob("results/cache/fits/F/length/learned/context-1/*.npz"))
    assert [len(load_arrays(fit)["test_samples"]) for fit in fits] == [302, 292, 292, 305]


def test_the_original_harry_potter_brings_its_regions_and_its_space(tmp_path):
    lab.write_original_potter(tmp_path / "subject_1.mat")
    config = {"dataset": {"kind": "harry_potter_original", "folder": "."}, **EXACT}
    run_tasks(tmp_path, config)
    table = read_table(tmp_path / "results", "scores").set_index("region")
    assert table["n_channels"][table["n_channels"] > 0].to_dict() == {
        "all": 40,
        "Temporal_Mid_L": 10,
        "Precentral_L": 20,
        "1b": 10,
        "group_1": 10,
    }
    assert table["region_source"]["1b"] == "approximated from AAL"
    assert scores_of(tmp_path, "1")["fold_r"][:, :10].min() > 0.85
    assert read_table(tmp_path / "results", "quality")["n_samples"].item() == 1211
    image = nib.load(tmp_path / MAPS.format("1", "r.nii.gz"))
    found = nib.affines.apply_affine(image.affine, np.argwhere(image.get_fdata() > 0.5))
    planted = nib.affines.apply_affine(small.AFFINE, lab.POTTER_VOXELS[:10] + 1)
    np.testing.assert_array_equal(found, planted)

    config["dataset"]["runs"] = [341, 351, 279, 380]
    with pytest.raises(InputError, match=r"subject_1.mat has runs of \[340, 352, 279, 380\]"):
        run_tasks(tmp_path, config, "check")


@pytest.fixture(scope="module")
def bids(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bids")
    lab.write_bids(folder / "study", "01", tr=2)
    lab.write_bids(folder / "study", "02", tr=2.5)
    config = copy.deepcopy(EXACT)
    config["dataset"] = {"kind": "bids", "folder": "study/derivatives/fmriprep", "space": "MNI"}
    config["dataset"]["confounds"] = ["rot_*"]
    config["encoding"]["folds"] = "runs"
    config["models"]["place"] = {"kind": "properties", "properties": ["position"]}
    config["shared"] = {"both": ["length", "place"]}
    run_tasks(folder, config)
    return folder, config


@pytest.fixture
def bids_copy(bids, tmp_path):
    return shutil.copytree(bids[0], tmp_path / "copy"), copy.deepcopy(bids[1])


@pytest.mark.parametrize("subject", ["01", "02"])
def test_bids_takes_each_subjects_tr_events_mask_and_confounds(bids, subject):
    r = nib.load(bids[0] / MAPS.format(subject, "r.nii.gz")).get_fdata()
    assert np.isnan(r[~small.INSIDE]).all()
    assert r[small.INSIDE][small.PLANTED].min() > 0.9
    assert abs(r[small.INSIDE][~small.PLANTED].mean()) < 0.05
    quality = read_table(bids[0] / "results", "quality").set_index("subject").loc[subject]
    assert (quality["runs"], quality["n_folds"], quality["n_words"]) == ("70; 90", 2, 400)


def test_each_story_is_embedded_once_and_starts_its_own_context(bids_copy, tiny_bert):
    folder, config = bids_copy
    stored = load_arrays(folder / "results/cache/embeddings/place/learned/context-1/layer-0.npz")
    assert stored["vectors"].ravel().tolist() == [*range(200)] * 2
    # The network knows none of the words, so only each story's first differs from the others.
    config["dataset"]["trim"] = [0, 0]
    config["models"]["tiny"] = {"source": str(tiny_bert), "layers": [1], "contexts": [2]}
    assert "400 of 400 words are new" in run_tasks(folder, config, "fit").log
    lab.write_bids(folder / "study", "03", tr=2)
    done = run_tasks(folder, config, "fit")
    assert "words are new" not in done.log
    assert (done["prepare"], done["fit"]) == (1, 4)


def test_shared_accuracy_is_the_two_less_their_joint_fit(bids):
    results = bids[0] / "results"

    def volume(path):
        return nib.load(results / f"maps/01/{path}.nii.gz").get_fdata()[small.INSIDE]

    length, place = (volume(f"{m}/learned/context-1/layer-0_accuracy") for m in ("length", "place"))
    joint, shared = volume("shared/both/joint"), volume("shared/both/shared")
    np.testing.assert_allclose(shared, length + place - joint, atol=1e-6)
    assert joint[small.PLANTED].min() > 0.99
    assert read_table(results, "shared")["shared"][0] == pytest.approx(shared.mean(), abs=1e-5)


def test_swapping_a_pairs_sets_fits_it_again(bids_copy):
    folder, config = bids_copy
    config["shared"]["both"].reverse()
    assert stale_tasks(folder, config)["fit"] == 2


def test_bids_runs_are_in_the_order_of_their_numbers_or_of_run_names(bids_copy, monkeypatch):
    folder, config = bids_copy
    monkeypatch.chdir(folder)
    for path in list(folder.glob("study/**/sub-01_task-story_run-*")):
        direction = "AP" if "run-10" in path.name else "PA"
        path.rename(path.with_name(path.name.replace("_run", f"_dir-{direction}_run")))
    for names, expected in [(None, [70, 90]), (["10", "02"], [90, 70])]:
        config["dataset"]["run_names"] = names
        assert plan_study(config).dataset.subjects["01"].timeline.runs == expected


def test_surface_data_gives_a_map_per_hemisphere(bids_copy):
    folder, config = bids_copy
    config["dataset"] |= {"space": "fsaverage5", "subjects": ["sub-02"]}
    run_tasks(folder, config | {"models": lab.LENGTH, "shared": {}})
    left, right = (
        nib.load(folder / MAPS.format("02", f"r_hemi-{h}.func.gii")).agg_data() for h in "LR"
    )
    assert (len(left), len(right)) == (33, 59)
    assert left.min() > 0.9 > 0.3 > right.max()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"space": None}, "dataset.space: choose from MNI, fsaverage5"),
        ({"task": "rest"}, "dataset.task: choose from story"),
        ({"run_names": [2, 33]}, "dataset.run_names: there is no run 33"),
        ({"tr": 2}, "gives a TR of 2.5 s, but dataset.tr 2 s"),
        ({"raw": "elsewhere"}, "has no events"),
    ],
)
def test_a_bids_choice_is_asked_for(bids, monkeypatch, change, message):
    monkeypatch.chdir(bids[0])
    with pytest.raises(InputError, match=message):
        plan_study(bids[1] | {"dataset": bids[1]["dataset"] | change})


@pytest.fixture
def stories(tmp_path):
    """Three parcels in a file per story. Subject b heard one story less, and started late."""
    rng = np.random.default_rng(0)
    for story, n_samples in [("ferry", 60), ("mill", 80), ("well", 70)]:
        words, onsets = lab.random_words(180, rng), np.sort(rng.uniform(9, n_samples * 1.5, 180))
        pd.DataFrame({"word": words, "onset": onsets}).to_csv(tmp_path / f"{story}.csv")
        for subject, start in [("a", 0), ("b", 4.5)][: 1 + (story != "ferry")]:
            bold = lab.response(words, onsets - start, n_samples, 1.5, [0, 1, 0], rng)
            np.savez(tmp_path / f"{subject}_{story}.npz", bold)
    atlas = np.arange(24, dtype=np.int16).reshape(2, 3, 4) % 4 * 5
    nib.Nifti1Image(atlas, small.AFFINE).to_filename(tmp_path / "atlas.nii")
    dataset = {
        "kind": "files",
        "words": "{run}.csv",
        "recordings": "{subject}_{run}.npz",
        "tr": 1.5,
    }
    dataset |= {"per_subject": {"b": {"start_time": 4.5}}, "labels": "atlas.nii"}
    config = copy.deepcopy(EXACT) | {"dataset": dataset}
    config["encoding"]["folds"] = "runs"
    return config, atlas


def test_stories_with_their_own_words_and_timing_by_subject(tmp_path, stories):
    config, atlas = stories
    output = run_tasks(tmp_path, config, "check").log
    heard = pd.concat(pd.read_csv(tmp_path / f"{story}.csv") for story in ("mill", "well"))
    n_kept = (heard["onset"] >= 4.5 + 14 * 1.5).sum()  # 14 samples hold the first 20 s.
    assert f"b: read 80 x 3; 70 x 3 in runs of 80 + 70 samples; {n_kept} of 360 words" in output
    assert "miss the haemodynamic peak" in output
    assert not (tmp_path / "results/cache/fits").exists()
    assert (tmp_path / "results/check/a.png").read_bytes().startswith(b"\x89PNG")
    placed, mill = (
        pd.read_csv(tmp_path / "results/check/b.tsv", sep="\t"),
        pd.read_csv(tmp_path / "mill.csv"),
    )
    assert placed["sample"][:180].tolist() == ((mill["onset"] - 4.5) // 1.5).tolist()

    run_tasks(tmp_path, config)
    r = read_table(tmp_path / "results", "scores").set_index(["region", "subject"])["r"]
    assert r["10"].min() > 0.95 > 0.3 > r["5"].max()
    image = nib.load(tmp_path / MAPS.format("b", "r.nii.gz")).get_fdata()
    np.testing.assert_array_equal(image > 0.9, atlas == 10)
    group = nib.load(tmp_path / "results/maps/group/length/learned_context-1/layer-0_r.nii.gz")
    np.testing.assert_array_equal(group.get_fdata() > 0.9, atlas == 10)


def test_on_one_clock_no_subject_may_lack_a_run(tmp_path, stories, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stories[0]["dataset"]["words"] = "mill.csv"
    with pytest.raises(InputError, match="a and b have different runs"):
        plan_study(stories[0])


def test_a_mask_is_no_run_and_on_one_clock_none_may_be_skipped(tmp_path, stories, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in (1, 2, 3, "mask"):
        nib.Nifti1Image(np.ones((2, 2, 2, 90)), small.AFFINE).to_filename(f"c_{name}.nii")
    dataset = {"kind": "files", "words": "mill.csv", "recordings": "{subject}_{run}.nii", "tr": 2}
    config = EXACT | {"dataset": dataset | {"mask": "{subject}_mask.nii"}}
    assert plan_study(config).dataset.subjects["c"].timeline.runs == [90] * 3
    config["dataset"]["run_names"] = [1, 3]
    with pytest.raises(InputError, match="c goes without the run 2"):
        plan_study(config)


def test_a_bare_matrix_that_is_transposed_is_refused_by_name(tmp_path, stories):
    np.save(tmp_path / "turned.npy", np.random.default_rng(0).standard_normal((160, 80)))
    dataset = {"kind": "files", "words": "mill.csv", "recordings": "{subject}.npy", "tr": 1.5}
    with pytest.raises(InputError, match=r"^turned\.npy looks transposed"):
        run_tasks(tmp_path, EXACT | {"dataset": dataset}, "check")
