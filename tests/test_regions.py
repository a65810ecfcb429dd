"""Regions from atlases, and the space that subjects share. The atlases are made up."""

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from nibabel.affines import apply_affine

from brainalign.core.errors import InputError
from brainalign.core.layout import Layout
from brainalign.core.recording import Recording
from brainalign.core.timeline import Timeline
from brainalign.core.volume import Volume, space_of
from brainalign.io.regions.aal import paper_groups
from brainalign.io.regions.atlas import read_names
from brainalign.io.regions.sources import RegionKeys
from brainalign.io.regions.space import CommonSpace, space_name
from brainalign.io.stored_inputs import load_regions, save_layout, save_recording
from brainalign.study.arguments import Prepared
from brainalign.study.jobs import regions
from small_study import AFFINE, INSIDE

NAMES = {2001: "Angular_L", 2002: "Precuneus_R", 9000: "Frontal_Med_Orb_L"}
XML = "".join(f"<label><index>{n}</index><name>{name}</name></label>" for n, name in NAMES.items())
POSITIONS = apply_affine(AFFINE, np.argwhere(INSIDE))


def volume_of(inside=INSIDE, affine=AFFINE, code="mni"):
    return Volume.of_mask(space_of(inside.shape, affine, code), inside)


def write_atlas(path):
    """At 1 mm and with x the other way round: one label each side of x = 19.5, one far away."""
    x = np.arange(60)[:, None, None] * np.ones((1, 40, 30))
    labels = np.select([x > 55, x > 19.5], [9000, 2002], 2001).astype(np.int16)
    path.parent.mkdir(parents=True, exist_ok=True)
    nib.Nifti1Image(labels, nib.affines.from_matvec(np.eye(3), [0, -30, 0])).to_filename(path)
    path.with_suffix(".xml").write_text(f"<atlas><data>{XML}</data></atlas>")
    return str(path)


def find_regions(folder, code="mni", **sources):
    layout, recording = folder / "layout.npz", folder / "recording.npz"
    save_layout(layout, Layout(Timeline([9], 1), [], volume_of(code=code)))
    nothing = np.zeros(len(POSITIONS), bool)
    save_recording(recording, Recording(np.empty(0), np.zeros(9), nothing, nothing))
    regions.find_regions(
        group=Prepared(["a"], [layout], [recording], "files"),
        sources=[RegionKeys(**sources).of_subject("a")],
        channels=None,
        space=None,
        shares_geometry=False,
        folder=folder / "regions",
        table=folder / "regions.tsv",
    )
    members = load_regions(folder / "regions", "a").members
    return {name: own.tolist() for name, own in members.items()}


LEFT, RIGHT = (
    np.flatnonzero(side).tolist() for side in (POSITIONS[:, 0] < 19.5, POSITIONS[:, 0] > 19.5)
)


@pytest.mark.parametrize("source", ["a local copy", "nilearn's"])
def test_an_atlas_on_another_grid_gives_the_papers_regions(tmp_path, monkeypatch, caplog, source):
    monkeypatch.setenv("NILEARN_DATA", str(tmp_path))
    image = write_atlas(tmp_path / "aal_SPM12/aal/atlas/AAL.nii")
    found = find_regions(tmp_path, aal=image if source == "a local copy" else "nilearn")
    assert (found["2b"], found["2c"], found["2e"], found["group_1"]) == (LEFT, RIGHT, [], [])
    assert len(found["group_2"]) == len(POSITIONS)
    assert "without a scored channel in 1 subject: 1a, 1b, 2a, 2d, 2e, group_1" in caplog.text
    assert (
        pd.read_csv(tmp_path / "regions.tsv", sep="\t").set_index("region")["n_scored"]["2e"] == 0
    )


def test_aal_needs_mni_space(tmp_path):
    with pytest.raises(InputError, match="not known to be in MNI space"):
        find_regions(tmp_path, "scanner", aal=write_atlas(tmp_path / "AAL.nii"))


def test_labels_masks_and_names_by_channel(tmp_path):
    image = write_atlas(tmp_path / "atlas.nii")
    top = np.zeros(INSIDE.shape, np.uint8)
    top[:, :, 2] = 1
    nib.Nifti1Image(top, AFFINE).to_filename(tmp_path / "top.nii")
    (tmp_path / "own.txt").write_text("\nsecond\n" + "\n" * 90)
    files = {"masks": {"top": str(tmp_path / "top.nii")}, "channels": str(tmp_path / "own.txt")}
    assert find_regions(tmp_path, labels=image, **files) == {
        "second": [1],
        **{"2001": LEFT, "2002": RIGHT, "9000": []},
        "top": np.flatnonzero(POSITIONS[:, 2] == 12).tolist(),
    }
    with pytest.raises(InputError, match="the name 2001 is taken"):
        find_regions(tmp_path, labels=image, masks={"2001": image})


@pytest.mark.parametrize(
    "text",
    [
        "index\tname\n2001\tAngular_L\n2002\tPrecuneus_R\n",
        "Name;Colour;Index\r\nAngular_L;red;2001,0\r\nPrecuneus_R;blue;2002\r\n",
        "# a lookup table\n2001  Angular_L  1 2 3 0\n2002  Precuneus_R  4 5 6 0\n",
        '2001  255 0 0  1 1 1  "Angular_L"\n2002  255 9 0  1 1 1  "Precuneus_R"\n',
        "1 Angular_L 2001\n2 Precuneus_R 2002\n",
    ],
)
def test_names_of_labels(tmp_path, text):
    (tmp_path / "a.txt").write_text(text)
    names = read_names(tmp_path / "a.txt", ["2001", "2002"])
    assert (names["2001"], names["2002"]) == ("Angular_L", "Precuneus_R")
    with pytest.raises(InputError, match="no name for the label 7"):
        read_names(tmp_path / "a.txt", ["2001", "7"])


def test_names_with_spaces_never_merge_regions(tmp_path):
    (tmp_path / "a.txt").write_text("1 Frontal Pole\n2 Frontal Medial Cortex\n")
    assert read_names(tmp_path / "a.txt", ["1", "2"]) == {
        "1": "Frontal Pole",
        "2": "Frontal Medial Cortex",
    }
    (tmp_path / "a.txt").write_text("1 Area 4\n2 Area 6\n")
    with pytest.raises(InputError, match="repeat a name"):
        read_names(tmp_path / "a.txt", ["1", "2"])


def test_the_papers_groups_from_aal_names():
    groups = {
        "Frontal_Inf_Tri_L": "1a", "Temporal_Sup_R": "1b", "Temporal_Sup_L": "2b",
        "Frontal_Sup_2_L": "2a", "Frontal_Sup_Medial_R": "2d", "Frontal_Med_Orb_L": "2e",
        "Frontal_Mid_Orb_L": None, "Temporal_Pole_Sup_L": None, "Cuneus_L": None,
    }  # fmt: skip
    positions = np.zeros((len(groups), 3))
    positions[2, 1] = -50
    found = paper_groups(list(groups), positions)
    assert [next((g for g in found if at in found[g]), None) for at in range(9)] == [
        *groups.values()
    ]


@pytest.mark.parametrize(
    ("code", "declared", "shares_mask", "is_common"),
    [
        ("mni", None, False, True),
        ("aligned", "MNI152", False, True),
        ("scanner", None, True, True),
        ("scanner", None, False, False),
        ("aligned", "T1w", True, False),
        ("aligned", "ACPC", False, False),
    ],
)
def test_equal_grids_alone_make_no_common_space(code, declared, shares_mask, is_common):
    volume = volume_of(code=code)
    spaces = [space_name(volume, declared, shares_mask)] * 2
    assert (CommonSpace.of([volume, volume], spaces) is not None) == is_common


def test_the_group_mean_joins_voxels_by_their_place():
    mirrored = AFFINE @ nib.affines.from_matvec(np.diag([-1, 1, 1]), [7, 0, 0])
    inside = np.ones(INSIDE.shape, bool)
    inside[:2] = False
    volumes = [volume_of(), volume_of(inside, mirrored), volume_of(inside, mirrored)]
    common = CommonSpace.of(volumes, ["MNI"] * 3)
    mean, counts = common.mean([volume.positions[:, 0] for volume in volumes])
    x = common.geometry.positions[:, 0]
    np.testing.assert_array_equal(mean, np.where(x > 12, x, np.nan))
    assert set(counts[x > 12]) == {2, 3}
