import nibabel as nib
import numpy as np
import pytest
from nilearn import masking, signal
from scipy.stats import zscore

from brainalign.core.errors import InputError
from brainalign.core.recording import searchlights
from brainalign.core.timeline import Timeline
from brainalign.encoding.cleaning import clean
from brainalign.io.npz import load_arrays
from brainalign.io.recordings.masks import read_mask
from brainalign.io.stored_inputs import load_recording, save_recording
from small_study import AFFINE, INSIDE

TIMELINE = Timeline(runs=[120, 150], tr=2, trim=(4, 2))


@pytest.fixture
def raw():
    return 1e4 + np.random.default_rng(0).standard_normal((270, 6)).cumsum(0)


@pytest.mark.filterwarnings("ignore:.*confounds will be standardized")
def test_each_run_is_trimmed_filtered_and_scaled_as_by_nilearn(raw):
    options = {"t_r": 2, "high_pass": 0.01, "filter": "cosine", "detrend": False}
    expected = [
        zscore(signal.clean(run, standardize=None, **options)) for run in (raw[4:118], raw[124:268])
    ]
    recording = clean(raw, TIMELINE, high_pass=0.01)
    np.testing.assert_allclose(recording.data, np.concatenate(expected), atol=1e-5)
    assert recording.runs.tolist() == [0] * 114 + [1] * 144


@pytest.mark.parametrize("high_pass", [None, 0.01])
def test_constant_and_nan_channels_are_left_out(raw, high_pass):
    whole = clean(raw, TIMELINE, high_pass).data
    raw[:, 0] = 0.1
    raw[120:, 1] = 7
    raw[50, 2] = np.nan
    raw[200, 3] = np.inf
    raw[0, 4] = np.nan  # trimmed away
    recording = clean(raw, TIMELINE, high_pass)
    assert np.flatnonzero(recording.is_constant).tolist() == [0, 1]
    assert np.flatnonzero(recording.is_missing).tolist() == [2, 3]
    np.testing.assert_allclose(recording.data, whole[:, 4:], atol=1e-6)


def test_searchlights_hold_the_kept_voxels_within_the_radius(raw):
    positions = np.array([[0, 0, 0], [3, 0, 0], [6, 0, 0], [6, 3, 0], [0, 0, 9], [0, 0, 6.0]])
    raw[:, 1] = 0
    rows = clean(raw, TIMELINE, positions=positions).neighbourhoods(6).toarray()
    assert [np.flatnonzero(row).tolist() for row in rows] == [
        [0, 1, 4], [0, 1, 2], [1, 2], [3, 4], [0, 3, 4],
    ]  # fmt: skip
    assert searchlights(np.argwhere(np.ones((5, 5, 5))) * 3.0, 6).sum(axis=1).max() == 33


def test_channels_are_in_nilearns_order_and_maps_keep_the_space(tmp_path):
    image = nib.Nifti1Image(INSIDE.astype(np.uint8)[..., None], AFFINE)
    image.set_sform(AFFINE, "mni")
    image.to_filename(tmp_path / "mask.nii")
    mask = read_mask(tmp_path / "mask.nii")
    values = np.arange(INSIDE.sum()) + 0.5
    mask.to_image(values, 0, "").to_filename(tmp_path / "map.nii")
    written = nib.load(tmp_path / "map.nii")
    np.testing.assert_array_equal(masking.apply_mask(written, nib.squeeze_image(image)), values)
    np.testing.assert_array_equal(written.affine, AFFINE)
    assert written.header["sform_code"] == 4
    assert mask.positions[0].tolist() == [30, -16, 6]


def test_a_file_that_is_no_mask_is_refused(tmp_path):
    (tmp_path / "mask.nii").write_text("text")
    with pytest.raises(InputError, match=r"dataset\.mask: .*mask\.nii"):
        read_mask(tmp_path / "mask.nii")


@pytest.mark.parametrize("high_pass", [None, 0.01])
def test_trend_drift_and_confounds_are_removed_in_one_regression(raw, high_pass):
    confounds = np.random.default_rng(1).standard_normal((270, 3)).cumsum(0)
    raw += 5 * confounds[:, :1]
    expected = []
    for kept in (np.arange(4, 118), np.arange(124, 268)):
        n = len(kept)
        orders = np.arange(int(2 * n * 2 * (high_pass or 0)) + 1)
        cosines = np.cos(np.pi * np.outer(np.arange(n) + 0.5, orders) / n)
        nuisance = np.column_stack([cosines, kept, confounds[kept]])
        expected.append(zscore(raw[kept] - nuisance @ np.linalg.lstsq(nuisance, raw[kept])[0]))
    redundant = np.column_stack([confounds, np.ones(270), confounds[:, 0], np.full(270, np.nan)])
    recording = clean(raw, TIMELINE, high_pass, detrend=True, confounds=np.split(redundant, [120]))
    np.testing.assert_allclose(recording.data, np.concatenate(expected), atol=1e-4)


def test_confounds_that_would_leave_nothing_are_refused(raw):
    confounds = np.random.default_rng(1).standard_normal((270, 100))
    with pytest.raises(InputError, match=r"dataset\.confounds: 100 regressors .* run 1"):
        clean(raw, TIMELINE, confounds=np.split(confounds, [120]))


def test_a_recording_survives_storage(tmp_path, raw):
    recording = clean(raw, TIMELINE)
    save_recording(tmp_path / "recording.npz", recording)
    np.testing.assert_equal(vars(load_recording(tmp_path / "recording.npz")), vars(recording))


def test_a_later_format_is_refused(tmp_path):
    np.savez(tmp_path / "later.npz", format_version=2)
    with pytest.raises(InputError, match="format version 2"):
        load_arrays(tmp_path / "later.npz")
