"""BIDS as scanners and fMRIPrep leave it. All of it is SIMULATED."""

import json
from contextlib import nullcontext
from pathlib import Path

import nibabel as nib
import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from brainalign.core.errors import InputError
from brainalign.io.checks import Checks
from brainalign.io.recordings.registration import check_registration
from brainalign.workflow.plan import plan_study
from plain_study import TR, config_of, response, scores, write_story
from tasks import run_tasks

SCORES = "results/tables/scores.tsv"
DERIVED = Path("bids/derivatives/fmriprep")
RATE = {"rate": {"kind": "properties", "properties": ["rate"]}}
N = 120


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def func(root, name):
    """The start of a run's paths, for a name such as ses-a_task-x_run-1."""
    session = name.partition("_")[0] * name.startswith("ses-")
    (folder := Path(root) / "sub-01" / session / "func").mkdir(parents=True, exist_ok=True)
    return f"{folder}/sub-01_{name}"


def write_table(path, **columns):
    pd.DataFrame(columns).to_csv(path, sep="\t", index=False, na_rep="n/a")


def write_run(name, volumes=None, space="_space-MNI", **sidecar):
    volumes = np.ones((2, 2, 2, N)) if volumes is None else volumes
    stem = func(DERIVED, name) + space
    nib.save(nib.Nifti1Image(np.float32(volumes), np.eye(4)), f"{stem}_desc-preproc_bold.nii")
    mask = nib.Nifti1Image(np.ones(volumes.shape[:3], np.uint8), np.eye(4))
    nib.save(mask, f"{stem}_desc-brain_mask.nii")
    Path(f"{stem}_desc-preproc_bold.json").write_text(json.dumps({"RepetitionTime": TR}))
    Path(f"{func('bids', name)}_bold.json").write_text(json.dumps(sidecar))


def heard(path, seed, delay=0):
    """Writes a story. Returns the volumes of a scan that began `delay` seconds before it."""
    words, onsets = write_story(Path(path), seed, N - 10)
    signal = response(np.array(list(map(len, words))), onsets + delay, N)
    return 100 + signal + 0.3 * np.random.default_rng(seed).standard_normal((2, 2, 2, N))


def bids(**keys):
    return config_of() | {"dataset": {"kind": "bids", "folder": str(DERIVED), **keys}}


def score(config):
    log = run_tasks(".", config, SCORES).log
    return scores(Path())[1], log


def pairs(**keys):
    """Each run's name, with the name of its words file."""
    subject = plan_study(bids(**keys)).dataset.subjects["01"]
    names = [Path(run[0]).name.partition("_space")[0][7:] for run in subject.runs]
    return list(zip(names, (Path(file).stem for file in subject.words), strict=True))


def write_sections(*numbers):
    for seed, number in enumerate(numbers):
        write_story(Path(f"part{number}.tsv"), seed, 10)


def write_noise_with_bright_starts(column):
    rng = np.random.default_rng(0)
    for run, n_bright in enumerate([3, 2, 0, 4], start=1):
        name, volumes = f"task-x_run-{run}", rng.normal(100, 1, (3, 3, 3, N))
        volumes[..., :n_bright] += 40
        write_run(name, volumes)
        write_story(Path(f"{func('bids', name)}_events.tsv"), run)
        flags = {
            f"{column}{at:02}": 1 * (np.arange(N) == at) for at in range(n_bright * bool(column))
        }
        write_table(
            f"{func(DERIVED, name)}_desc-confounds_timeseries.tsv", csf=rng.random(N), **flags
        )


@pytest.mark.parametrize(
    ("column", "keys"),
    [
        ("non_steady_state_outlier", {}),
        ("non_steady_state_outlier", {"confounds": "all", "trim": [1, 0]}),
        ("NonSteadyStateOutlier", {"confounds": ["csf"]}),
    ],
)
def test_flagged_first_volumes_do_not_make_noise_predictable(column, keys):
    write_noise_with_bright_starts(column)
    config = bids(**{"trim": [0, 0]} | keys) | {"models": RATE}
    r, log = score(config)
    assert abs(r) < 0.05
    assert "brighter" not in log
    assert "non-steady-state" in plan_study(config).dataset.settings.methods_details()[0]


def test_bright_first_volumes_are_taken_out_without_flags_too():
    write_noise_with_bright_starts("")
    r, log = score(bids(trim=[0, 0]) | {"models": RATE})
    assert abs(r) < 0.05
    assert "in each of the 3 runs" in log


def test_so_are_those_of_a_later_hearing():
    write_story(Path("a.tsv"), 0)
    hearings = np.random.default_rng(0).normal(100, 1, (2, N, 30))
    hearings[1, :3] += 40
    for repeat, values in enumerate(hearings, start=1):
        np.save(f"s1_a_{repeat}.npy", values)
    config = config_of(words="{run}.tsv", recordings="s{subject}_{run}_{repeat}.npy")
    config["dataset"] |= {"trim": [0, 0], "high_pass": None}
    run_tasks(".", config, "prepare")
    data = np.load("results/cache/recordings/1.npz")["data"]
    assert abs(data[:3].mean()) < 0.3
    assert np.corrcoef(data[3:].ravel(), hearings.mean(axis=0)[3:].ravel())[0, 1] > 0.97


def test_flags_for_another_number_of_volumes_are_refused():
    write_run("task-x", heard(f"{func('bids', 'task-x')}_events.tsv", 0))
    table = f"{func(DERIVED, 'task-x')}_desc-confounds_timeseries.tsv"
    write_table(table, non_steady_state_outlier00=np.arange(N + 4) == 0)
    with pytest.raises(
        InputError, match=r"124 rows for 120 volumes.*flags to dataset\.skip_checks"
    ):
        run_tasks(".", bids(), "prepare")
    assert "124 rows" in run_tasks(".", bids(skip_checks=["flags"]), "prepare").log


@pytest.mark.parametrize("table", ["confounds.tsv", "confounds.npy"])
def test_flags_count_in_any_table_of_confounds_with_a_header(table):
    values = heard("words.tsv", 0).reshape(-1, N).T
    values[0] += 50 * table.endswith(".tsv")
    np.save("s1.npy", values)
    drift = np.random.default_rng(5).random(N)
    np.save("confounds.npy", drift[:, None])
    write_table("confounds.tsv", csf=drift, non_steady_state_outlier00=1 * (np.arange(N) == 0))
    config = config_of(recordings="s{subject}.npy")
    config["dataset"] |= {"confounds_file": table}
    config["dataset"]["confounds"] = ["csf"] if table.endswith(".tsv") else "all"
    run_tasks(".", config, SCORES)
    assert scores(Path())[1] > 0.85


def write_late_story(name, words, seed, delay, duration=2 * (N - 10)):
    write_run(name, heard(words, seed, delay))
    events = {"onset": [0, delay], "duration": [delay, duration], "trial_type": ["rest", "story"]}
    write_table(f"{func('bids', name)}_events.tsv", **events)


def test_each_runs_words_start_with_its_own_stimulus():
    for run, delay in [(1, 12), (2, 0), (3, 6)]:
        write_late_story(f"task-x_run-{run}", f"part{run}.tsv", run, delay)
    r, log = score(bids(words="part{run}.tsv"))
    assert r > 0.85
    assert "at 12 s" in log
    assert "start_time is taken as -6" in log
    r, log = score(bids(words="part{run}.tsv", start_time=0))
    assert r < 0.5
    assert "start_time" not in log


def test_words_that_are_on_the_scans_clock_already_are_not_moved():
    write_late_story("task-x", "words.tsv", 0, 12)
    words = pd.read_csv("words.tsv", sep="\t")
    write_table("words.tsv", word=words["word"], onset=words["onset"] + 12)
    r, log = score(bids(words="words.tsv"))
    assert r > 0.85
    assert "start_time" not in log


@pytest.mark.parametrize("duration", [np.nan, 2 * N])
def test_words_that_fit_two_clocks_are_refused(duration):
    write_late_story("task-x", "words.tsv", 0, 12, duration)
    pd.read_csv("words.tsv", sep="\t").query("onset > 12").to_csv("words.tsv", index=False)
    with pytest.raises(InputError, match=r"at 12 s.*set dataset\.start_time to -12.*set it to 0"):
        run_tasks(".", bids(words="words.tsv"), "prepare")
    assert score(bids(words="words.tsv", start_time=-12))[0] > 0.8


def test_late_stimuli_on_the_clock_of_one_words_file_are_refused():
    for run in (1, 2):
        write_late_story(f"task-x_run-{run}", "words.tsv", 0, 12)
    with pytest.raises(InputError, match=r"at 12 s.*dataset\.start_time"):
        run_tasks(".", bids(words="words.tsv"), "prepare")


def head(shift, seed):
    rng, shape = np.random.default_rng(0), (14, 14, 10)
    anatomy = ndimage.gaussian_filter(rng.random(shape), 1) * np.pad(np.ones((8, 8, 4)), 3)
    moved = ndimage.shift(1000 * anatomy, shift, order=1)
    return moved[..., None] + np.random.default_rng(seed).normal(20, 3, (*shape, N))


@pytest.mark.parametrize("shift", [(2, 0, 0), (0, -1, 0), (0.8, 0, 1.3)])
def test_runs_in_scanner_space_are_refused_if_the_head_moved(shift):
    write_sections(1, 2)
    for run, own in [(1, 0), (2, shift)]:
        write_run(f"task-x_run-{run}", head(own, run), space="")
    with pytest.raises(InputError, match=r"not aligned.*run-2.*--output-spaces"):
        run_tasks(".", bids(words="part{run}.tsv"), "prepare")


def test_any_runs_that_lie_apart_are_refused_unless_the_check_is_skipped(caplog):
    images = [head(own, seed).mean(axis=3) for seed, own in enumerate([0, (2, 0, 0)])]
    with pytest.raises(InputError, match=r"not aligned.*Register.*registration to dataset\.skip"):
        check_registration(images, ["a", "b"], False)
    check_registration(images, ["a", "b"], False, Checks(skip_checks=["registration"]))
    assert "not aligned" in caplog.text


@pytest.mark.parametrize(("degrees", "is_refused"), [(0, False), (0.5, False), (5, True)])
def test_a_head_that_turned_in_scanner_space_is_refused(caplog, degrees, is_refused):
    rng, grid = np.random.default_rng(0), np.mgrid[-20:20, -24:24, -12:12]
    inside = np.linalg.norm(grid.T / [14, 19, 9], axis=-1).T < 1
    first = 20 + inside * (700 + 3000 * ndimage.gaussian_filter(rng.normal(size=inside.shape), 2))
    sensitivity = 1.3 + grid[0] / 100
    other = sensitivity * ndimage.rotate(first, degrees, reshape=False, order=1, mode="nearest")
    with pytest.raises(InputError, match="not aligned") if is_refused else nullcontext():
        check_registration([first, other + rng.normal(0, 5, first.shape)], ["a", "b"], True)
    assert not caplog.text


BY_DIRECTION = [("task-x_dir-PA", "part1"), ("task-x_dir-AP", "part2")]


@pytest.mark.parametrize(
    ("field", "first", "second"),
    [
        ("AcquisitionTime", "9:58:3.5", "10:07:00.000"),
        ("AcquisitionDateTime", "2020-01-01T23:55:00", "2020-01-02T00:05:00"),
        ("SeriesNumber", 9, 11),
    ],
)
def test_runs_without_numbers_follow_their_sidecars(field, first, second):
    write_sections(1, 2)
    for (name, _), value in zip(BY_DIRECTION, (first, second), strict=True):
        write_run(name, **{field: value})
    assert pairs(words="part{index}.tsv") == BY_DIRECTION


def test_runs_that_are_numbered_within_each_acquisition_follow_scans_tsv():
    names = ["task-x_acq-b_run-1", "task-x_acq-a_run-1", "task-x_acq-b_run-2"]
    for number, name in enumerate(names, start=1):
        write_run(name, heard(f"part{number}.tsv", number))
    write_table(
        "bids/sub-01/sub-01_scans.tsv",
        filename=[
            f"func/sub-01_{name.replace('run-', 'run-0')}_bold.nii.gz" for name in names[::-1]
        ],
        acq_time=[f"1925-01-01T10:{minute}:00" for minute in (30, 20, 10)],
    )
    assert [name for name, _ in pairs(words="part{index}.tsv")] == names
    assert score(bids(words="part{index}.tsv"))[0] > 0.85
    with pytest.raises(InputError, match=r"get the same words.*\{index\}"):
        pairs(words="part{run}.tsv")
    shared = pairs(words="part{run}.tsv", skip_checks=["shared_words"])
    assert [words for _, words in shared] == ["part1", "part1", "part2"]


@pytest.mark.parametrize("times", [(None, None), ("23:55:00", "00:05:00")])
def test_an_order_that_nothing_tells_is_asked_for(times):
    write_sections(1, 2, "AP", "PA")
    for (name, _), time in zip(BY_DIRECTION, times, strict=True):
        write_run(name, AcquisitionTime=time)
    for words in ("part{index}.tsv", "part1.tsv"):
        with pytest.raises(InputError, match=r"dataset\.run_names, from dir-AP, dir-PA"):
            plan_study(bids(words=words))
    for names in (["PA", "AP"], ["dir-PA", "dir-AP"]):
        assert pairs(words="part{index}.tsv", run_names=names) == BY_DIRECTION
    assert [words for _, words in pairs(words="part{dir}.tsv")] == ["partAP", "partPA"]


def test_named_sessions_follow_their_dates_or_the_config():
    write_sections(1, 2)
    expected = [("ses-pre_task-x", "part1"), ("ses-post_task-x", "part2")]
    for name, _ in expected:
        write_run(name)
    with pytest.raises(InputError, match=r"order of the sessions.*dataset\.session"):
        pairs(words="part{index}.tsv")
    assert pairs(words="part{index}.tsv", session=["pre", "post"]) == expected
    dates = {"session_id": ["ses-post", "ses-pre"], "acq_time": ["2020-03-01", "2020-01-01"]}
    write_table("bids/sub-01/sub-01_sessions.tsv", **dates)
    assert pairs(words="part{index}.tsv") == expected


def test_index_is_a_runs_position_whatever_its_number():
    """As in Le Petit Prince, whose run numbers differ from subject to subject."""
    write_sections("01", "02", "03")
    for run in (9, 10, 15):
        write_run(f"task-x_run-{run}")
    expected = [(f"task-x_run-{run}", f"part0{at}") for at, run in enumerate((9, 10, 15), start=1)]
    assert pairs(words="part{index}.tsv") == expected
    assert pairs(words="part{index}.tsv", run_names=["10", "15"]) == expected[1:]
    write_run("task-x_run-11")
    with pytest.raises(InputError, match="matches 3 files, but the subject 01 has 4 runs"):
        pairs(words="part{index}.tsv")
    assert pairs(words="part{index}.tsv", run_names=["9", "10", "15"]) == expected


def test_index_serves_own_files_too():
    for number, run in enumerate((7, 12), start=1):
        np.save(f"s1_{run}.npy", heard(f"part{number}.tsv", number).reshape(-1, N).T)
    run_tasks(".", config_of(words="part{index}.tsv", recordings="s{subject}_{run}.npy"), SCORES)
    assert scores(Path())[1] > 0.85


def test_fmripreps_minimal_output_is_named_as_the_cause():
    for ending in ("desc-hmc_boldref.nii.gz", "from-boldref_to-T1w_mode-image_desc-coreg_xfm.txt"):
        Path(f"{func(DERIVED, 'task-x')}_{ending}").touch()
    with pytest.raises(InputError, match=r"subject 01.*--level minimal.*--level full"):
        plan_study(bids())
