"""Downloading Alice, from a server on this machine."""

import hashlib
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from brainalign.workflow.study import Study
from small_study import only_error, read_table, snakemake

RECORDING = "alice_data_shared/10mm/s18-timecourses.txt"


@pytest.fixture
def mirror(alice_folder, tiny_bert, tmp_path):
    """The served folder, and a config that downloads from it."""
    served = shutil.copytree(alice_folder, tmp_path / "served", copy_function=shutil.copyfile)
    handler = partial(SimpleHTTPRequestHandler, directory=served)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        dataset = {"kind": "alice", "url": url, "subjects": ["s18"]}
        yield served, {"dataset": dataset, "models": {"tiny": {"source": str(tiny_bert)}}}
        server.shutdown()


def test_the_files_are_downloaded_and_read(mirror, tmp_path):
    served, config = mirror
    snakemake(tmp_path, config, "results/tables/quality.tsv")
    quality = read_table(tmp_path / "results", "quality")
    assert quality[["n_samples", "n_channels", "n_words"]].to_numpy().tolist() == [[362, 6, 2127]]
    downloaded = tmp_path / "results/dataset" / RECORDING
    assert downloaded.read_bytes() == (served / RECORDING).read_bytes()


def test_every_checksum_is_that_of_the_published_file(mirror, tmp_path, monkeypatch):
    served, config = mirror
    monkeypatch.chdir(tmp_path)
    checksums = Study(config).dataset.checksums
    assert len(checksums) == 29
    for path, checksum in checksums.items():
        content = (served / path.removeprefix("results/dataset/")).read_bytes()
        assert hashlib.sha256(content).hexdigest() == checksum


@pytest.mark.parametrize("cause", ["fail their checksums", "cannot be downloaded"])
def test_a_failed_download_says_what_to_do_and_leaves_no_file(mirror, tmp_path, cause):
    served, config = mirror
    if "checksums" in cause:
        (served / RECORDING).write_text("1 2 3")
    else:
        config["dataset"]["url"] += "/moved"
    output = snakemake(tmp_path, config, f"results/dataset/{RECORDING}", check=False)
    assert cause in only_error(output)
    assert "set dataset.folder" in only_error(output)
    assert [path for path in (tmp_path / "results/dataset").rglob("*") if path.is_file()] == []
