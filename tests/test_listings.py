"""The examples of public data sets, planned on trees of their real file names."""

import gzip
from pathlib import Path

import pytest
import yaml

from brainalign.core.errors import InputError
from brainalign.workflow.plan import plan_study
from small_study import ROOT

# Those whom the authors' code/scan_exclude.json lists for Pieman
EXCLUDED = {"001", "013", "014", "021", "022", "038", "056", "068", "069"}


@pytest.fixture(scope="module")
def trees(listings_folder, tmp_path_factory):
    """Sidecars are dangling links, as DataLad leaves them, and the other files are empty."""
    folder = tmp_path_factory.mktemp("listings")
    for listing in listings_folder.glob("*.txt.gz"):
        name = listing.name.removesuffix(".txt.gz")
        root = folder / ("narratives" if name in ("ds002345", "narratives_derivatives") else name)
        paths = [
            root / line for line in gzip.decompress(listing.read_bytes()).decode().splitlines()
        ]
        for parent in {path.parent for path in paths}:
            parent.mkdir(parents=True, exist_ok=True)
        for path in paths:
            if path.suffix == ".json":
                path.symlink_to("unfetched")
            else:
                path.touch()
    # The listings lack the stimuli of the DataLad release.
    (words := folder / "narratives/stimuli/gentle/pieman").mkdir(parents=True)
    (words / "align.csv").touch()
    return folder


@pytest.fixture(autouse=True)
def _beside_the_trees(trees, monkeypatch):
    monkeypatch.chdir(trees)


def example(name, **keys):
    config = yaml.safe_load((ROOT / f"examples/{name}.yaml").read_text())
    config["dataset"] |= keys
    return config


def subjects_of(config):
    return plan_study(config).dataset.subjects


def names(files):
    return [Path(file).name for file in files]


def test_narratives_reads_both_hemispheres_of_subjects_who_are_not_excluded():
    subjects = subjects_of(example("narratives"))
    assert len(subjects) == 3
    assert EXCLUDED.isdisjoint(subjects)
    for name, subject in subjects.items():
        stem, (run,) = f"sub-{name}_task-pieman", subject.runs
        assert names(run) == [f"{stem}_space-fsaverage6_hemi-{side}.func.gii" for side in "LR"]
        confounds = subject.companions["confounds_file"]
        assert names(confounds) == [f"{stem}_desc-confounds_regressors.tsv"]


@pytest.mark.parametrize("space", ["fsaverage6", "MNI152NLin2009cAsym"])
def test_narratives_takes_those_who_heard_the_story_twice(space):
    subjects = subjects_of(example("narratives", subjects=["002", "007"], space=space))
    assert [len(subject.runs) for subject in subjects.values()] == [2, 1]
    assert [len(subject.words) for subject in subjects.values()] == [2, 1]


def test_petit_prince_pairs_nine_runs_with_the_sections():
    subjects = subjects_of(example("petit_prince"))
    assert len(subjects) == 3
    for subject in subjects.values():
        assert names(subject.words) == [f"lppEN_section{n}.TextGrid" for n in range(1, 10)]
    assert "_run-17_" in subjects["EN059"].runs[-1][0]  # It follows run 14.


def test_lebels_test_story_was_heard_by_all():
    assert [len(subject.runs) for subject in subjects_of(example("lebel_voxels")).values()] == [
        84
    ] * 3
    config = example("lebel_voxels", subjects=None)
    n_stories = [len(subject.runs) for subject in subjects_of(config).values()]
    assert n_stories == [84, 84, 84, 26, 27, 27, 27, 27, 54]
    config["encoding"]["test_runs"] = ["fromboyhoodtofatherhood"]
    with pytest.raises(InputError, match="subject UTS09: there is no run fromboyhoodtofatherhood"):
        plan_study(config)


def test_the_podcast_has_nine_patients_with_their_high_gamma_and_their_places():
    subjects = subjects_of(example("podcast"))
    assert list(subjects) == [f"0{n}" for n in range(1, 10)]
    for name, subject in subjects.items():
        assert names(*subject.runs) == [f"sub-{name}_task-podcast_desc-highgamma_ieeg.fif"]
        assert names(subject.words) == ["podcast_transcript.csv"]
        places = subject.companions["electrodes"]
        assert names(places) == [f"sub-{name}_space-MNI152NLin2009aSym_electrodes.tsv"]
