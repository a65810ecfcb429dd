"""NIfTI, GIFTI, parcels and given searchlights, against nilearn."""

import tracemalloc

import nibabel as nib
import numpy as np
import pytest
from nilearn import image, maskers, masking
from nilearn.datasets import load_fsaverage

from brainalign.core.errors import InputError
from brainalign.core.recording import Recording
from brainalign.core.timeline import Timeline
from brainalign.encoding.cleaning import clean
from brainalign.io.checks import Checks
from brainalign.io.recordings import nifti
from brainalign.io.recordings.masks import read_mask
from brainalign.io.recordings.neighbourhoods import read_pairs
from brainalign.io.recordings.scans import read_scans
from lab_files import write_gifti
from small_study import AFFINE, INSIDE

BOLD = np.random.default_rng(0).normal(500, 20, (*INSIDE.shape, 25)).astype(np.float32)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(nifti, "_VALUES_PER_BLOCK", 1000)
    save("bold.nii.gz", BOLD)
    save("mask.nii", INSIDE.astype(np.uint8))


def save(name, values, affine=AFFINE):
    nib.Nifti1Image(values, affine).to_filename(name)


def read(file, smoothing=None, order="numpy", **companions):
    companions = {key: [path] for key, path in companions.items()}
    return read_scans([[file]], companions, tr=2, smoothing=smoothing, mask_order=order)


@pytest.mark.parametrize("fwhm", [None, 6])
def test_a_run_is_smoothed_and_masked_as_by_nilearn(fwhm):
    expected = masking.apply_mask("bold.nii.gz", "mask.nii", smoothing_fwhm=fwhm)
    np.testing.assert_allclose(
        read("bold.nii.gz", fwhm, mask="mask.nii").matrices[0], expected, rtol=1e-5
    )


def test_a_matrix_in_matlabs_order_is_smoothed_in_its_volume():
    np.save("a.npy", BOLD.T[:, INSIDE.T])
    smoothed = image.smooth_img(nib.Nifti1Image(BOLD * INSIDE[..., None], AFFINE), 6).get_fdata()
    scans = read("a.npy", 6, "matlab", mask="mask.nii")
    np.testing.assert_allclose(scans.matrices[0], smoothed.T[:, INSIDE.T], rtol=1e-5)
    assert scans.volume.positions[1].tolist() == [24, -20, 6]


@pytest.mark.filterwarnings("ignore::FutureWarning")
def test_parcels_are_averaged_as_by_nilearn():
    save("atlas.nii", np.random.default_rng(0).choice([0, 7, 3, 12], INSIDE.shape).astype(np.int16))
    scans = read("bold.nii.gz", labels="atlas.nii")
    expected = maskers.NiftiLabelsMasker("atlas.nii").fit_transform("bold.nii.gz")
    np.testing.assert_allclose(scans.matrices[0], expected, rtol=1e-5)
    assert scans.regions == ["3", "7", "12"]


@pytest.mark.parametrize("kind", ["raw", "stripped", "centred"])
def test_a_computed_mask_finds_the_brain(kind):
    rng = np.random.default_rng(0)
    brain = np.zeros((20, 20, 20), bool)
    brain[4:16, 4:16, 4:16] = True
    noise = rng.standard_normal((20, 20, 20, 8))
    inside = (kind != "centred") * rng.uniform(600, 900, brain.shape)[..., None] + noise
    save("a.nii", np.where(brain[..., None], inside, (kind == "raw") * (30 + noise)))
    found = read("a.nii").volume.inside
    assert not (found & ~brain).any()
    assert found.sum() > 0.9 * brain.sum()


def test_a_run_is_never_in_memory_whole():
    values = np.random.default_rng(0).integers(900, 999, (30, 30, 30, 200), np.int16)
    save("big.nii.gz", values)
    save("few.nii", (np.arange(27000).reshape(30, 30, 30) < 100).astype(np.uint8))
    tracemalloc.start()
    read_scans([["big.nii.gz"]] * 2, {"mask": ["few.nii"]}, tr=2)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < values.nbytes / 2


def test_faulty_images_are_refused_by_name(tmp_path):
    save("short.nii", INSIDE[1:].astype(np.uint8))
    save("moved.nii", INSIDE.astype(np.uint8), np.abs(AFFINE))
    (tmp_path / "cut.nii.gz").write_bytes((tmp_path / "bold.nii.gz").read_bytes()[:5000])
    np.save("turned.npy", BOLD[INSIDE])
    for file, mask, message in [
        ("bold.nii.gz", "short.nii", r"short.nii has the shape \(7, 4, 3\), but bold.nii.gz has"),
        ("bold.nii.gz", "moved.nii", "moved.nii has another affine than bold.nii.gz"),
        ("bold.nii.gz", "bold.nii.gz", "bold.nii.gz is not a 3-D"),
        ("mask.nii", "mask.nii", "mask.nii is not a 4-D"),
        ("cut.nii.gz", "mask.nii", "cut.nii.gz cannot be read .* cut short"),
        ("turned.npy", "mask.nii", "turned.npy has 25 columns. The matrix is transposed"),
    ]:
        with pytest.raises(InputError, match=message):
            read(file, mask=mask)


def test_a_mesh_gives_two_rings_and_smooths_to_the_width_asked_for():
    sphere = load_fsaverage()["sphere"].parts["left"]
    sphere.to_gifti("mesh.surf.gii")
    values = np.zeros((2, sphere.n_vertices))
    values[0], values[0, 5000] = 1e-9, 1
    write_gifti("a.func.gii", values)
    scans = read("a.func.gii", 20, mesh="mesh.surf.gii")
    assert np.median(scans.mesh.two_rings().sign().sum(axis=1)) == 1 + 6 + 12
    squares = ((sphere.coordinates - sphere.coordinates[5000]) ** 2).sum(axis=1)
    sigma = np.sqrt(np.average(squares, weights=scans.matrices[0][0]) / 2)
    assert 2.355 * sigma == pytest.approx(20, rel=0.1)


def test_given_searchlights_lose_the_channels_left_out(tmp_path):
    np.save("n.npy", [[0, 1, 2.0], [1, -1, -1], [2, 3, 3], [1, -1, -1]])
    raw = np.random.default_rng(0).standard_normal((9, 4)) * [1, 0, 1, 1]
    cleaned = vars(clean(raw, Timeline([9], 1)))
    recording = Recording(**cleaned | {"neighbours": read_pairs(tmp_path / "n.npy", 4)})
    assert recording.neighbourhoods(0).toarray().tolist() == [[1, 1, 0], [0, 1, 1], [0, 0, 1]]


@pytest.mark.parametrize("index", [2, -2, 0.5, np.nan])
def test_a_neighbour_out_of_range_is_refused(tmp_path, index):
    np.save("n.npy", [[0, -1], [1, index]])
    with pytest.raises(
        InputError, match=r"n\.npy has the index .* in row 1, which is out of range"
    ):
        read_pairs(tmp_path / "n.npy", 2)


def save_with_tr(step, unit):
    bold = nib.Nifti1Image(BOLD, AFFINE)
    bold.header.set_zooms((*bold.header.get_zooms()[:3], step))
    bold.header.set_xyzt_units("mm", unit)
    bold.to_filename("timed.nii")


@pytest.mark.parametrize(
    ("step", "unit"),
    [(2, "sec"), (2000, "msec"), (2000, "unknown"), (2, "msec"), (1, "sec"), (0, "sec")],
)
def test_a_header_with_the_tr_in_any_unit_or_with_a_placeholder_passes(caplog, step, unit):
    save_with_tr(step, unit)
    read("timed.nii", mask="mask.nii")
    assert not caplog.text


@pytest.mark.parametrize(("step", "unit", "seconds"), [(1.5, "sec", 1.5), (1000, "msec", 1)])
def test_a_header_with_another_tr_is_refused_unless_it_is_overruled(caplog, step, unit, seconds):
    save_with_tr(step, unit)
    with pytest.raises(InputError, match=rf"timed\.nii gives a TR of {seconds} s.*dataset\.tr"):
        read("timed.nii", mask="mask.nii")
    read_scans([["timed.nii"]], {"mask": ["mask.nii"]}, tr=2, checks=Checks(skip_checks=["tr"]))
    assert "gives a TR" in caplog.text


def test_a_region_that_is_a_map_of_probabilities_must_be_thresholded():
    chances = np.linspace(0, 1, INSIDE.size, dtype=np.float32).reshape(INSIDE.shape)
    save("map.nii", chances)
    with pytest.raises(InputError, match=r"regions\.masks\.a: map\.nii .* Threshold it"):
        read_mask("map.nii", key="regions.masks.a")
    save("map.nii", chances * (chances > 0.2))
    assert read_mask("map.nii", key="regions.masks.a").n_channels == (chances > 0.2).sum()
