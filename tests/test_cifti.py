"""CIFTI's dense and parcel series, from SIMULATED files to the maps and the report."""

import json

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel import cifti2

from brainalign import open_results
from brainalign.core.errors import InputError
from brainalign.io.recordings.cifti import read_cifti, read_dense_labels
from brainalign.io.recordings.scans import read_scans
from brainalign.io.regions.space import CommonSpace
from brainalign.workflow.plan import plan_study
from plain_study import LENGTH, TR, config_of, response, write_story
from tasks import run_tasks

Models = cifti2.BrainModelAxis
LEFT, RIGHT = (
    Models.from_surface(np.arange(2, 12), 32492, f"Cortex{s}") for s in ("Left", "Right")
)
THALAMUS = Models.from_mask(np.ones((2, 2, 1)), "ThalamusLeft", np.eye(4))
DENSE = LEFT + RIGHT + THALAMUS
PARCELS = cifti2.ParcelsAxis.from_brain_models(
    [("west", LEFT), ("east", RIGHT), ("deep", THALAMUS)]
)
WHICH = {"model": "length", "layer": 0, "context": 1}


def write_series(path, places, words, seed):
    """The left cortex follows the words' lengths."""
    words, onsets = write_story(words, 0)
    is_left = np.arange(len(places)) < (10 if places is DENSE else 1)
    signal = np.outer(response(np.array(list(map(len, words))), onsets), is_left)
    values = signal + 0.3 * np.random.default_rng(seed).standard_normal(signal.shape)
    path.parent.mkdir(parents=True, exist_ok=True)
    cifti2.Cifti2Image(values, (cifti2.SeriesAxis(0, TR, len(values)), places)).to_filename(path)
    return values


def write_atlas(path, size=32492):
    """It holds the whole left hemisphere, with its medial wall, and the thalamus."""
    places = Models.from_surface(np.arange(20), size, "CortexLeft") + THALAMUS
    names = {n: (name, (0, 0, 0, 1)) for n, name in enumerate(["???", "front", "thalamus_left"])}
    labels = np.array([[1] * 5 + [0] * 15 + [2] * 4], np.float32)
    cifti2.Cifti2Image(labels, (cifti2.LabelAxis(["atlas"], [names]), places)).to_filename(path)


def r_by_region(folder):
    table = pd.read_csv(folder / "results/tables/group.tsv", sep="\t")
    return table.query("model == 'length'").groupby("region")["r"].mean().dropna()


def test_dense_series_give_regions_group_maps_and_a_report(tmp_path, tiny_bert):
    for seed, subject in enumerate("ab"):
        write_series(tmp_path / f"{subject}.dtseries.nii", DENSE, tmp_path / "words.tsv", seed)
    write_atlas(tmp_path / "atlas.dlabel.nii")
    models = LENGTH | {"tiny": {"source": str(tiny_bert), "layers": [0, 1], "contexts": [2]}}
    config = config_of(models, recordings="{subject}.dtseries.nii", noise_ceiling=True)
    run_tasks(tmp_path, config | {"regions": {"labels": "atlas.dlabel.nii"}})
    r = r_by_region(tmp_path)
    assert r[["cortex_left", "front"]].min() > 0.85
    assert r[["cortex_right", "thalamus_left"]].abs().max() < 0.2
    for subject in ("a", None):
        image = open_results(tmp_path / "results").map("r", subject=subject, **WHICH)
        assert image.get_filename().endswith("_r.dscalar.nii")
        assert image.nifti_header.get_intent()[0] == "ConnDenseScalar"
        assert image.header.get_axis(1) == DENSE
        assert (image.get_fdata()[0] > 0.8).tolist() == [True] * 10 + [False] * 14
    assert "each channel alone" in (tmp_path / "results/report.html").read_text()


def test_bids_reads_the_kind_of_cifti_that_is_chosen(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    stem = tmp_path / "prep/sub-01/func/sub-01_task-x_space-fsLR_den-91k_bold"
    config = config_of() | {"dataset": {"kind": "bids", "folder": "prep", "words": "words.tsv"}}
    write_series(stem.with_suffix(".dtseries.nii"), DENSE, tmp_path / "words.tsv", 0)
    stem.with_suffix(".json").write_text(json.dumps({"RepetitionTime": TR}))
    assert plan_study(config).dataset.subjects["01"].runs[0][0].endswith(".dtseries.nii")
    write_series(stem.with_suffix(".ptseries.nii"), PARCELS, tmp_path / "words.tsv", 0)
    with pytest.raises(InputError, match=r"dataset\.cifti: choose from dense, parcels"):
        plan_study(config)
    config["dataset"]["cifti"] = "parcels"
    run_tasks(tmp_path, config, "maps", "tables")
    r = r_by_region(tmp_path)
    assert r["west"] > 0.85 > 0.3 > r[["east", "deep"]].abs().max()
    image = open_results("results").map("r", subject="01", **WHICH)
    assert image.get_filename().endswith("_r.pscalar.nii")
    assert image.header.get_axis(1) == PARCELS


def test_a_series_is_read_whichever_axis_is_time(tmp_path):
    values = write_series(tmp_path / "a.dtseries.nii", DENSE, tmp_path / "words.tsv", 0)
    turned = cifti2.Cifti2Image(values.T, (DENSE, cifti2.SeriesAxis(0, TR, len(values))))
    turned.to_filename(tmp_path / "b.dtseries.nii")
    for name in "ab":
        read = read_cifti(tmp_path / f"{name}.dtseries.nii", TR)[0]
        np.testing.assert_allclose(read, values, atol=1e-6)


def test_faulty_files_are_refused_by_name(tmp_path):
    write_series(good := tmp_path / "s_1.dtseries.nii", DENSE, tmp_path / "words.tsv", 0)
    write_series(
        tmp_path / "s_2.dtseries.nii", RIGHT + LEFT[1:] + THALAMUS, tmp_path / "words.tsv", 0
    )
    with pytest.raises(InputError, match=r"s_2\.dtseries\.nii has other vertices"):
        run_tasks(tmp_path, config_of(recordings="{subject}_{run}.dtseries.nii"), "prepare")
    (tmp_path / "cut.dtseries.nii").write_bytes(good.read_bytes()[:-500])
    nib.save(nib.Nifti1Image(np.ones((2, 2, 2, 9)), np.eye(4)), tmp_path / "volume.dtseries.nii")
    write_atlas(tmp_path / "other.dlabel.nii", size=10242)
    for name in ("cut.dtseries.nii", "volume.dtseries.nii", "other.dlabel.nii"):
        with pytest.raises(InputError, match=name):
            read_cifti(tmp_path / name, TR)
    with pytest.raises(InputError, match="on another mesh"):
        read_dense_labels(tmp_path / "other.dlabel.nii", read_cifti(good, TR)[1])


@pytest.mark.parametrize(
    ("places", "order"), [(PARCELS, [2, 0, 1]), (DENSE, np.roll(np.arange(24), 4))]
)
def test_the_same_places_in_another_order_are_the_same_channels(tmp_path, places, order):
    files = [tmp_path / f"{name}.{'pd'[places is DENSE]}tseries.nii" for name in "ab"]
    values = write_series(files[0], places, tmp_path / "words.tsv", 0)
    axes = (cifti2.SeriesAxis(0, TR, len(values)), places[np.array(order)])
    cifti2.Cifti2Image(values[:, order], axes).to_filename(files[1])
    np.testing.assert_array_equal(*read_scans([[str(file)] for file in files], {}, tr=TR).matrices)
    series, geometries, _ = zip(*(read_cifti(file, TR) for file in files), strict=True)
    mean, _ = CommonSpace.of(geometries, ["fsLR"] * 2).mean([run[0] for run in series])
    np.testing.assert_allclose(mean, values[0], atol=1e-6)
