"""Downloading public data, from a server on this machine."""

import hashlib
import pickle
import shutil

import numpy as np
import pandas as pd
import pytest
import yaml

from brainalign.core.errors import InputError
from brainalign.datasets.lebel_components import convert
from brainalign.io import public
from small_study import ROOT, read_table, serving, snakemake
from tasks import run_tasks

RECORDING = "alice_data_shared/10mm/s18-timecourses.txt"
PUBLIC = [data for data in vars(public).values() if isinstance(data, public.PublicData)]
LENGTH = {"length": {"kind": "properties", "properties": ["length"]}}
QUALITY = "results/tables/quality.tsv"


@pytest.fixture
def mirror(alice_folder, tiny_bert, tmp_path):
    """The served folder, and a config that downloads from it."""
    served = shutil.copytree(alice_folder, tmp_path / "served", copy_function=shutil.copyfile)
    with serving(served) as url:
        dataset = {"kind": "alice", "url": url, "subjects": ["s18"]}
        yield served, {"dataset": dataset, "models": {"tiny": {"source": str(tiny_bert)}}}


def test_the_files_are_downloaded_and_read(mirror, tmp_path):
    served, config = mirror
    snakemake(tmp_path, config, "results/tables/quality.tsv")
    quality = read_table(tmp_path / "results", "quality")
    assert quality[["n_samples", "n_channels", "n_words"]].to_numpy().tolist() == [[362, 6, 2127]]
    downloaded = tmp_path / "results/dataset" / RECORDING
    assert downloaded.read_bytes() == (served / RECORDING).read_bytes()


@pytest.mark.parametrize("data", PUBLIC, ids=lambda data: data.name)
def test_every_checksum_is_that_of_the_published_file(mirror_folder, data):
    folder = mirror_folder / data.url.removeprefix(f"{public.GITHUB}/")
    present = {name: sha256 for name, sha256 in data.checksums.items() if (folder / name).exists()}
    assert len(present) == (56 if data is public.LEBEL_COMPONENTS else len(data.checksums))
    for name, sha256 in present.items():
        assert hashlib.sha256((folder / name).read_bytes()).hexdigest() == sha256


@pytest.mark.parametrize("cause", ["fail their checksums", "cannot be downloaded"])
def test_a_failed_download_says_what_to_do_and_leaves_no_file(mirror, tmp_path, cause):
    served, config = mirror
    if "checksums" in cause:
        (served / RECORDING).write_text("1 2 3")
    else:
        config["dataset"]["url"] += "/moved"
    with pytest.raises(InputError, match=rf"{cause}.* set dataset\.folder"):
        run_tasks(tmp_path, config, f"results/dataset/{RECORDING}")
    assert [
        path for path in (tmp_path / "results/dataset").rglob("*") if "10mm/" in str(path)
    ] == []


def test_the_pairs_of_the_chosen_conditions_are_downloaded_and_verified(
    marvin_linzen_folder, tiny_bert, tmp_path
):
    served = shutil.copytree(
        marvin_linzen_folder, tmp_path / "served", copy_function=shutil.copyfile
    )
    (served / "vp_coord.pickle").write_text("damaged")
    target = "results/cache/agreement/pairs.npz"
    with serving(served) as url:
        agreement = {"items": {"url": url}, "conditions": ["prep"]}
        config = {"models": {"tiny": {"source": str(tiny_bert)}}, "agreement": agreement}
        run_tasks(tmp_path, config, target)
        assert len(np.load(tmp_path / target)["pairs"]) == 4 * (4200 + 1260)
        agreement["conditions"] = ["vp_coord"]
        with pytest.raises(InputError, match=r"their checksums.* set agreement\.items\.folder"):
            run_tasks(tmp_path, config, target)
    downloaded = sorted(path.name for path in tmp_path.glob("results/marvin_linzen/*"))
    assert downloaded == ["prep_anim.pickle", "prep_inanim.pickle"]


def test_lebel_fetches_only_the_studys_stories_and_a_second_study_needs_no_server(
    public_data, lebel_folder, tmp_path, monkeypatch
):
    dataset = {"kind": "lebel_components", "run_names": ["tetris", "wheretheressmoke"]}
    config = {"dataset": dataset | {"subjects": ["UTS03"]}, "models": LENGTH}
    run_tasks(tmp_path, config, QUALITY)
    folder = tmp_path / "results/dataset"
    assert sorted(str(path.relative_to(folder)) for path in folder.rglob("*.pkl")) == [
        "UTS03/test/wheretheressmoke.pkl",
        "UTS03/train/tetris.pkl",
    ]
    for story in dataset["run_names"]:
        found, known = (np.load(f / f"UTS03/{story}.npy") for f in (folder, lebel_folder))
        np.testing.assert_allclose(found, known, rtol=1e-3, atol=1e-4)  # Our copy is in float16.
        tables = ((f / f"words/{story}.tsv").read_text() for f in (folder, lebel_folder))
        assert len(set(tables)) == 1
    monkeypatch.setenv("BRAINALIGN_MIRROR", f"{public_data}/nothing")
    assert run_tasks(tmp_path, config | {"output": "second"}, "quality")["download"] == 1


def test_a_pickle_is_opened_only_with_its_checksum_and_only_with_the_listed_classes(tmp_path):
    (source := tmp_path / "story.pkl").write_bytes(content := pickle.dumps(tmp_path))
    with pytest.raises(InputError, match="not the published file, so it is not opened"):
        convert(source=str(source), sha256="0", outputs=[])
    with pytest.raises(pickle.UnpicklingError, match="pathlib"):
        convert(source=str(source), sha256=hashlib.sha256(content).hexdigest(), outputs=[])


def test_natural_stories_gives_the_figure_of_a_plain_script_and_its_credit(public_data, tmp_path):
    encoding = {"delays": [0, 1, 2], "folds": "runs"}
    config = {"dataset": {"kind": "natural_stories"}, "models": LENGTH, "encoding": encoding}
    run_tasks(tmp_path, config | {"significance": {"shifts": 19}})
    assert read_table(tmp_path / "results", "group")["r"][0] == pytest.approx(0.325, abs=0.002)
    assert "CC BY-NC-SA 4.0" in (tmp_path / "results/report.html").read_text()


def test_the_ucl_corpus_gets_its_first_words_back(public_data, lebel_folder, tmp_path):
    run_tasks(tmp_path, {"dataset": {"kind": "ucl"}, "models": LENGTH}, QUALITY)
    known = pd.read_csv(
        lebel_folder.parent / "ucl_reading/words.tsv", sep="\t", keep_default_na=False
    )
    assert np.load(tmp_path / "results/cache/words.npz")["words"].tolist() == known["word"].tolist()
    n400 = np.load(tmp_path / "results/dataset/responses/all.npy")[:, 0]
    np.testing.assert_allclose(n400, pd.to_numeric(known["N400"]), atol=1e-4)


def test_a_local_table_must_be_the_published_one(tmp_path):
    (tmp_path / "bold_response_LH.csv").write_text("sentence,lang_LH_netw\n")
    with pytest.raises(InputError, match=r"dataset\.folder: .* is not the published file"):
        run_tasks(tmp_path, {"dataset": {"kind": "tuckute", "folder": "."}, "models": LENGTH})


def test_the_tests_of_language_fetch_their_items(public_data, tiny_models, tmp_path):
    config = yaml.safe_load((ROOT / "examples/knowledge.yaml").read_text())
    config["models"] = {name: {"source": str(tiny_models[name])} for name in config["models"]}
    items = {"items": {"kind": "blimp"}, "conditions": ["passive_1"], "model": "gpt2"}
    run_tasks(tmp_path, config | {"output": "results", "agreement": items}, "check")
    names = ("syntaxgym", "ud_ewt", "cola", "blimp")
    assert [len(list((tmp_path / "results" / name).iterdir())) for name in names] == [34, 2, 3, 1]
    assert len(np.load(tmp_path / "results/cache/agreement/pairs.npz")["pairs"]) == 1000


def test_no_example_names_a_folder_outside_the_project():
    assert [path for path in ROOT.glob("examples/*") if "../" in path.read_text()] == []
