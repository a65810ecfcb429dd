"""Results that the released commit wrote, as tests/released/record.py recorded them."""

import json
import re
import shutil
import tarfile

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
import yaml

import brainalign
from small_study import ROOT
from tasks import run_tasks, stale_tasks

# The release did not centre features that skip the PCA, so a sample without words stood out. In
# these studies that concerns surprisal and RSA in fMRI.
CORRECTED = {"fmri": ("rsa.tsv", "rsa_group.tsv"), "meg": ()}
# One trial of 200 may turn with the rounding of another processor.
TOLERANCE = 0.011
# The changelog's changes that no key undoes: intervals, with the p and q that follow from them,
# and ceilings. A ceiling's r and counts are over the channels that have one.
REDEFINED = {
    "best_layers.tsv": ["low", "high"],
    "contrasts.tsv": ["low", "high", "p", "q"],
    "controls.tsv": ["unique_low", "unique_high"],
    "controls_group.tsv": ["unique_low", "unique_high"],
    "ceiling.tsv": ["r", "ceiling", "ratio", "n_channels"],
    "ceiling_group.tsv": ["r", "ceiling", "ratio", "r_sem", "n_subjects"],
    "scores.tsv": ["p", "q"],
    "group.tsv": ["p", "q"],
}
# These studies try only some shifts, which are now others. The test's r at the true timing stays.
OF_THE_SHIFTS = ["p", "q", "p_familywise", "n_significant", "n_familywise", "n_both"]


@pytest.fixture(scope="module")
def released(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    with tarfile.open(ROOT / "tests/released/format-1.tar.xz") as archive:
        archive.extractall(folder, filter="data")
    return folder


def with_earlier_defaults(config):
    """Merge in the changelog's lines for the data set's kind, and keep what the config sets."""
    section = (ROOT / "CHANGELOG.md").read_text().split("### Getting the earlier scores")[1]
    section, kind = section.split("\n### ")[0], config["dataset"]["kind"]
    (for_all,) = re.findall(r"```yaml\n(.*?)```", section, re.DOTALL)
    (for_kind,) = re.findall(rf"^\|[^|]*`{kind}`[^|]*\|(.*)\|$", section, re.MULTILINE)
    for lines in [for_all, *re.findall("`(.*?)`", for_kind)]:
        for key, value in yaml.safe_load(lines).items():
            own = config.get(key, value)
            config = config | {key: value | own if isinstance(value, dict) else own}
    return config


@pytest.fixture(scope="module", params=["fmri", "meg"])
def upgraded(request, released, tmp_path_factory):
    """The study's name, and its results before and after a run in their folder."""
    folder = shutil.copytree(
        released / request.param, tmp_path_factory.mktemp("upgraded") / "study"
    )
    config = with_earlier_defaults(yaml.safe_load((folder / "study.yaml").read_text()))
    (folder / "results/tables/earlier.tsv").write_text("of\nanother config\n")
    run_tasks(folder, config)
    assert not stale_tasks(folder, config)
    return request.param, released / request.param / "results", folder / "results"


def unaffected(path):
    table = pd.read_csv(path, sep="\t")
    if path.name != "perplexity.tsv":
        table = table[~table.isin(["surprisal"]).any(axis=1)]
    is_ceiling = path.parts[-4:-2] == ("channels", "ceiling")
    redefined = ["ceiling"] if is_ceiling else REDEFINED.get(path.name, [])
    if path.name.startswith("time_shift") or "time_shift" in path.parts:
        redefined = OF_THE_SHIFTS
    elif path.parent.name == "figures":
        redefined = [*redefined, "p", "q"]
    if "shift" in table:
        table = table[table["shift"] == 0].reset_index(drop=True)
    return table.drop(columns=table.columns.intersection(redefined))


def columns(path):
    return pd.read_csv(path, sep="\t", nrows=0).columns.tolist()


def files(folder, *patterns):
    found = (path for pattern in patterns for path in folder.rglob(pattern) if path.is_file())
    return sorted(path.relative_to(folder) for path in found if not path.name.startswith("."))


@pytest.mark.parametrize("name", ["fmri", "meg"])
def test_a_released_folder_opens_whole(released, name):
    results = brainalign.open_results(released / name / "results")
    assert len(results.tables) > 15
    for table in results.tables:
        expected = pd.read_csv(results.folder / f"tables/{table}.tsv", sep="\t")
        assert results.table(table).shape == expected.shape
    for row in results.table("scores").query("region == 'all'").to_dict("records"):
        which = {key: row[key] for key in ("subject", "model", "attention", "layer", "context")}
        assert np.nanmean(results.scores(**which).r) == pytest.approx(row["r"], abs=1e-6)
        if name == "fmri":
            assert results.map("r", **which).get_fdata().mean() == pytest.approx(row["r"], abs=1e-5)


def test_a_run_in_it_loses_no_file(upgraded):
    _, before, after = upgraded
    undocumented = ("summary.json", "previous.json")
    assert [
        p for p in files(before, "*") if not (after / p).exists() and p.name not in undocumented
    ] == []
    assert (after / "tables/earlier.tsv").read_text() == "of\nanother config\n"


def test_its_tables_hold_the_released_figures(upgraded):
    name, before, after = upgraded
    for path in (own for own in files(before, "*.tsv") if own.name not in CORRECTED[name]):
        old, new = (unaffected(folder / path) for folder in (before, after))
        names = columns(before / path)
        assert [own for own in columns(after / path) if own in names] == names, path
        new = new[old.columns]
        if path.name == "penalties.tsv":  # Between the smallest penalties, rounding decides.
            old, new = (own.drop(columns="at_lowest") for own in (old, new))
        exact = [
            column for column in old if column == "r" or column.startswith(("r_", "r2_", "rho"))
        ]
        pd.testing.assert_frame_equal(new[exact], old[exact], atol=2e-4, rtol=0, obj=str(path))
        pd.testing.assert_frame_equal(new, old, atol=TOLERANCE, rtol=0, obj=str(path))


def test_a_ceiling_is_the_root_of_the_released_r_between_the_two_subjects(upgraded):
    name, before, after = upgraded
    paths = files(before, "channels/ceiling/subjects/*.tsv")
    assert len(paths) == 2
    for path in paths:
        old, new = (pd.read_csv(own / path, sep="\t")["ceiling"] for own in (before, after))
        assert new.notna().tolist() == (old > 0.3).tolist()  # Noise stays far below that.
        # In MEG one subject lacks some epochs, so the two had not quite the same r.
        tolerance = 2e-4 if name == "fmri" else 0.01
        np.testing.assert_allclose(new.dropna(), np.sqrt(old[new.notna()]), atol=tolerance)


def test_its_documented_arrays_and_maps_are_as_released(upgraded):
    _, before, after = upgraded
    for path in files(before, "*.npz"):
        old, new = (np.load(folder / path) for folder in (before, after))
        assert set(old) <= set(new), path
        for name in old if "surprisal" not in path.parts or "embeddings" in path.parts else []:
            assert old[name].shape == new[name].shape, (path, name)
            if "time_shift" in path.parts:
                np.testing.assert_allclose(new["r"][0], old["r"][0], atol=2e-4, err_msg=str(path))
            elif name == "timeline":  # Further keys may join the released ones.
                was, now = (json.loads(own[name].item()) for own in (old, new))
                assert was.items() <= now.items(), path
            elif old[name].dtype.kind == "U" and name != "provenance":
                assert old[name].tolist() == new[name].tolist(), (path, name)
            elif old[name].dtype.kind != "U" and name not in ("penalties", "penalty_edges"):
                np.testing.assert_allclose(
                    new[name], old[name], atol=0.021, err_msg=f"{path} {name}"
                )
    for path in (own for own in files(before, "*.nii.gz") if "surprisal" not in own.parts):
        old, new = (nib.load(folder / path) for folder in (before, after))
        np.testing.assert_array_equal(new.affine, old.affine)
        if "time_shift" in path.parts and not path.name.endswith("_r.nii.gz"):
            continue
        expected = old.get_fdata()
        if path.name.endswith("_ceiling.nii.gz"):
            expected = np.sqrt(np.where(expected > 0.3, expected, np.nan))
        np.testing.assert_allclose(new.get_fdata(), expected, atol=TOLERANCE, err_msg=str(path))
