"""Opening results with awkward names, written by the workflow's own writers."""

import numpy as np
import pandas as pd
import pytest

from brainalign import InputError, open_results
from brainalign.core.geometry import Surface
from brainalign.io.maps import write_map
from brainalign.io.tsv import write_tsv
from brainalign.workflow.report import write_index

CONDITION = {"model": "gpt2.small", "attention": "learned", "context": "full"}


def read_back(folder, **columns):
    (folder / "tables").mkdir(exist_ok=True)
    write_tsv(pd.DataFrame(columns), folder / "tables/some.tsv")
    return open_results(folder).table("some")


@pytest.mark.parametrize(
    "column",
    ["subject", "model", "region", "word", "good", "family", "of", "without", "target", "phrase"],
)
@pytest.mark.parametrize("names", [["01", "007"], ["NA", "null"], ["True"], ["=x", "-ing", "'s"]])
def test_names_and_words_come_back_as_written(tmp_path, column, names):
    assert read_back(tmp_path, **{column: names})[column].tolist() == names


def test_layers_and_contexts_compare_with_numbers(tmp_path):
    table = read_back(tmp_path, context=[10, 2], p=[np.nan, 0.5])
    assert table.sort_values("context")["context"].tolist() == [2, 10]
    assert table.dtypes.tolist() == [np.int64, np.float64]
    table = read_back(tmp_path, context=[10, "full", "best"], layer_b=[7, 7, "best"])
    assert table.query("context == 10").index.tolist() == [0]
    assert table.query("context == 'full' and layer_b == 7").index.tolist() == [1]


@pytest.fixture
def surfaces(tmp_path):
    """Each map holds its layer and vertex: positive for a subject named group, else negative."""
    surface = Surface(["L", "R"], [2, 3], ["", ""])
    for sign, folder in [(1, "learned/context-full"), (-1, "learned_context-full")]:
        for layer in (2, 10):
            stem = tmp_path / "maps/group/gpt2.small" / folder / f"layer-{layer}_r"
            write_map(sign * (layer + np.arange(5)), np.nan, surface, stem, "simulated", "r")
    return open_results(tmp_path)


def test_surface_maps_open_by_hemisphere(surfaces):
    own = surfaces.map("r", subject="group", **CONDITION, layer=10, hemisphere="R")
    assert own.agg_data().tolist() == [12, 13, 14]
    group = surfaces.map("r", subject=None, **CONDITION, layer=np.int64(2), hemisphere="L")
    assert group.agg_data().tolist() == [-2, -3]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"subject": 1}, r"no subject 1\. It has 'group', None \(the group\)\.$"),
        ({"model": "gpt2"}, r"no model 'gpt2' for subject group\. It has 'gpt2.small'\.$"),
        ({"context": 10}, r"no context 10 .* It has 'full'\.$"),
        ({"layer": 1}, r"no layer 1 .* It has 2, 10\.$"),
        ({"measure": "R"}, r"no measure 'R' .* It has 'r'\.$"),
        ({"hemisphere": None}, r"no hemisphere None .* It has 'L', 'R'\.$"),
    ],
)
def test_an_absent_map_lists_those_that_exist(surfaces, change, message):
    wanted = {"measure": "r", "subject": "group", **CONDITION, "layer": 2, "hemisphere": "L"}
    with pytest.raises(InputError, match=message):
        surfaces.map(**wanted | change)


def test_absent_tables_maps_and_folders_say_what_exists(tmp_path):
    (folder := tmp_path / "results/alice").mkdir(parents=True)
    read_back(folder, r=[0.1])
    with pytest.raises(InputError, match=r"no table 'scores'\. It has \['some'\]"):
        open_results(folder).table("scores")
    with pytest.raises(InputError, match="only where the channels have places"):
        open_results(folder).map("r", subject="01", **CONDITION, layer=1)
    for wrong in (folder.parent, folder.with_name("alcie")):
        with pytest.raises(InputError, match=r"holds no results\. Give .*results/alice\.$"):
            open_results(wrong)


def test_only_what_the_index_lacks_is_said_to_be_outdated(surfaces, caplog):
    def warnings():
        caplog.clear()
        surfaces.table("some")
        for subject in ("group", None):
            surfaces.map("r", subject=subject, **CONDITION, layer=2, hemisphere="L")
        return [message for message in caplog.messages if "an earlier config" in message]

    folder = surfaces.folder
    read_back(folder, r=[0.1])
    assert warnings() == []
    write_index(results=[folder / "tables", folder / "maps"], index=folder / "index.tsv")
    assert warnings() == []
    write_index(results=[folder / "maps/group/gpt2.small/learned"], index=folder / "index.tsv")
    table, image = warnings()
    assert "some.tsv" in table
    assert "learned_context-full/layer-2_r" in image
